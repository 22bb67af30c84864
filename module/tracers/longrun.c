// SPDX-License-Identifier: GPL-2.0
/* Tasks that keep a CPU for long, with backtraces from all through the run. */
#include <linux/kernel_stat.h>
#include <linux/sizes.h>

#include "../core/copier.h"
#include "../core/names.h"
#include "../core/sched.h"
#include "../core/values.h"
#include "../lib/ring.h"
#include "../stacks/unwind.h"
#include "samples.h"
#include "ticker.h"

#define MAX_SAMPLE_DEPTH	64
#define MAX_PERIOD_NS		(10 * NSEC_PER_MSEC)
/* A tick that is a whole period and this much late shows a gap. */
#define GAP_SLACK_NS		NSEC_PER_MSEC
/* Nearly every run ends because another task has waited for a tick or two. */
#define MIN_STARVED_TICKS	3

struct sp_longrun_settings {
	u64 us;
	u64 samples;
	u64 interval_us;
	u64 percpu;
	u64 timer;
};

static const struct sp_setting longrun_settings[] = {
	SP_TRACER_SETTING(SP_TRACER_LONGRUN, longrun, us, length,
			  .initial = 100000, .min = 100, .max = SP_DAY_US),
	SP_TRACER_SETTING(SP_TRACER_LONGRUN, longrun, samples, number,
			  .initial = 64, .max = SP_MAX_RUN_SAMPLES),
	SP_TRACER_SETTING(SP_TRACER_LONGRUN, longrun, interval_us, length,
			  .initial = 10000, .min = 100, .max = SP_DAY_US),
	SP_TRACER_SETTING(SP_TRACER_LONGRUN, longrun, percpu, flag),
	SP_TRACER_SETTING(SP_TRACER_LONGRUN, longrun, timer, flag),
	{ }
};

SP_PARAM(longrun_us, "The shortest run that is an event");
SP_PARAM(longrun_samples, "Backtraces kept of a run");
SP_PARAM(longrun_interval_us, "Time between backtraces");
SP_PARAM(longrun_percpu, "Only runs of tasks that are bound to one CPU");
SP_PARAM(longrun_timer, "Sample by timer even where the tick would do");

static const struct sp_longrun_settings *sp_longrun_settings(const struct sp_instance *inst)
{
	return (const void *)&inst->settings->of_tracer[SP_TRACER_LONGRUN];
}

struct longrun_local {
	/* All that a switch needs, unless it ends a long run. */
	u64 start_ns;
	u64 threshold_ns;
	u64 stime;		/* the task's, at the switch or the last tick */
	u64 steal;		/* the CPU's, then */
	const u64 *steal_counter;
	bool begun;		/* what follows is about the present run */
	bool by_timer;

	bool has_ticked;	/* a kprobe can be there, and switched off */
	bool selected;
	bool in_user;		/* at the last tick */
	bool starving;
	u32 starved_ticks;
	u64 last_tick_ns;
	u64 charged_ns;		/* from then to the last look at the task */
	u64 stolen_ns;		/* likewise, by the hypervisor */
	u64 next_sample_ns;
	struct sp_run run;
	struct sp_samples samples;

	u64 truncated_samples;
	u64 period_ns;		/* between ticks; 0 if they can stop */
	struct sp_ticker ticker;
	struct sp_ring ring;
};

static struct longrun_local *sp_longrun_own_data(const struct sp_local *local)
{
	return local->data[SP_TRACER_LONGRUN];
}

static u64 sp_longrun_interval_ns(const struct sp_instance *inst)
{
	return sp_longrun_settings(inst)->interval_us * NSEC_PER_USEC;
}

static u32 sp_longrun_sample_depth(const struct sp_instance *inst)
{
	return min_t(u32, inst->settings->stack_depth, MAX_SAMPLE_DEPTH);
}

static u32 sp_longrun_samples_bytes(const struct sp_instance *inst)
{
	return sp_samples_bytes(sp_longrun_settings(inst)->samples, sp_longrun_sample_depth(inst));
}

static u32 sp_longrun_max_run_record(const struct sp_instance *inst)
{
	return sizeof(struct sp_rec) + sizeof(struct sp_run) + sp_longrun_samples_bytes(inst);
}

