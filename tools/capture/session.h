/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session is one trace: an instance of the module, the program after "--",
 * and the profile that they fill. A process has one. Errors end the program.
 *
 *	session = session_start(options, &profile);
 *	session_release(session);
 *	while (session_wait(session, deadline_ns, -1) != SESSION_END)
 *		;
 *	session_finish(session);
 *	... report ...
 *	return session_end(session);
 */
#ifndef SP_SESSION_H
#define SP_SESSION_H

#include "views/command.h"

struct session;

enum session_event {
	SESSION_END,		/* the duration, the program's exit, or a signal */
	SESSION_DEADLINE,
	SESSION_INPUT,
	SESSION_PROGRESS,	/* the profile may have grown, or a signal was handled */
};

#define NO_DEADLINE	UINT64_MAX

/* Initializes @profile, loads the module if need be, and starts tracing. */
struct session *session_start(const struct options *options, struct profile *profile);
/* Lets the program run. Whatever can still fail should come before this. */
void session_release(struct session *session);
/* When tracing started, by monotonic_ns(). */
u64 session_start_ns(const struct session *session);
/* The program's id, until it has exited; else 0. */
pid_t session_program(const struct session *session);

/*
 * Waits until @deadline_ns of monotonic_ns(), or until @fd can be read, unless
 * it is -1. Meanwhile it drains the instance as often as that needs, and each
 * drain removes the profile's ongoing rows.
 */
enum session_event session_wait(struct session *session, u64 deadline_ns, int fd);
/*
 * Brings the profile up to now, with ongoing rows. For interval reports, call
 * profile_next_window() after each.
 */
void session_update(struct session *session);
/* Stops tracing, and completes the profile. */
void session_finish(struct session *session);
/* Gives the module back, and waits for the program. Returns our exit status. */
int session_end(struct session *session);

/* Initializes @profile from the default instance. Loads no module. */
void session_read_default(struct profile *profile);

/* Traces, and writes the command's reports. Returns the exit status. */
int trace_run(const struct options *options);

#endif /* SP_SESSION_H */
