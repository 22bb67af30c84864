/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the module's user stacks into named frames.
 *
 * Whatever can block on a traced task or crash on one of its files runs in
 * child processes, with a deadline. They keep none of the caller's files open
 * and are reaped here, so the caller should wait for its own children by id.
 * Files are parsed only in a sandbox. Nothing here is thread-safe.
 */
#ifndef SP_SYMBOLS_H
#define SP_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct sp_stack;
struct sp_user_copy;
struct sp_symbols;

/* All zeros is the default. */
struct sp_symbols_options {
	/*
	 * The processes that are older than the trace and will be traced, by
	 * any of their thread ids; with none, all are. They are read ahead, so
	 * that their names survive their exit. Others are read when needed.
	 */
	const pid_t *pids;
	size_t nr_pids;
	bool no_read_ahead;	  /* only new processes will be traced */
	bool no_demangle;
	bool no_perf;		  /* follow mappings through /proc alone */
	bool debuginfod;	  /* download the debug files that frames need */
	unsigned int max_depth;	  /* frames of a stack [127] */
	unsigned int deadline_ms; /* for a helper that makes no progress [1000] */
	u64 (*spare_memory)(void);	/* the bytes that can be had just now [no limit] */
};

enum sp_user_frame_kind {
	SP_USER_FRAME_NAMED,
	SP_USER_FRAME_UNNAMED,	/* "FILE+0xOFFSET", or "[unknown]" */
	SP_USER_FRAME_GAP,	/* "[skipped]" or "[estimated]": callers are missing, or may be */
};

/* No string is NULL. They come from untrusted files, and can hold any byte. */
struct sp_user_frame {
	enum sp_user_frame_kind kind;
	const char *name;	/* for display, whatever the kind */
	const char *file;	/* as the process knew it, or "" */
	const char *build_id;	/* in hexadecimal, or "" */
	u64 offset;	/* from the start of a named function */
	u64 file_offset;
	u64 address;
	u32 ticket;	/* not 0 if a name may still come for it */
	u32 rule;	/* with @has_rules: an enum sp_user_rule */
};

/* Valid, with its strings, until the next call of any function below. */
struct sp_user_frames {
	const struct sp_user_frame *frames;	/* innermost first */
	size_t nr;
	bool cut_short;		/* the outermost frame was not reached */
	bool has_rules;		/* the copy wants them, and each frame has one */
	bool stale;		/* the module has to forget its rules */
};

/* Each CPU's perf buffer. */
struct sp_symbols_buffers {
	size_t bytes;		/* 0 if no memory could be spared */
	size_t usual_bytes;
};

struct sp_symbols_counter {
	const char *name;
	const char *warning;	/* follows the value; NULL if it is no loss */
	u64 value;
};

/*
 * Call just before tracing starts. Returns NULL and sets errno on failure. A
 * kernel without perf events is no failure: a counter shows it.
 */
struct sp_symbols *sp_symbols_create(const struct sp_symbols_options *options);
void sp_symbols_destroy(struct sp_symbols *symbols);
struct sp_symbols_buffers sp_symbols_buffers(const struct sp_symbols *symbols);

/*
 * Poll this descriptor for POLLIN while tracing, and then call
 * sp_symbols_service(), which never blocks. Its first call raises the limit on
 * open files, so fork a program that is to be traced before that.
 */
int sp_symbols_fd(const struct sp_symbols *symbols);
void sp_symbols_service(struct sp_symbols *symbols);

/*
 * Resolve a stack with SP_STACK_USER, or a copy, as soon as it is read. The
 * caller has checked that its frames and bytes lie within the record. These
 * cannot fail: at worst the result is "[unknown]", cut short.
 */
struct sp_user_frames sp_symbols_stack(struct sp_symbols *symbols,
				       const struct sp_stack *stack);
struct sp_user_frames sp_symbols_copy(struct sp_symbols *symbols,
				      const struct sp_user_copy *copy);

/*
 * Redeems the tickets, before a report. If the first returns true, ask for each
 * ticket's name, which can be NULL, and then call the last, which voids them all.
 * With @wait, the first waits for the downloads.
 */
bool sp_symbols_late_begin(struct sp_symbols *symbols, bool wait);
const char *sp_symbols_late_name(struct sp_symbols *symbols, u32 ticket, u64 *offset);
void sp_symbols_late_end(struct sp_symbols *symbols);
/* Prints how to get a perf map that was missing, and whether one came late. */
void sp_symbols_advise(const struct sp_symbols *symbols);

/* A thread that is asleep for as long as its context switches add up to @switches. */
struct sp_sleeper_id {
	pid_t tgid;
	pid_t tid;
	u64 switches;
};

/* Reads a few bytes of its process. Fails if it has run, or if that would take long. */
bool sp_symbols_read(struct sp_symbols *symbols, const struct sp_sleeper_id *sleeper, u64 address,
		     void *to, size_t size);
/* The name of the variable that a process has at @address, to be freed; or NULL. */
char *sp_symbols_variable(struct sp_symbols *symbols, pid_t tgid, u64 address);

/*
 * Call when all stacks of a snapshot are resolved. What is known of a process
 * is dropped a few snapshots after its end.
 */
void sp_symbols_drained(struct sp_symbols *symbols);

/* Returns an array of *@nr totals. */
const struct sp_symbols_counter *sp_symbols_counters(struct sp_symbols *symbols,
						     size_t *nr);

#endif /* SP_SYMBOLS_H */
