// SPDX-License-Identifier: GPL-2.0
/*
 * The schemas of rows.h: each field's name, how it merges, and where the module
 * sends it. These names appear in JSON and in recordings, so they do not change.
 */
#include "model/rows.h"

const char *const tracer_names[] = {
	"offcpu", "offwake", "runqlat", "runqslower", "longrun", "mutex", "threads", "timeline",
	NULL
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

const char *const access_names[] = { "mutex", "read", "write", NULL };

const char *const object_names[] = {
	"none", "kernel lock", "file lock", "futex", "semaphore", "pipe", "socket", "file",
	"file system", "cgroup", NULL
};

static const char *const evidence_names[] = {
	"owner", "open", "last reader", "stack", "guess", "listens", "last taker", NULL
};

static const char *const class_names[] = { "stall", "runq", "sleep", "idle", "any", NULL };
static const char *const limit_names[] = { "cpu", "memory.high", "memory.max", "frozen", NULL };
static const char *const open_names[] = { "held", "awaited", NULL };
const char *const counter_names[] = { "gauge", "total", "loss", NULL };

int name_index(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++) {
		if (streq(names[i], name))
			return i;
	}
	return -1;
}

#define AT(row, member)		offsetof(struct row, member)
#define SIZE(record, member)	sizeof(((struct record *)0)->member)
#define FROM(record, member)	{ AT(record, member), SIZE(record, member) }
#define FLAG(record, flag)	{ AT(record, flags), SIZE(record, flags), flag }

/* The bit fields of a struct sp_party. */
#define KSTACK			{ SP_COMM_LEN, 3 }
#define TAG(record, party)	{ AT(record, party) + SP_COMM_LEN + 3, 1 }

static const struct field party_fields[] = {
	{ "comm", FIELD_STRING, AT(party, comm), FROM(sp_party, comm) },
	{ "tid", FIELD_U32, AT(party, tid), FROM(sp_party, tid) },
	{ "pid", FIELD_U32, AT(party, tgid), FROM(sp_party, tgid) },
	{ "kernel_stack", FIELD_STACK, AT(party, kstack), KSTACK },
	{ "user_stack", FIELD_STACK, AT(party, ustack), FROM(sp_party, ustack) },
	{}
};

static const struct field task_fields[] = {
	{ "", FIELD_STRUCT, AT(task_row, task), .fields = party_fields },
	{ "ongoing", FIELD_BOOL, AT(task_row, ongoing) },
	{}
};

/* A struct sp_wait_sum starts like a struct sp_span_sum. */
static const struct field sum_fields[] = {
	{ "count", FIELD_COUNT, AT(span_sum, count), FROM(sp_span_sum, count) },
	{ "total_ns", FIELD_TOTAL, AT(span_sum, total_ns), FROM(sp_span_sum, total_ns) },
	{ "max_ns", FIELD_MAX, AT(span_sum, max_ns), FROM(sp_span_sum, max_ns) },
	{}
};

static const struct field offcpu_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "state", FIELD_ENUM, AT(offcpu_row, state), TAG(sp_offcpu_row, task),
	  .names = state_names },
	{ "", FIELD_STRUCT, AT(offcpu_row, sum), FROM(sp_offcpu_row, sum), .fields = sum_fields },
	{ "runq_ns", FIELD_TOTAL, AT(offcpu_row, runq_ns), FROM(sp_offcpu_row, sum.runq_ns) },
	{}
};

static const struct field offwake_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "state", FIELD_ENUM, AT(offwake_row, state), TAG(sp_offwake_row, task),
	  .names = state_names },
	{ "waker_kind", FIELD_ENUM, AT(offwake_row, waker_kind), TAG(sp_offwake_row, waker),
	  .names = waker_names },
	{ "waker", FIELD_STRUCT, AT(offwake_row, waker), FROM(sp_offwake_row, waker),
	  .fields = party_fields },
	{ "", FIELD_STRUCT, AT(offwake_row, sum), FROM(sp_offwake_row, sum), .fields = sum_fields },
	{ "runq_ns", FIELD_TOTAL, AT(offwake_row, runq_ns), FROM(sp_offwake_row, sum.runq_ns) },
	{}
};

