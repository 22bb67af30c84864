// SPDX-License-Identifier: GPL-2.0
/* why: where the time of some threads went, and what is behind their waits. */
#include <errno.h>
#include <signal.h>

#include "analysis/layout.h"
#include "analysis/past.h"
#include "lib/times.h"
#include "model/comm.h"
#include "views/view.h"
#include "views/why_json.h"

#define DEFAULT_NS	(5 * NSEC_PER_SEC)
/* More would only be shorter, and make the answer late. */
#define MAX_WAITS	65536
#define MAX_RECORDED_WAITS	(4 * MAX_WAITS)

/* A chain can lead to any task, so these choose threads without filtering the trace. */
struct why_options {
	struct options common;
	struct ids pids;
	struct ids tids;
	const char *comm;
	bool follow;
	bool all;
	bool worst;
	bool holds;
};

#define OWN(member)	offsetof(struct why_options, member)

static bool names_threads(const struct why_options *own)
{
	return own->pids.nr || own->tids.nr || own->comm;
}

/* The first bare word is the subject, unless a flag has named one or it has a unit of time. */
static const char *first_word_is(const struct options *options, const char *arg)
{
	size_t number = strspn(arg, "0123456789.");
	u64 ns;

	if (!arg[strspn(arg, "0123456789-" LIST_SEPARATORS)])
		return names_threads((const void *)options) || options->query.cgroup ? "DURATION" :
										       "pid";
	return number && length_parse(arg, NSEC_PER_SEC, &ns) ? "DURATION" : "comm";
}

static const struct flag flags[] = {
	{ "PID|NAME", 0, FLAG_ALIAS, NULL, "as --pid or --comm [the whole host]", .preset = "pid",
	  .positional = true, .stands_for = first_word_is },
	{ "DURATION", 0, FLAG_ALIAS, NULL, "seconds to trace for [5, or until PROGRAM exits]",
	  .preset = "duration", .positional = true },
	{ "pid", 'p', FLAG_IDS, "PID,...", "explain these processes", OWN(pids) },
	{ "tid", 't', FLAG_IDS, "TID,...", "explain these threads", OWN(tids) },
	{ "comm", 0, FLAG_COMM, "NAME", "explain the threads and processes of this name",
	  OWN(comm) },
	{ "follow", 0, FLAG_BOOL, NULL, "explain their descendants too", OWN(follow) },
	{ "duration", 'd', FLAG_ALIAS, .preset = "duration" },
	{ "worst", 0, FLAG_BOOL, NULL, "explain the longest single waits", OWN(worst) },
	SINCE_FLAG,
	UNTIL_FLAG,
	{ "all", 'a', FLAG_BOOL, NULL, "every thread, chain and hop, not just 24 lines", OWN(all) },
	{ "kernel-stacks-only", 'K', FLAG_CHOICE, NULL, "no user stacks", OPTION(stacks),
	  .choice = STACKS_KERNEL },
	{ "holds", 0, FLAG_BOOL, NULL, "note where each mutex is taken, at a cost to all of them",
	  OWN(holds) },
	{ "contended", 0, FLAG_BOOL, NULL, "watch contended mutexes only [the default]",
	  QUERY(mutex_contended) },
	{}
};

static void check_ids(const struct ids *ids, const char *kind)
{
	for (size_t i = 0; i < ids->nr; i++) {
		if (kill(ids->ids[i], 0) && errno == ESRCH)
			die("there is no %s %d; ps -eL lists them", kind, ids->ids[i]);
	}
}

static void why_prepare(struct options *options)
{
	struct why_options *own = (void *)options;
	struct query *query = &options->query;

	if (query->program && names_threads(own))
		die_usage("give either the threads to explain or -- PROGRAM, not both");
	own->follow |= !!query->program;
	query->any_tracers = true;
	query->all_tasks = true;
	query->longrun_ns = 20 * NSEC_PER_MSEC;
	query->mutex_depth = 4;
	query->mutex_contended |= !own->holds;
	query->usual_events_kb = 1024;
	query->max_waits = options->live ? MAX_WAITS : MAX_RECORDED_WAITS;
	options->exact_slice = own->worst;
	if (!options->live)
		query->duration_ns = 0;
	if (!options->live || options_ask_past(options))
		return;

	query->runqslower_ns = 500 * NSEC_PER_USEC;
	check_ids(&own->pids, "process");
	check_ids(&own->tids, "thread");
	if (!query->program && !query->duration_ns)
		query->duration_ns = DEFAULT_NS;
}

static bool is_whole_host(const struct why_options *own)
{
	return !names_threads(own) && !own->common.program_pid && !own->common.query.cgroup;
}

static bool has_name(const struct tasks *tasks, const struct task *task, const char *name)
{
	return task && has_comm(profile_string(tasks->profile, task->comm), name);
}

