/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session is one trace: an instance of the module, the program after "--",
 * and the chunks that they give. A process has one. Errors end the program.
 *
 *	session = session_start(query);
 *	series_for_each(session_release(session, &pace), take, context);
 *	return session_end(session);
 */
#ifndef SP_SESSION_H
#define SP_SESSION_H

#include <poll.h>

#include "model/query.h"
#include "model/series.h"

struct session;

/* When chunks end. With all zeros, the whole trace is one chunk. */
struct pace {
	u64 first_ns;		/* the length of the first chunk */
	u64 period_ns;		/* and of the others */
	u64 count;		/* the trace ends with this chunk; 0 for no limit */
	u64 max_waits;		/* single waits that a chunk has room for; 0 for the query's */
	/*
	 * A chunk ends as soon as it has an event, and only then. One that goes on is
	 * looked for once in a period, and given when it is first seen and at its end.
	 */
	bool by_event;
	/*
	 * Optional. Called a few times a second with the chunk so far, and whenever
	 * @poll has an event or a signal was handled. Returns false to end the trace.
	 */
	bool (*wake)(const struct profile *chunk, void *context);
	struct pollfd *poll;
	void *context;
};

/* Loads the module if need be, and starts tracing. */
struct session *session_start(const struct query *query);
/* Lets the program run. Whatever can still fail should come before this. */
struct series *session_release(struct session *session, const struct pace *pace);
/* The session's copy of the pace. Its period and room can be changed between chunks. */
struct pace *session_pace(struct session *session);
/* How long it has been tracing. */
u64 session_elapsed_ns(const struct session *session);
/* The program's id, until it has exited; else 0. */
pid_t session_program(const struct session *session);
/* Gives the module back, and waits for the program. Returns our exit status. */
int session_end(struct session *session);

#endif /* SP_SESSION_H */
