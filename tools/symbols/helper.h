/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A child process that answers one request at a time. It is started when first
 * needed, and abandoned when it stalls or dies. A helper's own helper is its
 * worker, which runs in a sandbox.
 */
#ifndef SYM_HELPER_H
#define SYM_HELPER_H

#include "protocol.h"

/* How often a helper that owes an answer is to be looked at. */
#define SYM_HELPER_TICK_MS	25

#define SYM_MAX_ABANDONED	256

enum sym_fault {
	SYM_FAULT_STALL,
	SYM_FAULT_CRASH,
	SYM_FAULT_START,
	SYM_FAULT_SANDBOX,	/* a worker could not be confined, and so did nothing */
	SYM_NR_FAULTS
};

/* What the helpers of one process have in common. */
struct sym_pool {
	u64 (*spare_memory)(void);
	u64 deadline_ns;
	u64 last_stall_ns;
	unsigned int backoff;	/* halves the deadline this often */
	u64 faults[SYM_NR_FAULTS];	/* their workers' too */
	pid_t abandoned[SYM_MAX_ABANDONED];
	size_t nr_abandoned;
};

struct sym_helper {
	struct sym_pool *pool;
	int (*answer)(struct sym_exchange *exchange);
	bool sandboxed;

	pid_t pid;		/* 0 if it is not running */
	int socket;
	void *shared;
	u64 asked_ns;
	u64 progress_ns;
	u64 limit_ns;	/* for the whole answer, however busy it is */
	u64 switches;
};

struct sym_answer {
	const void *bytes;	/* until the next request; the helper can still write here */
	size_t size;
	int fds[SYM_MAX_FDS];	/* the caller's to close; all -1 after an error */
};

/* @fds is NULL or has SYM_MAX_FDS entries, the unused ones last and -1. */
int sym_helper_ask(struct sym_helper *helper, const struct sym_request *request, const int *fds);

/*
 * Waits for at most @wait_ms. Returns -EINPROGRESS until there is an answer,
 * -ETIME if the helper stalled, -ECHILD if it died, or else the answer's status.
 */
int sym_helper_poll(struct sym_helper *helper, int wait_ms, struct sym_answer *answer);

/* The helper ends, with its worker, once it has nothing more to do. */
void sym_helper_stop(struct sym_helper *helper);

/* Asks, waits, and copies out a reply that must have @size bytes. Returns as sym_helper_poll(). */
int sym_worker_call(struct sym_helper *worker, const struct sym_request *request, const int *fds,
		    void *reply, size_t size);

/* Copies out an answer that must have this size. */
bool sym_answer_take(const struct sym_answer *answer, void *to, size_t size);
void sym_answer_close(struct sym_answer *answer);

/* Reaps the abandoned helpers that end within @wait_ms. */
void sym_pool_reap(struct sym_pool *pool, int wait_ms);
/* Gives the stopped helpers a moment to end, and kills the rest. */
void sym_pool_end(struct sym_pool *pool);

#endif /* SYM_HELPER_H */