static u32 sp_longrun_run_ring_bytes(const struct sp_instance *inst)
{
	return max_t(u32, inst->settings->events_kb * SZ_1K,
		     sp_ring_min_size(sp_longrun_max_run_record(inst)));
}

static unsigned int sp_longrun_wants(const struct sp_instance *inst)
{
	if (sp_longrun_settings(inst)->timer || sp_longrun_interval_ns(inst) < TICK_NSEC)
		return 0;
	return BIT(SP_HOOK_TICK);
}

static size_t sp_longrun_local_bytes(const struct sp_instance *inst)
{
	return sizeof(struct longrun_local) + sp_longrun_samples_bytes(inst) + sp_longrun_run_ring_bytes(inst);
}

static u64 sp_longrun_window_start(const struct sp_local *local)
{
	return sp_clip(local->inst, sp_longrun_own_data(local)->start_ns);
}

static bool sp_longrun_selects(const struct sp_local *local, struct task_struct *p)
{
	struct sp_instance *inst = local->inst;
	const struct sp_task *task = sp_task_find(&inst->tasks, p);

	if (!local->selected || sp_is_idle(p) ||
	    (sp_longrun_settings(inst)->percpu && p->nr_cpus_allowed != 1))
		return false;
	return (task ? task->flags & SP_TASK_CHOSEN : sp_filter_chooses(inst, p)) &&
	       sp_filter_matches(inst, p);
}

/*
 * The kernel skips our probe if the tick comes inside any kprobe's handler, but
 * it charges the task kernel time for it. For ticks held off, it charges one.
 */
static u64 sp_longrun_charged_ns(const struct sp_local *local, const struct task_struct *p)
{
	const struct longrun_local *own = sp_longrun_own_data(local);

	if (own->by_timer || !own->period_ns || !SP_CPUTIME_BY_TICK)
		return 0;
	return sp_cputime_ns(sp_task_stime(p) - own->stime);
}

/* Count the kernel time of @p, which has the CPU, and the stolen time from now on. */
static __always_inline void sp_restart_charges(const struct sp_local *local,
					       const struct task_struct *p)
{
	struct longrun_local *own = sp_longrun_own_data(local);

	own->stime = sp_task_stime(p);
	own->steal = READ_ONCE(*own->steal_counter);
}

/* Bring what is known of the run's task, @p, up to date. */
static void sp_longrun_update_run(struct sp_local *local, struct task_struct *p)
{
	struct longrun_local *own = sp_longrun_own_data(local);
	struct sp_run *run = &own->run;

	if (!own->begun) {
		own->begun = true;
		own->in_user = false;
		own->starving = false;
		own->starved_ticks = 0;
		own->last_tick_ns = sp_longrun_window_start(local);
		own->next_sample_ns = own->last_tick_ns + sp_longrun_interval_ns(local->inst);
		memset(run, 0, sizeof(*run));
		run->flags = SP_EVENT_UNSAMPLED;
		sp_samples_reset(&own->samples);
	}

	own->selected = sp_longrun_selects(local, p);
	own->charged_ns = sp_longrun_charged_ns(local, p);
	own->stolen_ns = sp_cputime_ns(READ_ONCE(*own->steal_counter) - own->steal);
	sp_task_name(run->task.comm, p);
	/* A task that is exiting can have lost its ids already. */
	if (pid_alive(p) || !run->task.tid)
		sp_task_ids(local->inst, p, &run->task.tid, &run->task.tgid);
	if (p->flags & PF_KTHREAD)
		run->flags |= SP_EVENT_KTHREAD;
}

/*
 * Add to @run the time since the last tick, of which @missed_ns went to ticks
 * that came unseen, in kernel mode. Returns the gap in the rest, if any.
 */