static const struct field group_fields[] = {
	{ "id", FIELD_U64, AT(runq_group, id) },
	{ "by", FIELD_ENUM, AT(runq_group, by), .names = runq_by_names },
	{ "name", FIELD_STRING, AT(runq_group, name) },
	{ "", FIELD_STRUCT, AT(runq_group, sum), .fields = sum_fields },
	{}
};

static const struct field bucket_fields[] = {
	{ "id", FIELD_U64, AT(runq_bucket, id) },
	{ "by", FIELD_ENUM, AT(runq_bucket, by), .names = runq_by_names },
	{ "bucket", FIELD_U32, AT(runq_bucket, bucket) },
	{ "count", FIELD_COUNT, AT(runq_bucket, count) },
	{}
};

static const struct field occupant_fields[] = {
	{ "comm", FIELD_STRING, AT(occupant, comm), FROM(sp_occupant, comm) },
	{ "tid", FIELD_U32, AT(occupant, tid), FROM(sp_occupant, tid) },
	{ "pid", FIELD_U32, AT(occupant, tgid), FROM(sp_occupant, tgid) },
	{ "ran_ns", FIELD_U64, AT(occupant, ran_ns), FROM(sp_occupant, ran_ns) },
	{}
};

static const struct field wait_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "start_ns", FIELD_U64, AT(event, start_ns), .is_instant = true },
	{ "length_ns", FIELD_U64, AT(event, length_ns), FROM(sp_runq_wait, wait_ns) },
	{ "cpu", FIELD_U32, AT(event, cpu), FROM(sp_runq_wait, cpu) },
	{ "clipped", FIELD_BOOL, AT(event, clipped), FLAG(sp_runq_wait, SP_EVENT_CLIPPED) },
	{ "state", FIELD_ENUM, AT(runq_wait, state), TAG(sp_runq_wait, task),
	  .names = state_names },
	{ "migrated", FIELD_BOOL, AT(runq_wait, migrated), FLAG(sp_runq_wait, SP_EVENT_MIGRATED) },
	{ "idle_ns", FIELD_U64, AT(runq_wait, idle_ns), FROM(sp_runq_wait, idle_ns) },
	{ "prev", FIELD_STRUCT, AT(runq_wait, prev), FROM(sp_runq_wait, prev),
	  .fields = occupant_fields },
	{ "ran", FIELD_LIST, AT(runq_wait, ran), .table = TABLE_OCCUPANTS },
	{}
};

static const struct field sample_fields[] = {
	{ "offset_ns", FIELD_U64, AT(run_sample, offset_ns), FROM(sp_run_sample, offset_ns) },
	{ "gap_ns", FIELD_U64, AT(run_sample, gap_ns), FROM(sp_run_sample, gap_ns) },
	{ "user_mode", FIELD_BOOL, AT(run_sample, user_mode), FLAG(sp_run_sample, SP_SAMPLE_USER) },
	{ "kernel_stack", FIELD_STACK, AT(run_sample, kstack) },
	{ "user_stack", FIELD_STACK, AT(run_sample, ustack), FROM(sp_run_sample, ustack) },
	{}
};

