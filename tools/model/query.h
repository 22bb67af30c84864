/* SPDX-License-Identifier: GPL-2.0 */
/* What a command wants to see. A trace obeys it in the module, and a recording through filter.h. */
#ifndef SP_QUERY_H
#define SP_QUERY_H

#include <sys/types.h>

#include "model/profile.h"

struct ids {
	pid_t ids[SP_MAX_IDS];
	size_t nr;
};

enum thread_kind { THREADS_ALL, THREADS_USER, THREADS_KERNEL };

extern const char *const thread_kind_names[];

/* The letters of enum sp_state. */
#define STATE_LETTERS	"RSDIT"
#define ALL_STATES	(BIT(SP_NR_STATES) - 1)
#define ALL_TRACERS	(BIT(SP_NR_TRACERS) - 1)

/* A number or a time that is left to the module. */
#define UNSET		UINT64_MAX

struct query {
	u32 tracers;		/* a bit for each enum sp_tracer_id */
	bool any_tracers;	/* go on without those that cannot attach */
	u64 duration_ns;	/* 0 for no end */
	char **program;		/* to run and trace, or NULL */
	bool all_tasks;		/* the program does not narrow the trace */

	/* Which tasks and waits. Strings are NULL unless given. */
	struct ids pids;
	struct ids tids;
	bool follow;
	const char *comm;	/* escaped like the names of a profile */
	bool comm_prefix;	/* a name need only start with @comm */
	const char *cgroup;
	const char *cpus;
	u32 kind;		/* enum thread_kind */
	u32 states;		/* a bit for each enum sp_state, or 0 for all */
	u64 min_ns;
	u64 max_ns;

	bool kernel_stacks;
	bool user_stacks;
	bool debuginfod;
	bool no_demangle;
	u64 stack_depth;
	u64 user_copy_ns;
	u64 user_copy_bytes;

	u32 runq_by;		/* enum runq_by */
	u32 runq_unit;		/* enum time_unit */
	u64 runqslower_ns;
	u64 longrun_ns;
	u64 longrun_samples;
	u64 longrun_interval_ns;
	bool longrun_percpu;
	bool longrun_timer;
	u64 mutex_depth;
	bool mutex_by_lock;
	bool mutex_contended;

	u64 max_tasks;
	u64 max_rows;
	u64 max_stacks;
	u64 events_kb;
	u64 waits_kb;
	bool streams;		/* events are shown as they happen */
	u64 usual_events_kb;	/* unless memory is short */
	u64 user_copy_kb;
	u64 max_waits;		/* single ones that the tool keeps, or 0 for all */
};

enum setting_type {
	SETTING_BOOL,
	SETTING_NUMBER,
	SETTING_TIME,
	SETTING_STRING,
	SETTING_COMM,
	SETTING_IDS,
	SETTING_STATES,
	SETTING_WORD,
};

/* A member of a query under the name that the module and a recording know it by. */
struct setting {
	const char *name;
	enum setting_type type;
	size_t offset;
	const char *flag;	/* that sets it, for messages; NULL if users have none */
	bool live_only;		/* a recording cannot be made to obey it */
	const char *const *words;
};

/* Ends with a NULL name. */
extern const struct setting settings[];

/* Asks for no tracer, and leaves all else to the module. */
void query_init(struct query *query);

/* Returns NULL if there is no such setting. */
const struct setting *setting_find(const char *name);
/* The value as the module takes it, to be freed, or NULL if it is left to the module. */
char *setting_text(const struct setting *setting, const struct query *query);

bool ids_have(const struct ids *ids, u32 id);

/* The filters on tasks that were given, as " --comm x --cgroup y". To be freed. */
char *query_task_filters(const struct query *query);
/*
 * So that an empty report is not taken for calm: warns of the filters on tasks if
 * none passed, or else of the others if nothing was found. @file is NULL for a live trace.
 */
void query_warn_unmatched(const struct query *query, bool any_task, bool any_finding,
			  const char *file);

#endif /* SP_QUERY_H */
