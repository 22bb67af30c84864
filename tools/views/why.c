// SPDX-License-Identifier: GPL-2.0
/* why: where the time of some threads went, and what is behind their waits. */
#include <errno.h>
#include <signal.h>

#include "analysis/words.h"
#include "views/view.h"

#define DEFAULT_NS	(5 * NSEC_PER_SEC)

/* A chain can lead to any task, so these choose threads without filtering the trace. */
struct why_options {
	struct options common;
	struct ids pids;
	struct ids tids;
	const char *comm;
	bool follow;
	bool all;
};

#define OWN(member)	offsetof(struct why_options, member)

static const struct flag flags[] = {
	{ "PID", 0, FLAG_ALIAS, .preset = "pid", .positional = true },
	{ "DURATION", 0, FLAG_ALIAS, NULL, "seconds to trace for [5, or until PROGRAM exits]",
	  .preset = "duration", .positional = true },
	{ "pid", 'p', FLAG_IDS, "PID,...", "explain these processes", OWN(pids) },
	{ "tid", 't', FLAG_IDS, "TID,...", "explain these threads", OWN(tids) },
	{ "comm", 0, FLAG_COMM, "NAME", "explain the threads of this name", OWN(comm) },
	{ "follow", 0, FLAG_BOOL, NULL, "and their descendants", OWN(follow) },
	{ "duration", 'd', FLAG_ALIAS, .preset = "duration" },
	{ "all", 'a', FLAG_BOOL, NULL, "every thread, chain and hop, not just 24 lines", OWN(all) },
	{ "kernel-stacks-only", 'K', FLAG_CHOICE, NULL, "no user stacks", OPTION(stacks),
	  .choice = STACKS_KERNEL },
	{ "contended", 0, FLAG_BOOL, NULL, "cheaper: do not note where mutexes are taken",
	  QUERY(mutex_contended) },
	{}
};

static bool names_threads(const struct why_options *own)
{
	return own->pids.nr || own->tids.nr || own->comm;
}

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
	query->runqslower_ns = 500 * NSEC_PER_USEC;
	query->longrun_ns = 20 * NSEC_PER_MSEC;
	query->mutex_depth = 4;
	query->usual_events_kb = 1024;
	if (!options->live) {
		query->duration_ns = 0;
		return;
	}

	if (!names_threads(own) && !query->program && !query->cgroup)
		die_usage("give a process: schedprobe why PID, or schedprobe why -- PROGRAM");
	check_ids(&own->pids, "process");
	check_ids(&own->tids, "thread");
	if (!query->program && !query->duration_ns)
		query->duration_ns = DEFAULT_NS;
}

/* A thread's id does for a PID too: it is what top and ps -L show. */
static bool is_named(const struct why_options *own, const struct profile *profile,
		     const struct task *task)
{
	if (own->common.program_pid)
		return task->tgid == (u32)own->common.program_pid;
	if (own->comm && !streq(own->comm, profile_string(profile, task->comm)))
		return false;
	if (!own->pids.nr && !own->tids.nr)
		return own->comm || !task->kthread;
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
	tasks_init(tasks, profile);
	chosen = xzalloc(tasks->nr * sizeof(*chosen));
	for (size_t i = 0; i < tasks->nr; i++)
		chosen[i] = is_named(own, profile, &tasks->tasks[i]);
	if (own->follow)
		add_descendants(tasks, chosen);
	answer_find(answer, tasks, chosen);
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
		die("the trace has no such thread: none matched%s", query_task_filters(&given));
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

static void json_hops(struct json *json, const char *name, const struct profile *profile,
		      const struct hop *hops, u32 nr)
{
	static const char *const links[NR_LINKS] = {
		"start", "waker", "earlier waker", "holder", "convoy", "child", "cpu"
	};

	json_open(json, name, '[');
	for (const struct hop *hop = hops; hop < hops + nr; hop++) {
		struct place place = evidence_place(&hop->evidence);
		total_t borrowed_ns = hop->evidence.all_ns - hop->evidence.observed_ns;

		json_open(json, NULL, '{');
		json_string(json, "link", links[hop->link]);
		json_task(json, &hop->task);
		json_number(json, "threads", hop->nr_threads);
		json_string(json, "part", part_names[hop->part]);
		json_number(json, "total_ns", hop->ns);
		json_bool(json, "ongoing", hop->ongoing);
		json_id(json, "kernel_frame", place.kernel);
		json_id(json, "user_frame", place.user);
		json_number(json, "user_frame_ns",
			    place.user ? excess_total(hop->ns, borrowed_ns) : 0);
		json_id(json, "lock", hop->lock);
		json_id(json, "via_kernel_frame", hop->via.kernel);
		json_id(json, "via_user_frame", hop->via.user);
		json_stack(json, "kernel_stack",
			   profile_stack(profile, profile_bare_stack(profile, hop->task.kstack)));
		json_stack(json, "user_stack",
			   profile_stack(profile, profile_bare_stack(profile, hop->task.ustack)));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_chain(struct json *json, const struct profile *profile, const struct chain *chain)
{
	static const char *const causes[NR_CAUSES] = {
		"unknown", "timer", "disk", "network", "interrupt", "busy", "cpu", "throttled",
		"deadlock", "cycle", "stuck", "stopped", "untraced"
	};
	char *text = cause_text(profile, chain);

	json_open(json, NULL, '{');
	json_string(json, "cause", causes[chain->cause]);
	json_string(json, "text", text);
	json_hops(json, "hops", profile, chain->hops, chain->nr);
	json_hops(json, "also_stuck", profile, chain->suspects, chain->nr_suspects);
	json_id(json, "handler", chain->source.handler);
	json_id(json, "module", chain->source.module);
	json_id(json, "cgroup", chain->cgroup);
	json_number(json, "throttled_ns", chain->throttled_ns);
	if (chain->other.comm) {
		json_open(json, "other", '{');
		json_task(json, &chain->other);
		json_close(json, '}');
	}
	json_close(json, '}');
	free(text);
}

static void why_json(struct json *json, const struct profile *profile,
		     const struct options *options)
{
	struct answer answer;
	struct tasks tasks;

	find(&answer, &tasks, profile, options);
	refuse_nobody(&answer, options);
	json_open(json, "chains", '[');
	for (size_t i = 0; i < answer.nr_chains; i++)
		json_chain(json, profile, &answer.chains[i]);
	json_close(json, ']');

	json_open(json, "threads", '[');
	for (size_t i = 0; i < answer.nr_subjects; i++) {
		json_open(json, NULL, '{');
		view_task_json(json, answer.subjects[i].task);
		json_bool(json, "idle", answer.subjects[i].idle);
		json_close(json, '}');
	}
	json_close(json, ']');
	answer_free(&answer);
	tasks_free(&tasks);
}

const struct command why_command = {
	.name = "why",
	.summary = "Where a process's time goes, and what is behind its waits",
	.traits = COMMAND_TRACES | COMMAND_REPORTS | COMMAND_USER_STACKS | COMMAND_SHOWS_PROGRESS,
	.tracers = BIT(SP_TRACER_THREADS) | BIT(SP_TRACER_OFFWAKE) | BIT(SP_TRACER_RUNQSLOWER) |
		   BIT(SP_TRACER_LONGRUN) | BIT(SP_TRACER_MUTEX),
	.flags = flags,
	.options_size = sizeof(struct why_options),
	.prepare = why_prepare,
	.views.text = why_text,
	.views.json = why_json,
};