static u64 sp_longrun_account(const struct longrun_local *own, struct sp_run *run, u64 now,
			      u64 missed_ns)
{
	u64 ns = sp_elapsed(own->last_tick_ns, now), gap = 0;
	u64 rest = sp_elapsed(missed_ns, ns);
	/* Old kernels charge no task for a tick in which they account stolen time. */
	u64 unexplained = sp_elapsed(own->stolen_ns, rest);

	if (own->has_ticked && own->period_ns &&
	    unexplained > 2 * own->period_ns + GAP_SLACK_NS)
		gap = unexplained - own->period_ns;
	run->gap_ns += gap;
	run->user_ns += own->in_user ? rest : 0;
	run->starved_ns += own->starving ? ns : 0;
	return gap;
}

static void sp_longrun_take_sample(struct sp_local *local, struct pt_regs *regs, u64 gap)
{
	struct longrun_local *own = sp_longrun_own_data(local);
	struct sp_party party = own->run.task;
	struct sp_run_sample *sample;
	struct sp_trace trace;

	sample = sp_samples_add(&own->samples, gap);
	sample->offset_ns = sp_elapsed(sp_longrun_window_start(local), own->last_tick_ns);
	if (user_mode(regs)) {
		sample->flags = SP_SAMPLE_USER;
	} else if (local->inst->settings->kernel_stacks) {
		sp_unwind_regs(&local->cpu->unwinder, regs, &trace);
		sample->nr = min_t(u32, trace.nr, own->samples.depth);
		if (sample->nr < trace.nr) {
			sample->flags = SP_SAMPLE_TRUNCATED;
			own->truncated_samples++;
		}
		memcpy(sample->frames, trace.frames, sample->nr * sizeof(u64));
	}
	sp_copy_current(local, &party);
	sample->ustack = party.ustack;
}

static void sp_longrun_sample(struct sp_local *local, struct pt_regs *regs)
{
	struct longrun_local *own = sp_longrun_own_data(local);
	u64 now = sp_probe_now(local->cpu), interval = sp_longrun_interval_ns(local->inst);
	u64 gap, missed_ns;

	sp_longrun_update_run(local, current);
	own->run.flags &= ~SP_EVENT_UNSAMPLED;
	own->has_ticked = true;
	own->in_user = user_mode(regs);
	own->starving = !single_task_running();
	missed_ns = sp_elapsed(own->in_user ? 0 : TICK_NSEC, own->charged_ns);
	if (own->starving)
		own->starved_ticks += 1 + missed_ns / TICK_NSEC;
	gap = sp_longrun_account(own, &own->run, now, missed_ns);
	own->last_tick_ns = now;
	own->charged_ns = 0;
	own->stolen_ns = 0;
	sp_restart_charges(local, current);

	/* The first tick after a gap finds the code that caused it. */
	if (!own->selected || !own->samples.room ||
	    (!gap && now + own->period_ns / 2 < own->next_sample_ns))
		return;
	own->next_sample_ns = max(own->next_sample_ns + interval,
				  now + interval / 2);
	sp_longrun_take_sample(local, regs, gap);
}

static void sp_longrun_tick(struct sp_local *local, struct pt_regs *regs)
{
	if (!sp_longrun_own_data(local)->by_timer)
		sp_longrun_sample(local, regs);
}

/*
 * Write the run as if it ended at @now. Returns the bytes. Once the instance
 * has stopped, the run's task can be gone.
 */
static u32 sp_longrun_describe_run(const struct sp_local *local, struct sp_run *run, u64 now)
{
	const struct longrun_local *own = sp_longrun_own_data(local);

	*run = own->run;
	sp_longrun_account(own, run, now, own->charged_ns);
	if (own->starved_ticks < MIN_STARVED_TICKS && !run->gap_ns)
		run->starved_ns = 0;
	run->start_ns = sp_longrun_window_start(local);
	run->length_ns = sp_elapsed(run->start_ns, now);
	run->cpu = local->id;
	if (run->start_ns != own->start_ns)
		run->flags |= SP_EVENT_CLIPPED;
	run->nr_taken = own->samples.nr_taken;
	run->nr_kept = own->samples.nr_kept;
	return sizeof(*run) + sp_samples_pack(&own->samples, run + 1);
}

static bool sp_longrun_is_long(const struct sp_local *local, u64 now)
{
	return sp_started(local->inst) &&
	       sp_elapsed(sp_longrun_window_start(local),
			  now) >= sp_longrun_own_data(local)->threshold_ns;
}

