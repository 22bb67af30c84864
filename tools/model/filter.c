// SPDX-License-Identifier: GPL-2.0
#include "model/comm.h"
#include "model/filter.h"

#define THREAD_IS_KERNEL	(UINT64_C(1) << 32)

static u64 find_thread(const struct filter *f, u32 tid)
{
	const struct dict_entry *entry = dict_find(&f->threads, &tid, sizeof(tid));

	return entry ? entry->value : 0;
}

static bool chooses_tasks(const struct query *query)
{
	return query->pids.nr || query->tids.nr || query->comm || query->kind;
}

static bool is_chosen_as(const struct party *task, const struct filter *f, bool kthread)
{
	const struct query *query = f->query;
	const char *comm = profile_string(f->chunk, task->comm);

	/* What was lost could have been anybody's. */
	if (!task->tid && streq(comm, LOST_NAME))
		return true;
	if (query->kind && kthread != (query->kind == THREADS_KERNEL))
		return false;
	if (query->comm && !(query->comm_prefix ? starts_with : has_comm)(comm, query->comm))
		return false;
	return (!query->pids.nr && !query->tids.nr) || ids_have(&query->pids, task->tgid) ||
	       ids_have(&query->tids, task->tid);
}

static bool is_chosen(const void *row, void *f)
{
	const struct party *task = row;

	return is_chosen_as(task, f, find_thread(f, task->tid) & THREAD_IS_KERNEL);
}

static bool has_state(const struct filter *f, u32 state)
{
	return !f->query->states || state == STATE_UNKNOWN || (f->query->states & BIT(state));
}

static bool keep_offcpu(const void *row, void *f)
{
	return is_chosen(row, f) && has_state(f, ((const struct offcpu_row *)row)->state);
}

static bool keep_offwake(const void *row, void *f)
{
	return is_chosen(row, f) && has_state(f, ((const struct offwake_row *)row)->state);
}

static bool keep_wait(const void *row, void *f)
{
	const struct wait_row *wait = row;

	return is_chosen_as(row, f, wait->kthread) && has_state(f, wait->state);
}

static bool has_lock(const struct filter *f, u32 lock)
{
	return dict_find(&f->locks, &lock, sizeof(lock));
}

static bool keep_holder(const void *row, void *f)
{
	return is_chosen(row, f) || has_lock(f, ((const struct holder_row *)row)->lock);
}

static bool keep_open(const void *row, void *f)
{
	const struct open_lock *open = row;

	return is_chosen(row, f) || (open->kind == SP_OPEN_HELD && has_lock(f, open->lock));
}

