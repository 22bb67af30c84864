// SPDX-License-Identifier: GPL-2.0
/* The schemas of rows.h. These names appear in JSON, so they do not change. */
#include "model/rows.h"

const char *const tracer_names[] = {
	"offcpu", "offwake", "runqlat", "runqslower", "longrun", "mutex", "threads", NULL
};

const char *const state_names[] = {
	"preempted", "sleeping", "uninterruptible", "idle", "stopped", "unknown", NULL
};

const char *const activity_names[] = { "running", "runnable", "blocked", NULL };
const char *const runq_by_names[] = { "none", "cpu", "pid", "tid", "pidns", "cgroup", NULL };
const char *const unit_names[] = { "ns", "us", "ms", NULL };

static const char *const waker_names[] = {
	"unknown", "task", "hardirq", "softirq", "preempted", "still blocked", NULL
};

static const char *const open_names[] = { "held", "awaited", NULL };
static const char *const counter_names[] = { "gauge", "total", "loss", NULL };

int name_index(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++) {
		if (streq(names[i], name))
			return i;
	}
	return -1;
}

static const struct field party_fields[] = {
	{ "comm", FIELD_STRING, offsetof(struct party, comm) },
	{ "tid", FIELD_U32, offsetof(struct party, tid) },
	{ "pid", FIELD_U32, offsetof(struct party, tgid) },
	{ "kernel_stack", FIELD_STACK, offsetof(struct party, kstack) },
	{ "user_stack", FIELD_STACK, offsetof(struct party, ustack) },
	{}
};

static const struct field task_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct task_row, task), .fields = party_fields },
	{ "ongoing", FIELD_BOOL, offsetof(struct task_row, ongoing) },
	{}
};

static const struct field sum_fields[] = {
	{ "count", FIELD_SUM, offsetof(struct span_sum, count) },
	{ "total_ns", FIELD_TOTAL, offsetof(struct span_sum, total_ns) },
	{ "max_ns", FIELD_MAX, offsetof(struct span_sum, max_ns) },
	{}
};

static const struct field offcpu_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct offcpu_row, task), .fields = task_fields },
	{ "state", FIELD_ENUM, offsetof(struct offcpu_row, state), .names = state_names },
	{ "", FIELD_STRUCT, offsetof(struct offcpu_row, sum), .fields = sum_fields },
	{ "runq_ns", FIELD_TOTAL, offsetof(struct offcpu_row, runq_ns) },
	{}
};

static const struct field offwake_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct offwake_row, task), .fields = task_fields },
	{ "state", FIELD_ENUM, offsetof(struct offwake_row, state), .names = state_names },
	{ "waker_kind", FIELD_ENUM, offsetof(struct offwake_row, waker_kind),
	  .names = waker_names },
	{ "waker", FIELD_STRUCT, offsetof(struct offwake_row, waker), .fields = party_fields },
	{ "", FIELD_STRUCT, offsetof(struct offwake_row, sum), .fields = sum_fields },
	{ "runq_ns", FIELD_TOTAL, offsetof(struct offwake_row, runq_ns) },
	{}
};

static const struct field group_fields[] = {
	{ "id", FIELD_U64, offsetof(struct runq_group, id) },
	{ "by", FIELD_ENUM, offsetof(struct runq_group, by), .names = runq_by_names },
	{ "name", FIELD_STRING, offsetof(struct runq_group, name) },
	{ "", FIELD_STRUCT, offsetof(struct runq_group, sum), .fields = sum_fields },
	{}
};

static const struct field bucket_fields[] = {
	{ "id", FIELD_U64, offsetof(struct runq_bucket, id) },
	{ "by", FIELD_ENUM, offsetof(struct runq_bucket, by), .names = runq_by_names },
	{ "bucket", FIELD_U32, offsetof(struct runq_bucket, bucket) },
	{ "count", FIELD_SUM, offsetof(struct runq_bucket, count) },
	{}
};

static const struct field event_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct event, task), .fields = task_fields },
	{ "start_ns", FIELD_U64, offsetof(struct event, start_ns) },
	{ "length_ns", FIELD_U64, offsetof(struct event, length_ns) },
	{ "cpu", FIELD_U32, offsetof(struct event, cpu) },
	{ "clipped", FIELD_BOOL, offsetof(struct event, clipped) },
	{}
};

