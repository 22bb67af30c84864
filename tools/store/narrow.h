/* SPDX-License-Identifier: GPL-2.0 */
/* Makes of a recording what a trace with a command's options would have seen. */
#ifndef SP_NARROW_H
#define SP_NARROW_H

#include "store/recording.h"
#include "views/command.h"

/* An option that only a live trace could obey ends the program. */
void recording_narrow(struct recording *recording, const struct options *options);

#endif /* SP_NARROW_H */