static const struct field run_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "start_ns", FIELD_U64, AT(event, start_ns), FROM(sp_run, start_ns), .is_instant = true },
	{ "length_ns", FIELD_U64, AT(event, length_ns), FROM(sp_run, length_ns) },
	{ "cpu", FIELD_U32, AT(event, cpu), FROM(sp_run, cpu) },
	{ "clipped", FIELD_BOOL, AT(event, clipped), FLAG(sp_run, SP_EVENT_CLIPPED) },
	{ "user_ns", FIELD_U64, AT(run, user_ns), FROM(sp_run, user_ns) },
	{ "kernel_ns", FIELD_U64, AT(run, kernel_ns) },
	{ "starved_ns", FIELD_U64, AT(run, starved_ns), FROM(sp_run, starved_ns) },
	{ "gap_ns", FIELD_U64, AT(run, gap_ns), FROM(sp_run, gap_ns) },
	{ "kthread", FIELD_BOOL, AT(run, kthread), FLAG(sp_run, SP_EVENT_KTHREAD) },
	{ "sampled", FIELD_BOOL, AT(run, sampled) },
	{ "samples_taken", FIELD_U32, AT(run, nr_taken), FROM(sp_run, nr_taken) },
	{ "samples", FIELD_LIST, AT(run, samples), .table = TABLE_RUN_SAMPLES },
	{}
};

static const struct field mutex_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "access", FIELD_ENUM, AT(mutex_row, access), TAG(sp_mutex_row, task),
	  .names = access_names },
	{ "lock", FIELD_STRING, AT(mutex_row, lock), FROM(sp_mutex_row, lock) },
	{ "wait", FIELD_STRUCT, AT(mutex_row, wait), FROM(sp_mutex_row, wait),
	  .fields = sum_fields },
	{ "hold", FIELD_STRUCT, AT(mutex_row, hold), FROM(sp_mutex_row, hold),
	  .fields = sum_fields },
	{ "interrupted", FIELD_COUNT, AT(mutex_row, interrupted), FROM(sp_mutex_row, interrupted) },
	{}
};

#define HOLDER_TIME(name)	{ #name, FIELD_TOTAL, AT(holder_row, name), FROM(sp_holder_row, name) }

static const struct field holder_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "lock", FIELD_STRING, AT(holder_row, lock), FROM(sp_holder_row, lock) },
	{ "count", FIELD_COUNT, AT(holder_row, count), FROM(sp_holder_row, count) },
	HOLDER_TIME(waited_ns),
	HOLDER_TIME(running_ns),
	HOLDER_TIME(runnable_ns),
	HOLDER_TIME(blocked_ns),
	{}
};

static const struct field open_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "lock", FIELD_STRING, AT(open_lock, lock), FROM(sp_mutex_open, lock) },
	{ "kind", FIELD_ENUM, AT(open_lock, kind), FROM(sp_mutex_open, kind), .names = open_names },
	{ "activity", FIELD_ENUM, AT(open_lock, activity), TAG(sp_mutex_open, task),
	  .names = activity_names },
	{ "clipped", FIELD_BOOL, AT(open_lock, clipped), FLAG(sp_mutex_open, SP_EVENT_CLIPPED) },
	{ "length_ns", FIELD_U64, AT(open_lock, length_ns), FROM(sp_mutex_open, length_ns) },
	{ "access", FIELD_ENUM, AT(open_lock, access), FROM(sp_mutex_open, access),
	  .names = access_names },
	{}
};

#define THREAD_SUM(name, member) \
	{ name, FIELD_SUM, AT(thread_row, member), FROM(sp_thread_row, member) }