/* A thread's id does for a PID too: it is what top and ps -L show. */
static bool is_named(const struct why_options *own, const struct tasks *tasks,
		     const struct task *task)
{
	if (own->common.program_pid)
		return task->tgid == (u32)own->common.program_pid;
	if (own->comm && !has_name(tasks, task, own->comm) &&
	    !has_name(tasks, tasks_find(tasks, task->tgid), own->comm))
		return false;
	if (!own->pids.nr && !own->tids.nr)
		return own->comm ||
		       (!is_ours(tasks, task->comm) && (is_whole_host(own) || !task->kthread));
	return ids_have(&own->pids, task->tgid) || ids_have(&own->pids, task->tid) ||
	       ids_have(&own->tids, task->tid);
}

/* Marks a process as descending from a chosen one, or not, along with its ancestors. */
static bool descends(const struct tasks *tasks, struct dict *verdicts, u32 tgid)
{
	u32 first = verdicts->nr;
	const struct dict_entry *known;
	const struct task *task;
	bool verdict;

	while (!(known = dict_find(verdicts, &tgid, sizeof(tgid)))) {
		dict_add(verdicts, &tgid, sizeof(tgid));
		task = tasks_find(tasks, tgid);
		tgid = task ? task->parent_tgid : 0;
	}
	verdict = known->value;
	while (first < verdicts->nr)
		verdicts->entries[first++]->value = verdict;
	return verdict;
}

static void add_descendants(const struct tasks *tasks, bool *chosen)
{
	struct dict verdicts = {};

	for (size_t i = 0; i < tasks->nr; i++) {
		if (chosen[i])
			dict_add(&verdicts, &tasks->tasks[i].tgid, sizeof(u32))->value = true;
	}
	for (size_t i = 0; i < tasks->nr; i++) {
		/* A thread that an orphan starts has never seen the first parent. */
		const struct task *task = &tasks->tasks[i], *leader = tasks_find(tasks, task->tgid);

		chosen[i] |= descends(tasks, &verdicts, (leader ? leader : task)->parent_tgid);
	}
	dict_clear(&verdicts);
}

static void find(struct answer *answer, struct tasks *tasks, const struct profile *profile,
		 const struct options *options)
{
	const struct why_options *own = (const void *)options;
	bool *chosen;

	if (!(profile->tracers & BIT(SP_TRACER_OFFWAKE)))
		notice("warning: without the offwake tracer no wait can be followed");
	if (own->worst && !(profile->tracers & BIT(SP_TRACER_TIMELINE)))
		die("--worst needs the timeline tracer, which did not run");
	/* Where there are sums, the hops that use them say so. */
	if (own->worst || has_only_timeline(profile))
		view_warn_of_gaps(profile, options, NSEC_PER_MSEC);
	tasks_init(tasks, profile);
	chosen = xzalloc(tasks->nr * sizeof(*chosen));
	for (size_t i = 0; i < tasks->nr; i++)
		chosen[i] = is_named(own, tasks, &tasks->tasks[i]);
	if (own->follow)
		add_descendants(tasks, chosen);
	answer_find(answer, tasks, &(struct question){ chosen, is_whole_host(own), own->worst,
						       max_u64(options->from_ns, profile->start_ns),
						       min_u64(options->to_ns, profile->end_ns) });
	free(chosen);
}

static void refuse_nobody(const struct answer *answer, const struct options *options)
{
	const struct why_options *own = (const void *)options;
	const struct query given = {
		.pids = own->pids, .tids = own->tids, .comm = own->comm,
		.cgroup = options->query.cgroup,
	};

	if (!answer->nr_subjects && names_threads(own))
		die("%s no such thread: none matched%s",
		    options_ask_past(options) ? "the module remembers" : "the trace has",
		    query_task_filters(&given));
}

static void why_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct answer answer;
	struct tasks tasks;

	find(&answer, &tasks, profile, options);
	refuse_nobody(&answer, options);
	answer_print(out, &answer, ((const struct why_options *)options)->all);
	answer_free(&answer);
	tasks_free(&tasks);
}

static void why_json(struct json *json, const struct profile *profile,
		     const struct options *options)
{
	struct answer answer;
	struct tasks tasks;

	find(&answer, &tasks, profile, options);
	refuse_nobody(&answer, options);
	answer_json(json, &answer);
	answer_free(&answer);
	tasks_free(&tasks);
}

const struct command why_command = {
	.name = "why",
	.summary = "Where a process's time goes, and what is behind its waits",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_USER_STACKS | COMMAND_SHOWS_PROGRESS,
	.tracers = BIT(SP_TRACER_THREADS) | BIT(SP_TRACER_OFFWAKE) | BIT(SP_TRACER_RUNQSLOWER) |
		   BIT(SP_TRACER_LONGRUN) | BIT(SP_TRACER_MUTEX) | BIT(SP_TRACER_TIMELINE),
	.flags = flags,
	.options_size = sizeof(struct why_options),
	.prepare = why_prepare,
	.views.text = why_text,
	.views.json = why_json,
};
