/* SPDX-License-Identifier: GPL-2.0 */
/* The module, and this run's instance in it. Errors end the program. */
#ifndef SP_INSTANCE_H
#define SP_INSTANCE_H

#include "capture/snapshot.h"
#include "model/query.h"

#define MODULE_PROC	"/proc/schedprobe"
#define MODULE_SYS	"/sys/module/schedprobe"

/*
 * Returns the descriptor of a new instance. With @load, the module is loaded if
 * need be; then instance_close() or exit() unloads it, unless it is in use.
 */
int instance_open(bool load);
void instance_close(void);
/* Only loads the module, if need be. It is unloaded in the same way. */
void instance_load(void);

__printf(2, 3) void instance_set(const char *name, const char *fmt, ...);
/* Sets all that @query asks for, and notes that in @profile. */
void instance_configure(const struct query *query, struct profile *profile);
void instance_command(const char *command);
/* The command "start". False if the host had no memory for it just now. */
bool instance_try_start(void);
/* Closes the window in @ns, even if this process is then busy naming stacks. */
void instance_stop_in(u64 ns);
/* Closes it now, if it is open. For signal handlers. */
void instance_stop_on_signal(int number);
/* Gives the command, and returns the checked snapshot, whose data is to be freed. */
struct snapshot instance_snapshot(const char *command);
struct snapshot instance_drain(bool ongoing);
/* The same for one that can be done without. It has no data if the module refuses. */
struct snapshot instance_try_snapshot(const char *command);
/* Ends the program if there is a @fault in a snapshot. */
void instance_check(const char *fault);

#endif /* SP_INSTANCE_H */