static noinline void sp_longrun_end_run(struct sp_local *local, struct task_struct *p,
					u64 now)
{
	struct longrun_local *own = sp_longrun_own_data(local);
	struct sp_run *run;

	if (sp_is_idle(p) || !sp_longrun_is_long(local, now))
		return;
	sp_longrun_update_run(local, p);
	if (!own->selected)
		return;

	/* With interrupts off, the tick would have come by now, only late. */
	if (own->run.flags & SP_EVENT_UNSAMPLED)
		own->has_ticked = false;

	run = sp_ring_reserve(&own->ring,
			      sizeof(*run) + sp_samples_bytes(own->samples.nr_kept,
							      own->samples.depth));
	if (run)
		sp_ring_commit(&own->ring, SP_REC_RUN, sp_longrun_describe_run(local, run, now));
	if (local->inst->settings->private)
		sp_instance_kick(local->inst);
}

static __always_inline void sp_longrun_switched(struct sp_local *local, struct task_struct *prev,
			     struct task_struct *next)
{
	struct longrun_local *own = sp_longrun_own_data(local);
	u64 now = sp_probe_now(local->cpu);

	if (unlikely(now - own->start_ns >= own->threshold_ns))
		sp_longrun_end_run(local, prev, now);
	own->start_ns = now;
	sp_restart_charges(local, next);
	own->begun = false;
	if (unlikely(own->by_timer) && !sp_is_idle(next))
		sp_ticker_arm(&own->ticker);
}

static void sp_longrun_local_init(struct sp_local *local)
{
	struct longrun_local *own = sp_longrun_own_data(local);
	const struct sp_instance *inst = local->inst;
	const struct sp_settings *settings = inst->settings;
	u64 period = min_t(u64, sp_longrun_interval_ns(inst), MAX_PERIOD_NS);

	own->steal_counter = &kcpustat_cpu(local->id).cpustat[CPUTIME_STEAL];
	own->threshold_ns = sp_longrun_settings(inst)->us * NSEC_PER_USEC;
	sp_samples_init(&own->samples, own + 1, sp_longrun_settings(inst)->samples,
			sp_longrun_sample_depth(inst));
	sp_ring_init(&own->ring, (void *)(own + 1) + sp_longrun_samples_bytes(inst),
		     sp_longrun_run_ring_bytes(inst), sp_longrun_max_run_record(inst),
		     !settings->private);
	sp_ticker_init(&own->ticker, local, sp_longrun_sample, period);

	/* What is always on must not take from a CPU the quiet it is set up for. */
	if (sp_cpu_is_nohz_full(local->id)) {
		own->by_timer = settings->private;
	} else {
		own->by_timer = !(inst->hooks & BIT(SP_HOOK_TICK));
		own->period_ns = TICK_NSEC;
	}
	own->by_timer &= local->selected;
	if (own->by_timer)
		own->period_ns = max_t(u64, period, hrtimer_resolution);
}

static void sp_longrun_local_start(struct sp_local *local)
{
	sp_longrun_switched(local, current, current);
}

static void sp_longrun_local_open(struct sp_local *local)
{
	if (local->curr)
		sp_restart_charges(local, local->curr);
}

/* The CPU's task cannot leave it while its lock is held and the instance gets events. */
static void sp_longrun_local_last(struct sp_local *local)
{
	if (local->curr && sp_started(local->inst))
		sp_longrun_update_run(local, local->curr);
}

static void sp_longrun_local_stop(struct sp_local *local)
{
	sp_ticker_stop(&sp_longrun_own_data(local)->ticker);
}

static void sp_longrun_add_running(struct sp_snapshot *snap, struct sp_local *local)
{
	struct longrun_local *own = sp_longrun_own_data(local);
	struct sp_run *run = sp_snapshot_reserve(snap, own->ring.max_record);
	unsigned long flags;
	u64 now;

	if (!run)
		return;
	flags = sp_cpu_lock(local->id);
	now = READ_ONCE(snap->inst->end_ns) ?: local_clock();
	if (sp_hook_enabled(local, SP_HOOK_SCHED))
		sp_longrun_local_last(local);
	if (local->curr && own->begun && own->selected && sp_longrun_is_long(local, now))
		sp_snapshot_commit(snap, SP_REC_RUN, SP_REC_ONGOING,
				   sp_longrun_describe_run(local, run, now));
	sp_cpu_unlock(local->id, flags);
}