static const struct field thread_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "kthread", FIELD_BOOL, AT(thread_row, kthread), TAG(sp_thread_row, task) },
	{ "parent_pid", FIELD_U32, AT(thread_row, parent_tgid), FROM(sp_thread_row, parent_tgid) },
	{ "exited", FIELD_BOOL, AT(thread_row, exited), FROM(sp_thread_row, exited) },
	{ "first_ns", FIELD_MIN, AT(thread_row, first_ns), FROM(sp_thread_row, first_ns),
	  .is_instant = true },
	{ "last_ns", FIELD_MAX, AT(thread_row, last_ns), FROM(sp_thread_row, last_ns),
	  .is_instant = true },
	THREAD_SUM("running_ns", running_ns),
	THREAD_SUM("runq_ns", runq_ns),
	THREAD_SUM("preempted_ns", blocked_ns[SP_STATE_PREEMPTED]),
	THREAD_SUM("sleeping_ns", blocked_ns[SP_STATE_SLEEPING]),
	THREAD_SUM("uninterruptible_ns", blocked_ns[SP_STATE_UNINTERRUPTIBLE]),
	THREAD_SUM("idle_ns", blocked_ns[SP_STATE_IDLE]),
	THREAD_SUM("stopped_ns", blocked_ns[SP_STATE_STOPPED]),
	THREAD_SUM("switches", switches),
	{ "read_bytes", FIELD_COUNT, AT(thread_row, read_bytes), FROM(sp_thread_row, read_bytes) },
	{ "written_bytes", FIELD_COUNT, AT(thread_row, written_bytes),
	  FROM(sp_thread_row, written_bytes) },
	{ "inner_tid", FIELD_U32, AT(thread_row, inner_tid), FROM(sp_thread_row, inner_tid) },
	{ "cpu_plus_1", FIELD_U32, AT(thread_row, cpu), FROM(sp_thread_row, cpu) },
	{ "cpus_allowed", FIELD_U32, AT(thread_row, cpus_allowed),
	  FROM(sp_thread_row, cpus_allowed) },
	{ "rank", FIELD_U32, AT(thread_row, rank), FROM(sp_thread_row, rank) },
	{}
};

static const struct field object_fields[] = {
	{ "kind", FIELD_ENUM, AT(object, kind), .names = object_names },
	{ "name", FIELD_STRING, AT(object, name) },
	{ "id", FIELD_STRING, AT(object, id) },
	{ "mount", FIELD_STRING, AT(object, mount) },
	{ "source", FIELD_STRING, AT(object, source) },
	{ "fs_type", FIELD_STRING, AT(object, fs_type) },
	{ "device", FIELD_STRING, AT(object, device) },
	{}
};

static const struct field holder_task_fields[] = {
	{ "comm", FIELD_STRING, AT(party, comm) },
	{ "tid", FIELD_U32, AT(party, tid) },
	{ "pid", FIELD_U32, AT(party, tgid) },
	{}
};

static const struct field awaited_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "object", FIELD_STRUCT, AT(awaited_row, object), .fields = object_fields },
	{ "syscall", FIELD_STRING, AT(awaited_row, syscall) },
	{ "inferred", FIELD_BOOL, AT(awaited_row, inferred) },
	{ "full", FIELD_BOOL, AT(awaited_row, full) },
	{ "serves", FIELD_BOOL, AT(awaited_row, serves) },
	{ "holder", FIELD_STRUCT, AT(awaited_row, holder), .fields = holder_task_fields },
	{ "evidence", FIELD_ENUM, AT(awaited_row, evidence), .names = evidence_names },
	{ "rank", FIELD_U32, AT(awaited_row, rank) },
	{ "count", FIELD_COUNT, AT(awaited_row, count) },
	{ "length_ns", FIELD_MAX, AT(awaited_row, length_ns) },
	{}
};

static const struct field single_wait_fields[] = {
	{ "", FIELD_STRUCT, .fields = task_fields },
	{ "start_ns", FIELD_U64, AT(event, start_ns), FROM(sp_wait_event, start_ns),
	  .is_instant = true },
	{ "length_ns", FIELD_U64, AT(event, length_ns) },
	{ "runq_ns", FIELD_U64, AT(wait_row, runq_ns), FROM(sp_wait_event, runq_ns) },
	{ "cpu", FIELD_U32, AT(event, cpu), FROM(sp_wait_event, cpu) },
	{ "clipped", FIELD_BOOL, AT(event, clipped), FLAG(sp_wait_event, SP_EVENT_CLIPPED) },
	{ "state", FIELD_ENUM, AT(wait_row, state), TAG(sp_wait_event, task),
	  .names = state_names },
	{ "class", FIELD_ENUM, AT(wait_row, class), FROM(sp_wait_event, class),
	  .names = class_names },
	{ "kthread", FIELD_BOOL, AT(wait_row, kthread), FLAG(sp_wait_event, SP_EVENT_KTHREAD) },
	{ "waker_kind", FIELD_ENUM, AT(wait_row, waker_kind), TAG(sp_wait_event, waker),
	  .names = waker_names },
	{ "waker", FIELD_STRUCT, AT(wait_row, waker), FROM(sp_wait_event, waker),
	  .fields = party_fields },
	{ "object", FIELD_STRUCT, AT(wait_row, object), .fields = object_fields },
	{ "object_inferred", FIELD_BOOL, AT(wait_row, inferred) },
	{ "switches", FIELD_U32, AT(wait_row, switches), FROM(sp_wait_event, switches) },
	{ "waker_switches", FIELD_U32, AT(wait_row, waker_switches),
	  FROM(sp_wait_event, waker_switches) },
	{}
};

