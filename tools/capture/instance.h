/* SPDX-License-Identifier: GPL-2.0 */
/* The module, and this run's instance in it. Errors end the program. */
#ifndef SP_INSTANCE_H
#define SP_INSTANCE_H

#include "capture/snapshot.h"
#include "views/options.h"

#define MODULE_PROC	"/proc/schedprobe"
#define MODULE_SYS	"/sys/module/schedprobe"

/*
 * Returns the descriptor of a new instance. With @load, the module is loaded if
 * need be; then instance_close() or exit() unloads it, unless it is in use.
 */
int instance_open(bool load);
void instance_close(void);

/* @flag is the one to blame if the setting is refused, or NULL. */
__printf(3, 4) void instance_set(const char *name, const char *flag, const char *fmt, ...);
/* @tracers has a bit for each enum sp_tracer_id. */
void instance_set_tracers(u32 tracers);
void instance_command(const char *command);
/* Closes the window in @ns, even if this process is then busy naming stacks. */
void instance_stop_in(u64 ns);
/* Closes it now, if it is open. For signal handlers. */
void instance_stop_on_signal(int number);
/* Gives the command, and returns the checked snapshot, whose data is to be freed. */
struct snapshot instance_snapshot(const char *command);

#endif /* SP_INSTANCE_H */