static void sp_longrun_collect(struct sp_snapshot *snap)
{
	struct sp_local *local;
	u64 dropped = 0, timers = 0;

	sp_for_each_local(local, snap->inst) {
		dropped += sp_snapshot_ring(snap, local, &sp_longrun_own_data(local)->ring, NULL);
		if (snap->flags & SP_SNAP_ONGOING)
			sp_longrun_add_running(snap, local);
		timers += sp_longrun_own_data(local)->by_timer;
	}
	sp_snapshot_overrun(snap, "longrun", dropped);
	sp_snapshot_loss(snap, "longrun", "truncated_stacks",
			 sp_local_sum(snap->inst, SP_TRACER_LONGRUN,
				      offsetof(struct longrun_local, truncated_samples)),
			 sp_longrun_sample_depth(snap->inst) < MAX_SAMPLE_DEPTH ? "stack_depth" : "");
	sp_snapshot_gauge(snap, "longrun", "timer_cpus", timers);
}

static void sp_longrun_consume(struct sp_local *local)
{
	sp_ring_consume(&sp_longrun_own_data(local)->ring);
}

static void sp_longrun_forget_frames(struct sp_run_sample *sample, sp_gone_fn *gone,
				     const void *arg)
{
	u32 i;

	for (i = 0; i < sample->nr; i++) {
		if (gone(sample->frames[i], arg))
			sample->frames[i] = SP_FRAME_UNLOADED;
	}
}

static void sp_longrun_forget(struct sp_local *local, sp_gone_fn *gone,
			      const void *arg)
{
	struct longrun_local *own = sp_longrun_own_data(local);
	struct sp_run_sample *sample;
	const struct sp_run *run;
	const struct sp_rec *rec;
	unsigned long flags;
	u64 pos = 0, end;
	u32 i;

	flags = sp_cpu_lock(local->id);
	for (i = 0; i < own->samples.nr_kept; i++)
		sp_longrun_forget_frames(sp_samples_at(&own->samples, i), gone, arg);
	end = own->ring.head;
	sp_cpu_unlock(local->id, flags);

	while (pos < end) {
		flags = sp_cpu_lock(local->id);
		rec = sp_ring_next(&own->ring, &pos);
		if (rec) {
			run = sp_payload(rec);
			sample = sp_run_first(run);
			for (i = 0; i < run->nr_kept; i++, sample = sp_run_next(sample))
				sp_longrun_forget_frames(sample, gone, arg);
		}
		sp_cpu_unlock(local->id, flags);
		cond_resched();
	}
}

static void sp_longrun_name_frames(struct sp_namer *namer, size_t at, size_t end)
{
	u32 nr;

	for (at += sizeof(struct sp_run); at < end;) {
		nr = ((const struct sp_run_sample *)sp_namer_data(namer, at))->nr;
		for (at += sizeof(struct sp_run_sample); nr--; at += sizeof(u64))
			sp_names_add_frame(namer, at);
	}
}

static const struct sp_record_type run_record = {
	.id = SP_REC_RUN,
	.name_frames = sp_longrun_name_frames,
};

static const struct sp_tracer sp_tracer_longrun = {
	.id = SP_TRACER_LONGRUN,
	.options = {
		.name = "longrun",
		.settings = longrun_settings,
		.by_default = true,
	},
	.event = &run_record,
	.wants = sp_longrun_wants,
	.local_bytes = sp_longrun_local_bytes,
	.local_init = sp_longrun_local_init,
	.local_start = sp_longrun_local_start,
	.local_open = sp_longrun_local_open,
	.local_last = sp_longrun_local_last,
	.local_stop = sp_longrun_local_stop,
	.collect = sp_longrun_collect,
	.consume = sp_longrun_consume,
	.forget = sp_longrun_forget,
};

static const struct sp_tracer_probes sp_longrun_probes = {
	.switched = sp_longrun_switched,
	.tick = sp_longrun_tick,
};
