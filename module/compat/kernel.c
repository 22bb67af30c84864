// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>
#include <linux/tick.h>

#ifndef EXPORTED_DOWN_READ_KILLABLE
int down_read_killable(struct rw_semaphore *sem)
{
	while (!down_read_trylock(sem)) {
		if (fatal_signal_pending(current))
			return -EINTR;
		schedule_timeout_killable(1);
	}
	return 0;
}
#endif

#if !defined(CONFIG_NO_HZ_FULL) || defined(EXPORTED_TICK_NOHZ_FULL_MASK)

bool sp_cpu_is_nohz_full(unsigned int cpu)
{
	return tick_nohz_full_cpu(cpu);
}

#elif defined(EXPORTED_HOUSEKEEPING_TEST_CPU)
#include <linux/sched/isolation.h>

bool sp_cpu_is_nohz_full(unsigned int cpu)
{
	return !housekeeping_cpu(cpu, HK_FLAG_TICK);
}

#else
#define LOOK_UP_NOHZ_FULL

static const struct cpumask *nohz_full_cpus;

bool sp_cpu_is_nohz_full(unsigned int cpu)
{
	return nohz_full_cpus && cpumask_test_cpu(cpu, nohz_full_cpus);
}

#endif

unsigned long sp_graph_trampoline;

/*
 * Kernels that export no way to these variables still export the look-up. They
 * are only read, and are not found without CONFIG_KALLSYMS_ALL.
 */
void sp_compat_init(void)
{
#ifdef LOOK_UP_NOHZ_FULL
	const bool *running = (void *)kallsyms_lookup_name("tick_nohz_full_running");
	cpumask_var_t *mask = (void *)kallsyms_lookup_name("tick_nohz_full_mask");

	if (running && *running && mask)
		nohz_full_cpus = *mask;
#endif
#if defined(CONFIG_X86_64) && !defined(HAVE_INACTIVE_TASK_FRAME)
	/* All kernels before 4.9 have the path, but not all have its label. */
	sp_has_fast_syscalls = true;
#elif defined(CONFIG_X86_64) && defined(EXPORTED_KALLSYMS_LOOKUP_NAME)
	sp_has_fast_syscalls = kallsyms_lookup_name("entry_SYSCALL_64_fastpath");
#endif
#ifdef HAVE_THREAD_USERSP
	sp_syscall_sp = (unsigned long __percpu *)kallsyms_lookup_name("old_rsp");
#endif
#ifdef EXPORTED_KALLSYMS_LOOKUP_NAME
	sp_graph_trampoline = kallsyms_lookup_name("return_to_handler");
#endif
}

#ifdef HAVE_CPUHP_PREPARE_DYN

static enum cpuhp_state hotplug_state;

/*
 * Kernels older than CPUHP_INVALID cannot remove the first dynamic state: its
 * callbacks would outlive the module. Leave one there that has none.
 */
static int sp_hotplug_fill_first_state(void)
{
#ifndef HAVE_CPUHP_INVALID
	char *name = kstrdup("unused:prepare", GFP_KERNEL);
	int state;

	if (!name)
		return -ENOMEM;
	state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, name, NULL, NULL);
	if (state == CPUHP_BP_PREPARE_DYN)
		return 0;
	if (state >= 0)
		cpuhp_remove_state_nocalls(state);
	kfree(name);
#endif
	return 0;
}

static int sp_hotplug_listen(int (*prepare)(unsigned int cpu), int (*dead)(unsigned int cpu))
{
	int state = sp_hotplug_fill_first_state() ?:
		    cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN,
					      "schedprobe:prepare", prepare, dead);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void sp_hotplug_unregister(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}

#else

static int (*on_prepare)(unsigned int cpu);
static int (*on_dead)(unsigned int cpu);

/* All three come with the hotplug lock held for writing. */
static int sp_hotplug_cpu_changed(struct notifier_block *nb, unsigned long action, void *cpu)
{
	switch (action & ~CPU_TASKS_FROZEN) {
	case CPU_UP_PREPARE:
		return notifier_from_errno(on_prepare((unsigned long)cpu));
	case CPU_UP_CANCELED:
	case CPU_DEAD:
		on_dead((unsigned long)cpu);
	}
	return NOTIFY_OK;
}

static struct notifier_block cpu_notifier = {
	.notifier_call = sp_hotplug_cpu_changed,
};

static int sp_hotplug_listen(int (*prepare)(unsigned int cpu), int (*dead)(unsigned int cpu))
{
	on_prepare = prepare;
	on_dead = dead;
	return register_cpu_notifier(&cpu_notifier);
}

void sp_hotplug_unregister(void)
{
	unregister_cpu_notifier(&cpu_notifier);
}

#endif

/* In many kernels, cpuhp_setup_state() too would skip the CPUs that are online. */
int sp_hotplug_register(int (*prepare)(unsigned int cpu),
			int (*dead)(unsigned int cpu))
{
	int err = sp_hotplug_listen(prepare, dead);
	unsigned int cpu;

	if (err)
		return err;
	cpus_read_lock();
	for_each_online_cpu(cpu)
		err = err ?: prepare(cpu);
	cpus_read_unlock();
	if (err)
		sp_hotplug_unregister();
	return err;
}
