// SPDX-License-Identifier: GPL-2.0
#include "store/narrow.h"
#include "views/unmatched.h"

#define THREAD_IS_KERNEL	(UINT64_C(1) << 32)

struct choice {
	const struct profile *profile;
	const struct options *options;
	struct dict threads;	/* by tid: THREAD_IS_KERNEL, and the tgid */
	struct dict locks;	/* those that the chosen tasks took or awaited */
};

static u64 find_thread(const struct choice *c, u32 tid)
{
	const struct dict_entry *entry = dict_find(&c->threads, &tid, sizeof(tid));

	return entry ? entry->value : 0;
}

static bool chooses_tasks(const struct options *options)
{
	return options->pids.nr || options->tids.nr || options->comm || options->kind;
}

static bool is_chosen(const void *row, void *context)
{
	const struct choice *c = context;
	const struct options *options = c->options;
	const struct party *task = row;
	bool kthread = find_thread(c, task->tid) & THREAD_IS_KERNEL;
	const char *comm = profile_string(c->profile, task->comm);

	/* What was lost could have been anybody's. */
	if (!task->tid && streq(comm, LOST_NAME))
		return true;
	if (options->kind && kthread != streq(options->kind, "kernel"))
		return false;
	if (options->comm && !streq(comm, options->comm))
		return false;
	return (!options->pids.nr && !options->tids.nr) || ids_have(&options->pids, task->tgid) ||
	       ids_have(&options->tids, task->tid);
}

static bool has_state(const struct choice *c, u32 state)
{
	return !c->options->states || state == STATE_UNKNOWN || (c->options->states & BIT(state));
}

static bool keep_offcpu(const void *row, void *c)
{
	return is_chosen(row, c) && has_state(c, ((const struct offcpu_row *)row)->state);
}

static bool keep_offwake(const void *row, void *c)
{
	return is_chosen(row, c) && has_state(c, ((const struct offwake_row *)row)->state);
}

static bool has_lock(const struct choice *c, u32 lock)
{
	return dict_find(&c->locks, &lock, sizeof(lock));
}

static bool keep_holder(const void *row, void *c)
{
	return is_chosen(row, c) || has_lock(c, ((const struct holder_row *)row)->lock);
}

static bool keep_open(const void *row, void *c)
{
	const struct open_lock *open = row;

	return is_chosen(row, c) || (open->kind == SP_OPEN_HELD && has_lock(c, open->lock));
}

/* Whoever kept a chosen task waiting stays. */
static void choose_rows(struct choice *c, struct table *tables)
{
	const struct open_lock *open;
	const struct mutex_row *row;

	table_filter(&tables[TABLE_OFFCPU], keep_offcpu, c);
	table_filter(&tables[TABLE_OFFWAKE], keep_offwake, c);
	table_filter(&tables[TABLE_RUNQ_WAITS], is_chosen, c);
	table_filter(&tables[TABLE_RUNS], is_chosen, c);
	table_filter(&tables[TABLE_MUTEX], is_chosen, c);
	table_filter(&tables[TABLE_THREADS], is_chosen, c);

	table_for_each(row, &tables[TABLE_MUTEX])
		dict_add(&c->locks, &row->lock, sizeof(row->lock));
	table_for_each(open, &tables[TABLE_OPEN_LOCKS]) {
		if (is_chosen(open, c))
			dict_add(&c->locks, &open->lock, sizeof(open->lock));
	}
	table_filter(&tables[TABLE_HOLDERS], keep_holder, c);
	table_filter(&tables[TABLE_OPEN_LOCKS], keep_open, c);
}

static void add_group(struct table *groups, struct runq_group group, enum runq_by by, u64 id)
{
	group.by = by;
	group.id = id;
	table_add(groups, &group);
}

static void add_bucket(struct table *buckets, struct runq_bucket bucket, enum runq_by by, u64 id)
{
	bucket.by = by;
	bucket.id = id;
	table_add(buckets, &bucket);
}

/*
 * Puts the histograms of the chosen threads together again, into groups of the
 * kind @by. With a filter their sum also replaces the CPUs', which is the total.
 */
static void regroup(const struct choice *c, struct profile *profile, enum runq_by by)
{
	struct table buckets = { .schema = &schemas[TABLE_RUNQ_BUCKETS] };
	struct table groups = { .schema = &schemas[TABLE_RUNQ_GROUPS] };
	bool filtered = chooses_tasks(c->options);
	const struct runq_bucket *bucket;
	const struct runq_group *group;
	struct dict new_ids = {};

	table_for_each(group, &profile->tables[TABLE_RUNQ_GROUPS]) {
		u32 tid = (u32)group->id;
		struct party task = { group->name, tid, (u32)find_thread(c, tid) };
		u64 id = by == BY_PID ? task.tgid : task.tid;

		if (group->by == BY_CPU && !filtered)
			table_add(&groups, group);
		if (group->by != BY_TID || !is_chosen(&task, (void *)c))
			continue;
		dict_add(&new_ids, &group->id, sizeof(group->id))->value = id;
		add_group(&groups, *group, by, id);
		if (filtered)
			add_group(&groups, *group, BY_CPU, 0);
	}
	table_for_each(bucket, &profile->tables[TABLE_RUNQ_BUCKETS]) {
		const struct dict_entry *id = dict_find(&new_ids, &bucket->id, sizeof(bucket->id));

		if (bucket->by == BY_CPU && !filtered)
			table_add(&buckets, bucket);
		if (bucket->by != BY_TID || !id)
			continue;
		add_bucket(&buckets, *bucket, by, id->value);
		if (filtered)
			add_bucket(&buckets, *bucket, BY_CPU, 0);
	}
	dict_clear(&new_ids);
	table_clear(&profile->tables[TABLE_RUNQ_GROUPS]);
	table_clear(&profile->tables[TABLE_RUNQ_BUCKETS]);
	profile->tables[TABLE_RUNQ_GROUPS] = groups;
	profile->tables[TABLE_RUNQ_BUCKETS] = buckets;
	profile->runq_by = by;
}

