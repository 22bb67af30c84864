// SPDX-License-Identifier: GPL-2.0
#include "../lib/clock.h"
#include "../lib/work.h"
#include "canary.h"
#include "kprobe_set.h"
#include "own_locks.h"

#define WATCH_PERIOD	(HZ / 4)
#define TEST_TRIES	3

static int sp_kprobes_canary_hit(struct kprobe *kp, struct pt_regs *regs)
{
	WRITE_ONCE(container_of(kp, struct sp_kprobe_watch, kp)->hit, true);
	return 0;
}

bool sp_kprobe_watch_try(struct sp_kprobe_watch *watch, u64 *outage_ns)
{
	bool fires;
	u64 now;

	spin_lock(&watch->lock);
	WRITE_ONCE(watch->hit, false);
	sp_canary();
	fires = READ_ONCE(watch->hit);

	now = local_clock();
	if (!fires || watch->failed)
		watch->outage_ns += sp_elapsed(watch->tried_ns, now);
	watch->failed = !fires;
	watch->tried_ns = now;
	*outage_ns = watch->outage_ns;
	spin_unlock(&watch->lock);
	return fires;
}

static void sp_kprobes_watch_work(struct work_struct *work)
{
	struct sp_kprobe_watch *watch = container_of(work, struct sp_kprobe_watch, work.work);
	u64 outage_ns;

	sp_kprobe_watch_try(watch, &outage_ns);
	sp_work_queue(&watch->work, WATCH_PERIOD);
}

int sp_kprobe_watch_start(struct sp_kprobe_watch *watch)
{
	u64 outage_ns;
	int err;

	memset(watch, 0, sizeof(*watch));
	spin_lock_init(&watch->lock);
	INIT_DELAYED_WORK(&watch->work, sp_kprobes_watch_work);
	watch->kp.addr = (kprobe_opcode_t *)sp_canary;
	watch->kp.pre_handler = sp_kprobes_canary_hit;
	watch->tried_ns = local_clock();

	err = register_kprobe(&watch->kp);
	if (err)
		return err;
	if (!sp_kprobe_watch_try(watch, &outage_ns)) {
		unregister_kprobe(&watch->kp);
		return -SP_KPROBES_OFF;
	}
	sp_work_queue(&watch->work, WATCH_PERIOD);
	return 0;
}

void sp_kprobe_watch_stop(struct sp_kprobe_watch *watch)
{
	cancel_delayed_work_sync(&watch->work);
}

static void sp_kprobes_run_mutex_functions(void)
{
	struct mutex *lock = &sp_locks.test;

	mutex_lock(lock);
	mutex_unlock(lock);
	if (!mutex_lock_interruptible(lock))
		mutex_unlock(lock);
	if (!mutex_lock_killable(lock))
		mutex_unlock(lock);
	if (mutex_trylock(lock))
		mutex_unlock(lock);
}

/* Only a tick expires this timer, which then wakes us. */
static void sp_kprobes_run_tick_and_wakeup(void)
{
	schedule_timeout_uninterruptible(1);
}

static const struct kprobe_test {
	const char *symbol;
	void (*run)(void);
} kprobe_tests[] = {
	{ "mutex_unlock", sp_kprobes_run_mutex_functions },
	{ "mutex_lock", sp_kprobes_run_mutex_functions },
	{ "mutex_lock_nested", sp_kprobes_run_mutex_functions },
	{ "mutex_lock_interruptible", sp_kprobes_run_mutex_functions },
	{ "mutex_lock_interruptible_nested", sp_kprobes_run_mutex_functions },
	{ "mutex_lock_killable", sp_kprobes_run_mutex_functions },
	{ "mutex_lock_killable_nested", sp_kprobes_run_mutex_functions },
	{ "mutex_trylock", sp_kprobes_run_mutex_functions },
	{ "try_to_wake_up", sp_kprobes_run_tick_and_wakeup },
	{ "sched_tick", sp_kprobes_run_tick_and_wakeup },
	{ "scheduler_tick", sp_kprobes_run_tick_and_wakeup },
};

static int sp_kprobes_target_hit(struct kprobe *kp, struct pt_regs *regs)
{
	WRITE_ONCE(container_of(kp, struct sp_kprobe, rp.kp)->hit, true);
	return 0;
}

/* The handler is swapped, so that the real one pays nothing for the test. */
static bool sp_kprobes_probe_fires(struct sp_kprobe *probe, const struct kprobe_test *test)
{
	struct kprobe *kp = &probe->rp.kp;
	kprobe_pre_handler_t handler = kp->pre_handler;
	unsigned int tries = TEST_TRIES;

	WRITE_ONCE(kp->pre_handler, sp_kprobes_target_hit);
	while (tries-- && !READ_ONCE(probe->hit))
		test->run();
	WRITE_ONCE(kp->pre_handler, handler);
	return READ_ONCE(probe->hit) || READ_ONCE(kp->nmissed);
}

int sp_kprobes_test(struct sp_kprobe *probes, unsigned int nr)
{
	const struct kprobe_test *test;
	struct sp_kprobe *probe;

	for (probe = probes; probe < probes + nr; probe++) {
		for (test = kprobe_tests; test < kprobe_tests + ARRAY_SIZE(kprobe_tests); test++) {
			if (!strcmp(test->symbol, probe->rp.kp.symbol_name) &&
			    !sp_kprobes_probe_fires(probe, test))
				return -SP_KPROBE_TAKEN;
		}
	}
	return 0;
}