static const struct field gap_fields[] = {
	{ "start_ns", FIELD_U64, AT(gap_row, start_ns), FROM(sp_gap, start_ns),
	  .is_instant = true },
	{ "end_ns", FIELD_U64, AT(gap_row, end_ns), FROM(sp_gap, end_ns), .is_instant = true },
	{ "shortest_ns", FIELD_U64, AT(gap_row, shortest_ns), FROM(sp_gap, shortest_ns) },
	{ "class", FIELD_ENUM, AT(gap_row, class), FROM(sp_gap, class), .names = class_names },
	{}
};

static const struct field device_fields[] = {
	{ "name", FIELD_STRING, AT(device_row, name) },
	{ "label", FIELD_STRING, AT(device_row, label) },
	{ "suspended", FIELD_BOOL, AT(device_row, suspended) },
	{ "in_flight", FIELD_U32, AT(device_row, in_flight) },
	{ "requests", FIELD_COUNT, AT(device_row, requests) },
	{ "bytes", FIELD_COUNT, AT(device_row, bytes) },
	{ "request_ns", FIELD_COUNT, AT(device_row, request_ns) },
	{ "busy_ns", FIELD_COUNT, AT(device_row, busy_ns) },
	{}
};

static const struct field cpu_fields[] = {
	{ "cpu", FIELD_U32, AT(cpu_row, cpu) },
	{ "softirq", FIELD_STRING, AT(cpu_row, softirq) },
	{ "all_ns", FIELD_COUNT, AT(cpu_row, all_ns) },
	{ "idle_ns", FIELD_COUNT, AT(cpu_row, idle_ns) },
	{ "irq_ns", FIELD_COUNT, AT(cpu_row, irq_ns) },
	{ "softirq_ns", FIELD_COUNT, AT(cpu_row, softirq_ns) },
	{ "steal_ns", FIELD_COUNT, AT(cpu_row, steal_ns) },
	{}
};

static const struct field counter_fields[] = {
	{ "name", FIELD_STRING, AT(counter, name) },
	{ "kind", FIELD_ENUM, AT(counter, kind), .names = counter_names },
	{ "warning", FIELD_STRING, AT(counter, warning) },
	{ "value", FIELD_TOTAL, AT(counter, value) },
	{}
};

static const struct field throttle_fields[] = {
	{ "tid", FIELD_U32, AT(throttle, tid) },
	{ "cgroup", FIELD_STRING, AT(throttle, cgroup) },
	{ "kind", FIELD_ENUM, AT(throttle, kind), .names = limit_names },
	{ "limit", FIELD_STRING, AT(throttle, limit) },
	{ "throttled_ns", FIELD_SUM, AT(throttle, throttled_ns) },
	{ "refaults", FIELD_COUNT, AT(throttle, refaults) },
	{ "periods_ns", FIELD_SUM, AT(throttle, periods_ns) },
	{ "quota_ns", FIELD_SUM, AT(throttle, quota_ns) },
	{}
};

static const struct field setting_fields[] = {
	{ "name", FIELD_STRING, AT(setting_row, name) },
	{ "value", FIELD_STRING, AT(setting_row, value) },
	{}
};

static const struct field clock_fields[] = {
	{ "end_ns", FIELD_U64, AT(clock_row, end_ns), .is_instant = true },
	{ "realtime_ns", FIELD_U64, AT(clock_row, realtime_ns) },
	{}
};