static const struct field occupant_fields[] = {
	{ "comm", FIELD_STRING, offsetof(struct occupant, comm) },
	{ "tid", FIELD_U32, offsetof(struct occupant, tid) },
	{ "pid", FIELD_U32, offsetof(struct occupant, tgid) },
	{ "ran_ns", FIELD_U64, offsetof(struct occupant, ran_ns) },
	{}
};

static const struct field wait_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct runq_wait, event), .fields = event_fields },
	{ "state", FIELD_ENUM, offsetof(struct runq_wait, state), .names = state_names },
	{ "migrated", FIELD_BOOL, offsetof(struct runq_wait, migrated) },
	{ "idle_ns", FIELD_U64, offsetof(struct runq_wait, idle_ns) },
	{ "prev", FIELD_STRUCT, offsetof(struct runq_wait, prev), .fields = occupant_fields },
	{ "ran", FIELD_LIST, offsetof(struct runq_wait, ran), .table = TABLE_OCCUPANTS },
	{}
};

static const struct field sample_fields[] = {
	{ "offset_ns", FIELD_U64, offsetof(struct run_sample, offset_ns) },
	{ "gap_ns", FIELD_U64, offsetof(struct run_sample, gap_ns) },
	{ "user_mode", FIELD_BOOL, offsetof(struct run_sample, user_mode) },
	{ "kernel_stack", FIELD_STACK, offsetof(struct run_sample, kstack) },
	{ "user_stack", FIELD_STACK, offsetof(struct run_sample, ustack) },
	{}
};

static const struct field run_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct run, event), .fields = event_fields },
	{ "user_ns", FIELD_U64, offsetof(struct run, user_ns) },
	{ "kernel_ns", FIELD_U64, offsetof(struct run, kernel_ns) },
	{ "starved_ns", FIELD_U64, offsetof(struct run, starved_ns) },
	{ "gap_ns", FIELD_U64, offsetof(struct run, gap_ns) },
	{ "kthread", FIELD_BOOL, offsetof(struct run, kthread) },
	{ "sampled", FIELD_BOOL, offsetof(struct run, sampled) },
	{ "samples_taken", FIELD_U32, offsetof(struct run, nr_taken) },
	{ "samples", FIELD_LIST, offsetof(struct run, samples), .table = TABLE_RUN_SAMPLES },
	{}
};

static const struct field mutex_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct mutex_row, task), .fields = task_fields },
	{ "lock", FIELD_STRING, offsetof(struct mutex_row, lock) },
	{ "wait", FIELD_STRUCT, offsetof(struct mutex_row, wait), .fields = sum_fields },
	{ "hold", FIELD_STRUCT, offsetof(struct mutex_row, hold), .fields = sum_fields },
	{ "interrupted", FIELD_SUM, offsetof(struct mutex_row, interrupted) },
	{}
};

static const struct field holder_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct holder_row, task), .fields = task_fields },
	{ "lock", FIELD_STRING, offsetof(struct holder_row, lock) },
	{ "count", FIELD_SUM, offsetof(struct holder_row, count) },
	{ "waited_ns", FIELD_TOTAL, offsetof(struct holder_row, waited_ns) },
	{ "running_ns", FIELD_TOTAL, offsetof(struct holder_row, running_ns) },
	{ "runnable_ns", FIELD_TOTAL, offsetof(struct holder_row, runnable_ns) },
	{ "blocked_ns", FIELD_TOTAL, offsetof(struct holder_row, blocked_ns) },
	{}
};

static const struct field open_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct open_lock, task), .fields = task_fields },
	{ "lock", FIELD_STRING, offsetof(struct open_lock, lock) },
	{ "kind", FIELD_ENUM, offsetof(struct open_lock, kind), .names = open_names },
	{ "activity", FIELD_ENUM, offsetof(struct open_lock, activity), .names = activity_names },
	{ "clipped", FIELD_BOOL, offsetof(struct open_lock, clipped) },
	{ "length_ns", FIELD_U64, offsetof(struct open_lock, length_ns) },
	{}
};

