/* SPDX-License-Identifier: GPL-2.0 */
/* Every command, in the order of the help. Included more than once. */
COMMAND(why),
COMMAND(top),
COMMAND(timeline),
COMMAND(offcputime),
COMMAND(offwaketime),
COMMAND(wakeuptime),
COMMAND(runqlat),
COMMAND(runqslower),
COMMAND(longrun),
COMMAND(klockstat),
COMMAND(record),
COMMAND(report),
COMMAND(diff),
COMMAND(export),
COMMAND(doctor)