/* Rows that are only appended, and rows whose key ends with the u32 @last. */
#define ROWS(row)		.size = sizeof(struct row)
#define KEYED_ROWS(row, last)	ROWS(row), .key_size = AT(row, last) + sizeof(u32)
#define OF(tracer)		.tracers = BIT(SP_TRACER_##tracer)
#define RECORD(type, layout)	.record = SP_REC_##type, .record_size = sizeof(struct layout)

const struct schema schemas[NR_TABLES] = {
	[TABLE_OFFCPU] = { "offcpu", offcpu_fields, KEYED_ROWS(offcpu_row, state),
			   OF(OFFCPU), RECORD(OFFCPU, sp_offcpu_row) },
	[TABLE_OFFWAKE] = { "offwake", offwake_fields, KEYED_ROWS(offwake_row, waker.ustack),
			    OF(OFFWAKE), RECORD(OFFWAKE, sp_offwake_row) },
	[TABLE_RUNQ_WAITS] = { "runq_waits", wait_fields, ROWS(runq_wait),
			       OF(RUNQSLOWER), RECORD(RUNQ_WAIT, sp_runq_wait) },
	[TABLE_RUNS] = { "runs", run_fields, ROWS(run), OF(LONGRUN), RECORD(RUN, sp_run) },
	[TABLE_MUTEX] = { "mutex", mutex_fields, KEYED_ROWS(mutex_row, lock),
			  OF(MUTEX), RECORD(MUTEX, sp_mutex_row) },
	[TABLE_HOLDERS] = { "holders", holder_fields, KEYED_ROWS(holder_row, lock),
			    OF(MUTEX), RECORD(MUTEX_HOLDER, sp_holder_row) },
	[TABLE_OPEN_LOCKS] = { "open_locks", open_fields, ROWS(open_lock),
			       OF(MUTEX), RECORD(MUTEX_OPEN, sp_mutex_open) },
	[TABLE_THREADS] = { "threads", thread_fields, KEYED_ROWS(thread_row, ongoing),
			    OF(THREADS), RECORD(THREAD, sp_thread_row) },
	[TABLE_AWAITED] = { "awaited", awaited_fields, KEYED_ROWS(awaited_row, rank), OF(THREADS) },
	[TABLE_WAITS] = { "waits", single_wait_fields, ROWS(wait_row),
			  OF(TIMELINE), RECORD(WAIT, sp_wait_event) },
	[TABLE_RUNQ_GROUPS] = { "runq_groups", group_fields, KEYED_ROWS(runq_group, by),
				OF(RUNQLAT) },
	[TABLE_RUNQ_BUCKETS] = { "runq_buckets", bucket_fields, KEYED_ROWS(runq_bucket, bucket),
				 OF(RUNQLAT) },
	[TABLE_OCCUPANTS] = { "occupants", occupant_fields, ROWS(occupant), OF(RUNQSLOWER) },
	[TABLE_RUN_SAMPLES] = { "run_samples", sample_fields, ROWS(run_sample), OF(LONGRUN) },
	[TABLE_COUNTERS] = { "counters", counter_fields, KEYED_ROWS(counter, name) },
	[TABLE_THROTTLES] = { "throttles", throttle_fields, KEYED_ROWS(throttle, kind),
			      OF(THREADS) },
	[TABLE_DEVICES] = { "devices", device_fields, KEYED_ROWS(device_row, name), OF(THREADS) },
	[TABLE_CPUS] = { "cpus", cpu_fields, KEYED_ROWS(cpu_row, cpu), OF(THREADS) },
	[TABLE_SETTINGS] = { "settings", setting_fields, KEYED_ROWS(setting_row, name) },
	[TABLE_CLOCKS] = { "clocks", clock_fields, ROWS(clock_row) },
	[TABLE_GAPS] = { "gaps", gap_fields, ROWS(gap_row), OF(TIMELINE) },
};