/* Returns the value of a flag of the command that sets a string, or NULL. */
static const char *string_flag(const struct options *options, const char *name)
{
	for (const struct flag *flag = options->command->flags; flag->name; flag++) {
		if (streq(flag->name, name))
			return *(const char *const *)((const char *)options + flag->offset);
	}
	return NULL;
}

static void choose_histograms(const struct choice *c, struct profile *profile)
{
	/* All of runqlat's flags for groups share this value. */
	const char *by = string_flag(c->options, "cpus");
	bool filtered = chooses_tasks(c->options);

	if (filtered && profile->runq_by != BY_TID)
		die("these waits were not recorded by thread; give record the filter, or --runqlat-by tid");
	if (filtered && streq(by, "cpu"))
		die_usage("a recording cannot filter the histograms of CPUs; give record the filter");
	if (profile->runq_by == BY_TID && (!by || streq(by, "pid") || streq(by, "tid")))
		regroup(c, profile, streq(by, "pid") ? BY_PID : BY_TID);
	if (by && !streq(by, "cpu") && !streq(by, runq_by_names[profile->runq_by]))
		die("these waits were not recorded by %s; give record --runqlat-by %s", by, by);
}

static bool is_default(const struct command *command, const struct setting *setting)
{
	const struct flag *flags[MAX_FLAGS];
	size_t nr = command_flags(command, flags);

	for (size_t i = 0; i < nr; i++) {
		const struct flag *flag = flags[i];
		double scale = flag->type == FLAG_TIME ? (double)flag->unit_ns / NSEC_PER_USEC : 1;

		if (streq(flag->name, setting->flag) && flag->fallback)
			return strtod(flag->fallback, NULL) * scale == strtod(setting->value, NULL);
	}
	return false;
}

static void check_settings(const struct recording *recording, const struct options *options)
{
	/* A filter above, or the command's view, does what these ask for. */
	static const char *const obeyed[] = {
		"comm", "kind", "state", "runqlat_by", "runqlat_unit", "runqslower_us",
		"longrun_us", "mutex_depth", "mutex_by_lock", "mutex_contended", NULL
	};

	for (size_t i = 0; i < options->nr_settings; i++) {
		const struct setting *setting = &options->settings[i];

		if (setting->flag && name_index(obeyed, setting->name) < 0 &&
		    !streq(setting->value, recording_setting(recording, setting->name)) &&
		    !is_default(options->command, setting))
			die_usage("--%s acts while tracing, and cannot apply to a recording",
				  setting->flag);
	}
	if (options->debuginfod || options->no_demangle)
		die_usage("the names in a recording are fixed; give that option to record");
	/* A command that runs in its own way has times of its own by default. */
	if (options->program ||
	    (!options->command->run && (options->duration_ns || options->interval_ns)))
		die_usage("a recording is reported whole; leave out the duration, interval or program");
}

static u64 number_of(const char *text)
{
	return text ? strtoull(text, NULL, 10) : 0;
}

/* Says where the report has less than was asked for. */
static void warn_of_gaps(const struct recording *recording, const struct options *options)
{
	static const struct {
		const char *setting, *before, *after;
		int lacking;	/* how the recorded value then compares to the wanted one */
	} limits[] = {
		{ "runqslower_us", "waits under", "us", 1 },
		{ "longrun_us", "runs under", "us", 1 },
		{ "mutex_depth", "callers beyond", "frames", -1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		const char *recorded = recording_setting(recording, limits[i].setting);
		const char *wanted = options_setting(options, limits[i].setting);

		if (recorded && wanted &&
		    compare_u64(number_of(recorded), number_of(wanted)) == limits[i].lacking)
			notice("warning: %s %s %s were not recorded", limits[i].before, recorded,
			       limits[i].after);
	}
	if (options->command != &klockstat_command || options_setting(options, "mutex_contended"))
		return;
	if (recording_setting(recording, "mutex_contended"))
		notice("warning: only contended waits were recorded, and no holds");
	else if (options_setting(options, "mutex_by_lock") &&
		 !recording_setting(recording, "mutex_by_lock"))
		notice("warning: only contended acquisitions were recorded by lock; give record --by-lock");
}

/* After choose_rows(). Every recording has the times of each thread. */
static void warn_if_empty(const struct profile *profile, const struct options *options)
{
	const struct table *tables = profile->tables;
	bool waits = tables[TABLE_OFFCPU].nr || tables[TABLE_OFFWAKE].nr;

	warn_unmatched(options, !chooses_tasks(options) || tables[TABLE_THREADS].nr || waits,
		       !options->states || waits);
}

void recording_narrow(struct recording *recording, const struct options *options)
{
	struct profile *profile = &recording->profile;
	struct choice c = { profile, options };
	const struct thread_row *thread;

	check_settings(recording, options);
	warn_of_gaps(recording, options);
	table_for_each(thread, &profile->tables[TABLE_THREADS])
		dict_add(&c.threads, &thread->task.tid, sizeof(u32))->value =
			thread->task.tgid | (thread->kthread ? THREAD_IS_KERNEL : 0);
	if (options->command == &runqlat_command)
		choose_histograms(&c, profile);
	if (chooses_tasks(options) || options->states)
		choose_rows(&c, profile->tables);
	warn_if_empty(profile, options);
	dict_clear(&c.threads);
	dict_clear(&c.locks);
}