/* Whoever kept a chosen task waiting stays. */
static void choose_rows(struct filter *f, struct table *tables)
{
	const struct open_lock *open;
	const struct mutex_row *row;

	table_filter(&tables[TABLE_OFFCPU], keep_offcpu, f);
	table_filter(&tables[TABLE_OFFWAKE], keep_offwake, f);
	table_filter(&tables[TABLE_RUNQ_WAITS], is_chosen, f);
	table_filter(&tables[TABLE_RUNS], is_chosen, f);
	table_filter(&tables[TABLE_MUTEX], is_chosen, f);
	table_filter(&tables[TABLE_THREADS], is_chosen, f);
	table_filter(&tables[TABLE_AWAITED], is_chosen, f);
	table_filter(&tables[TABLE_WAITS], keep_wait, f);

	table_for_each(row, &tables[TABLE_MUTEX])
		dict_add(&f->locks, &row->lock, sizeof(row->lock));
	table_for_each(open, &tables[TABLE_OPEN_LOCKS]) {
		if (is_chosen(open, f))
			dict_add(&f->locks, &open->lock, sizeof(open->lock));
	}
	table_filter(&tables[TABLE_HOLDERS], keep_holder, f);
	table_filter(&tables[TABLE_OPEN_LOCKS], keep_open, f);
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
 * kind @by, if any. With a filter their sum also replaces the CPUs', which is the total.
 */
static void regroup(const struct filter *f, struct profile *profile, enum runq_by by)
{
	struct table buckets = { .schema = &schemas[TABLE_RUNQ_BUCKETS] };
	struct table groups = { .schema = &schemas[TABLE_RUNQ_GROUPS] };
	bool filtered = chooses_tasks(f->query);
	const struct runq_bucket *bucket;
	const struct runq_group *group;
	struct dict new_ids = {};

	table_for_each(group, &profile->tables[TABLE_RUNQ_GROUPS]) {
		u32 tid = (u32)group->id;
		struct party task = { group->name, tid, (u32)find_thread(f, tid) };
		u64 id = by == BY_PID ? task.tgid : task.tid;

		if (group->by == BY_CPU && !filtered)
			table_add(&groups, group);
		if (group->by != BY_TID || !is_chosen(&task, (void *)f))
			continue;
		dict_add(&new_ids, &group->id, sizeof(group->id))->value = id;
		if (by != BY_NONE)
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
		if (by != BY_NONE)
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

static void choose_histograms(const struct filter *f, struct profile *chunk)
{
	enum runq_by by = f->query->runq_by;
	bool filtered = chooses_tasks(f->query);

	if (filtered && chunk->runq_by != BY_TID)
		die("these waits were not recorded by thread; give record the filter, or --runqlat-by tid");
	if (filtered && by == BY_CPU)
		die_usage("a recording cannot filter the histograms of CPUs; give record the filter");
	if (chunk->runq_by == BY_TID && (by == BY_NONE || by == BY_PID || by == BY_TID))
		regroup(f, chunk, by);
	if (by > BY_CPU && by != chunk->runq_by)
		die("these waits were not recorded by %s; give record --runqlat-by %s",
		    runq_by_names[by], runq_by_names[by]);
}

void filter_chunk(struct filter *f, struct profile *chunk)
{
	const struct query *query = f->query;
	struct table *tables = chunk->tables;
	const struct thread_row *thread;

	f->chunk = chunk;
	/* Every chunk has the times of each thread. */
	table_for_each(thread, &tables[TABLE_THREADS])
		dict_add(&f->threads, &thread->task.tid, sizeof(u32))->value =
			thread->task.tgid | (thread->kthread ? THREAD_IS_KERNEL : 0);
	if (query->tracers == BIT(SP_TRACER_RUNQLAT))
		choose_histograms(f, chunk);
	if (chooses_tasks(query) || query->states)
		choose_rows(f, tables);
	f->any_wait |= tables[TABLE_OFFCPU].nr || tables[TABLE_OFFWAKE].nr ||
		       tables[TABLE_WAITS].nr;
	f->any_task |= f->any_wait || tables[TABLE_THREADS].nr;

	for (int id = 0; id < NR_TABLES; id++) {
		if (query->tracers && schemas[id].tracers &&
		    !(schemas[id].tracers & query->tracers))
			table_clear(&tables[id]);
	}
	dict_clear(&f->locks);
}

/* Says where the report has less than was asked for. */
static void warn_of_gaps(const struct query *query, const struct profile *sum)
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
		const char *recorded = profile_setting(sum, limits[i].setting);
		char *wanted = setting_text(setting_find(limits[i].setting), query);

		if (recorded && wanted &&
		    compare_u64(strtoull(recorded, NULL, 10),
				strtoull(wanted, NULL, 10)) == limits[i].lacking)
			notice("warning: %s %s %s were not recorded", limits[i].before, recorded,
			       limits[i].after);
		free(wanted);
	}
	if (query->tracers != BIT(SP_TRACER_MUTEX) || query->mutex_contended)
		return;
	if (profile_setting(sum, "mutex_contended"))
		notice("warning: only contended waits were recorded; for holds, give record --holds");
	else if (query->mutex_by_lock && !profile_setting(sum, "mutex_by_lock"))
		notice("warning: only contended acquisitions were recorded by lock; give record --by-lock");
}

void filter_end(struct filter *f, const struct profile *sum, const char *file)
{
	warn_of_gaps(f->query, sum);
	query_warn_unmatched(f->query, f->any_task || !chooses_tasks(f->query),
			     f->any_wait || !f->query->states, file);
	dict_clear(&f->threads);
}
