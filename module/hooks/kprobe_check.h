/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Self-tests of kprobes. The kernel accepts a kprobe, and never calls it, while
 * kprobes/enabled or kernel.ftrace_enabled is 0. Old kernels do the same for a
 * kprobe on a live-patched function. None of that state is exported.
 */
#ifndef SP_KPROBE_CHECK_H
#define SP_KPROBE_CHECK_H

#include <linux/kprobes.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#define SP_KPROBES_OFF		ENODATA
#define SP_KPROBE_TAKEN		EBUSY	/* as newer kernels say it themselves */
#define SP_KPROBES_FORBIDDEN	EPERM	/* from vendors' forerunners of lockdown */

#define SP_KPROBES_OFF_TEXT \
	"kprobes are switched off, by /sys/kernel/debug/kprobes/enabled or kernel.ftrace_enabled"
#define SP_KPROBE_TAKEN_TEXT \
	"a live patch or another probe is in the way of a kprobe that it needs"
#define SP_KPROBES_FORBIDDEN_TEXT \
	"the kernel's lockdown forbids kprobes"

struct sp_kprobe;

/* Tries a kprobe on sp_canary() a few times a second, and whenever it is asked. */
struct sp_kprobe_watch {
	struct kprobe kp;
	struct delayed_work work;
	spinlock_t lock;	/* the rest */
	bool hit;
	bool failed;		/* at the last try */
	u64 tried_ns;
	u64 outage_ns;
};

/* Fails with -SP_KPROBES_OFF, and then leaves nothing behind. */
int sp_kprobe_watch_start(struct sp_kprobe_watch *watch);

/* The caller then unregisters @watch->kp, in one batch with its own kprobes. */
void sp_kprobe_watch_stop(struct sp_kprobe_watch *watch);

/**
 * sp_kprobe_watch_try() - find out whether kprobes fire now
 * @watch: one that has been started
 * @outage_ns: set to the most time for which they were found not to, in all
 *
 * Context: Process.
 * Return: whether they do.
 */
bool sp_kprobe_watch_try(struct sp_kprobe_watch *watch, u64 *outage_ns);

/**
 * sp_kprobes_test() - run the probed functions, and see whether each probe fires
 * @probes: just registered; their handlers miss all events meanwhile
 * @nr: how many
 *
 * Functions that cannot be made to run at will, such as a mutex's slow path, pass.
 *
 * Context: May sleep for a few ticks.
 * Return: 0, or -SP_KPROBE_TAKEN.
 */
int sp_kprobes_test(struct sp_kprobe *probes, unsigned int nr);

#endif /* SP_KPROBE_CHECK_H */