static const struct field thread_fields[] = {
	{ "", FIELD_STRUCT, offsetof(struct thread_row, task), .fields = task_fields },
	{ "kthread", FIELD_BOOL, offsetof(struct thread_row, kthread) },
	{ "parent_pid", FIELD_U32, offsetof(struct thread_row, parent_tgid) },
	{ "exited", FIELD_BOOL, offsetof(struct thread_row, exited) },
	{ "first_ns", FIELD_MIN, offsetof(struct thread_row, first_ns) },
	{ "last_ns", FIELD_MAX, offsetof(struct thread_row, last_ns) },
	{ "running_ns", FIELD_SUM, offsetof(struct thread_row, running_ns) },
	{ "runq_ns", FIELD_SUM, offsetof(struct thread_row, runq_ns) },
	{ "preempted_ns", FIELD_SUM, offsetof(struct thread_row, blocked_ns[SP_STATE_PREEMPTED]) },
	{ "sleeping_ns", FIELD_SUM, offsetof(struct thread_row, blocked_ns[SP_STATE_SLEEPING]) },
	{ "uninterruptible_ns", FIELD_SUM, offsetof(struct thread_row, blocked_ns[SP_STATE_UNINTERRUPTIBLE]) },
	{ "idle_ns", FIELD_SUM, offsetof(struct thread_row, blocked_ns[SP_STATE_IDLE]) },
	{ "stopped_ns", FIELD_SUM, offsetof(struct thread_row, blocked_ns[SP_STATE_STOPPED]) },
	{ "switches", FIELD_SUM, offsetof(struct thread_row, switches) },
	{}
};

static const struct field counter_fields[] = {
	{ "name", FIELD_STRING, offsetof(struct counter, name) },
	{ "kind", FIELD_ENUM, offsetof(struct counter, kind), .names = counter_names },
	{ "warning", FIELD_STRING, offsetof(struct counter, warning) },
	{ "value", FIELD_TOTAL, offsetof(struct counter, value) },
	{}
};

static const struct field throttle_fields[] = {
	{ "tid", FIELD_U32, offsetof(struct throttle, tid) },
	{ "cgroup", FIELD_STRING, offsetof(struct throttle, cgroup) },
	{ "throttled_ns", FIELD_MAX, offsetof(struct throttle, throttled_ns) },
	{}
};

#define KEY_THROUGH(type, member)	(offsetof(type, member) + sizeof(u32))

const struct schema schemas[NR_TABLES] = {
	[TABLE_OFFCPU] = { "offcpu", offcpu_fields, sizeof(struct offcpu_row),
			   KEY_THROUGH(struct offcpu_row, state) },
	[TABLE_OFFWAKE] = { "offwake", offwake_fields, sizeof(struct offwake_row),
			    KEY_THROUGH(struct offwake_row, waker.ustack) },
	[TABLE_RUNQ_WAITS] = { "runq_waits", wait_fields, sizeof(struct runq_wait) },
	[TABLE_RUNS] = { "runs", run_fields, sizeof(struct run) },
	[TABLE_MUTEX] = { "mutex", mutex_fields, sizeof(struct mutex_row),
			  KEY_THROUGH(struct mutex_row, lock) },
	[TABLE_HOLDERS] = { "holders", holder_fields, sizeof(struct holder_row),
			    KEY_THROUGH(struct holder_row, lock) },
	[TABLE_OPEN_LOCKS] = { "open_locks", open_fields, sizeof(struct open_lock) },
	[TABLE_THREADS] = { "threads", thread_fields, sizeof(struct thread_row),
			    KEY_THROUGH(struct thread_row, ongoing) },
	[TABLE_RUNQ_GROUPS] = { "runq_groups", group_fields, sizeof(struct runq_group),
				KEY_THROUGH(struct runq_group, by) },
	[TABLE_RUNQ_BUCKETS] = { "runq_buckets", bucket_fields, sizeof(struct runq_bucket),
				 KEY_THROUGH(struct runq_bucket, bucket) },
	[TABLE_OCCUPANTS] = { "occupants", occupant_fields, sizeof(struct occupant) },
	[TABLE_RUN_SAMPLES] = { "run_samples", sample_fields, sizeof(struct run_sample) },
	[TABLE_COUNTERS] = { "counters", counter_fields, sizeof(struct counter),
			     KEY_THROUGH(struct counter, name) },
	[TABLE_THROTTLES] = { "throttles", throttle_fields, sizeof(struct throttle),
			      KEY_THROUGH(struct throttle, cgroup) },
};
