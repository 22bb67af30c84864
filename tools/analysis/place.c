// SPDX-License-Identifier: GPL-2.0
#include "analysis/place.h"

#define MAX_NAME	48

/*
 * Each list has the beginnings of names, so that it covers the variants of a
 * function and the compiler's suffixes. Leading underscores do not count.
 */
static const char *const plumbing[] = {
	"schedule", "io_schedule", "preempt_schedule", "cond_resched",
	"mutex_lock", "mutex_unlock", "mutex_trylock", "ww_mutex_lock", "rt_mutex_", "rtlock_",
	"rwsem_down", "rwbase_", "down_read", "down_write", "down_common", "wait_woken",
	"wait_for_completion", "wait_for_common", "do_wait_for_common", "bit_wait", "wait_on_bit",
	"out_of_line_wait_on_bit", "folio_wait_bit", "wait_on_page_bit", "futex_wait_queue",
	"futex_do_wait", "poll_schedule_timeout", "switch_to", "try_to_wake_up", "ttwu_",
	"wake_up", "default_wake_function", "autoremove_wake_function", "woken_wake_function",
	"pollwake", "complete", "swake_up", "exit_to_user_mode", "irqentry_exit", "syscall_exit",
	"prepare_exit_to_usermode", "exit_to_usermode_loop", "retint_", "do_notify_resume",
	"asm_", "sysvec_", "common_interrupt", "apic_timer_interrupt", "entry_SYSCALL",
	"do_syscall_", "system_call", "x64_sys_call", "invoke_syscall", "do_el0_", "el0_", "el0t_",
	"el1_", "el1h_", "arm64_exit_to_user_mode", "ret_from_fork", "kretprobe_trampoline",
	"arch_rethook_trampoline", "raw_spin_unlock", "throttle_cfs_rq_work", "task_work_run", NULL
};

static const char *const libraries[] = {
	"libc.so", "libc-", "libpthread", "ld-linux", "ld-musl", "ld-2.", "libstdc++", "[vdso]",
	NULL
};

static const char *const mutex_frames[] = { "mutex_lock", "ww_mutex_lock", NULL };
static const char *const rt_mutex_frames[] = { "rt_mutex_slowlock", NULL };
static const char *const rt_mutex_users[] = { "futex_", "rwbase_", "down_", NULL };
static const char *const futex_frames[] = { "futex_", "do_futex", NULL };
static const char *const child_frames[] = { "do_wait", "kernel_wait", NULL };

static const char *const user_lock_frames[] = {
	"lll_lock_wait", "GI___lll_lock_wait", "pthread_mutex_lock", "pthread_mutex_timedlock",
	"pthread_mutex_clocklock", "pthread_rwlock_", NULL
};

static const char *const work_frames[] = {
	"futex_", "ep_poll", "do_epoll_", "do_poll", "do_sys_poll", "do_select", "do_nanosleep",
	"hrtimer_nanosleep", "inet_csk_accept", "unix_accept", "sigsuspend", "do_sys_pause",
	"do_sigtimedwait", "signalfd_read", "timerfd_read", "eventfd_read", "inotify_read",
	"io_cqring_wait", "io_wq_worker", "worker_thread", NULL
};

static const char *const interrupt_frames[] = {
	"irqentry_exit", "asm_sysvec_", "retint_", "ret_from_intr", "el0t_64_irq", "el1h_64_irq", NULL
};

/* What calls an interrupt's handler. */
static const char *const dispatchers[] = {
	"handle_irq_event", "hrtimer_run_queues", "run_hrtimer", "call_timer_fn", "do_softirq",
	"handle_softirqs", "blk_complete_reqs", "blk_done_softirq", "napi_poll", "net_rx_action",
	"tasklet_action", "flush_smp_call_function_queue", "irq_work_", NULL
};

static const char *const job_control_frames[] = { "do_signal_stop", NULL };

static const char *const timer_frames[] = {
	"hrtimer_wakeup", "hrtimer_run_queues", "run_hrtimer", "process_timeout", "call_timer_fn",
	"run_timer", NULL
};

static const char *const disk_frames[] = {
	"blk_", "blkdev_", "bio_endio", "submit_bio_wait_endio", "nvme_", "scsi_", NULL
};

static const char *const network_frames[] = {
	"net_rx_action", "napi_", "netif_receive_skb", "tcp_", "udp_", "sock_def_", NULL
};

static bool is_one_of(const char *name, const char *const *beginnings)
{
	name += strspn(name, "_");
	for (; *beginnings; beginnings++) {
		if (**beginnings == *name && strncmp(name, *beginnings, strlen(*beginnings)) == 0)
			return true;
	}
	return false;
}

static const struct frame *frame_at(const struct profile *profile, struct stack stack, u32 index)
{
	return profile_frame(profile, stack.frames[index]);
}

static bool is_named(const struct profile *profile, const struct frame *frame,
		     const char *const *beginnings)
{
	return is_one_of(profile_string(profile, frame->name), beginnings);
}

static bool has_frame(const struct profile *profile, u32 id, const char *const *beginnings)
{
	struct stack stack = profile_stack(profile, id);

	for (u32 i = 0; i < stack.nr; i++) {
		if (is_named(profile, frame_at(profile, stack, i), beginnings))
			return true;
	}
	return false;
}

static bool tells(const struct profile *profile, const struct frame *frame)
{
	return *profile_string(profile, frame->name) != '[' && !is_named(profile, frame, plumbing);
}

struct stack kernel_gist(const struct profile *profile, u32 kstack)
{
	struct stack stack = profile_stack(profile, kstack);

	for (u32 i = 0; i < stack.nr; i++) {
		if (tells(profile, frame_at(profile, stack, i)))
			return (struct stack){ stack.frames + i, 1 };
	}
	return (struct stack){ stack.frames, 0 };
}

static bool is_in_library(const struct profile *profile, const struct frame *frame)
{
	const char *file = profile_string(profile, frame->module);
	const char *slash = strrchr(file, '/');

	return is_one_of(slash ? slash + 1 : file, libraries);
}

/* Without any frame of the program, it is the function that the program called. */
struct stack user_gist(const struct profile *profile, u32 ustack, u32 *frames, u32 max)
{
	struct stack stack = profile_stack(profile, ustack);
	bool called = false;
	u32 nr = 0;

	for (u32 i = 0; i < stack.nr && nr < max; i++) {
		const struct frame *frame = frame_at(profile, stack, i);

		if (*profile_string(profile, frame->name) == '[')
			continue;
		if (!is_in_library(profile, frame)) {
			frames[nr++] = stack.frames[i];
		} else if (!nr && !(frame->flags & FRAME_UNNAMED)) {
			frames[0] = stack.frames[i];
			called = true;
		}
	}
	return (struct stack){ frames, nr ?: called };
}

static u32 first_name(const struct profile *profile, struct stack stack)
{
	return stack.nr ? frame_at(profile, stack, 0)->name : 0;
}

bool has_user_place(const struct profile *profile, const struct party *party)
{
	struct stack stack = profile_stack(profile, party->ustack);

	for (u32 i = 0; i < stack.nr && !(frame_at(profile, stack, i)->flags & FRAME_MARK); i++) {
		if (!is_in_library(profile, frame_at(profile, stack, i)))
			return true;
	}
	return false;
}

bool has_user_gap(const struct profile *profile, u32 ustack)
{
	struct stack stack = profile_stack(profile, ustack);

	for (u32 i = 0; i < stack.nr; i++) {
		if (frame_at(profile, stack, i)->flags & FRAME_MARK)
			return true;
		if (!is_in_library(profile, frame_at(profile, stack, i)))
			break;
	}
	return false;
}

struct place place_of(const struct profile *profile, const struct party *party)
{
	u32 frame;

	return (struct place){
		first_name(profile, kernel_gist(profile, party->kstack)),
		first_name(profile, user_gist(profile, party->ustack, &frame, 1)),
	};
}

/* Under PREEMPT_RT, mutex_lock() ends in a tail call to code that others use too. */
static bool awaits_mutex(const struct profile *profile, u32 kstack)
{
	return has_frame(profile, kstack, mutex_frames) ||
	       (has_frame(profile, kstack, rt_mutex_frames) &&
		!has_frame(profile, kstack, rt_mutex_users));
}

u32 wait_traits_of(const struct profile *profile, const struct party *party, bool preempted)
{
	if (preempted)
		return has_frame(profile, party->kstack, interrupt_frames) ? WAIT_AT_RANDOM : 0;
	if (awaits_mutex(profile, party->kstack))
		return WAIT_MUTEX;
	if (has_frame(profile, party->kstack, job_control_frames))
		return WAIT_JOB_CONTROL;
	if (has_frame(profile, party->kstack, futex_frames))
		return WAIT_FUTEX | (has_frame(profile, party->ustack, user_lock_frames) ?
				     WAIT_USER_LOCK : WAIT_FOR_WORK);
	if (has_frame(profile, party->kstack, child_frames) &&
	    !has_frame(profile, party->kstack, (const char *const[]){ "do_wait_", NULL }))
		return WAIT_CHILD;
	return has_frame(profile, party->kstack, work_frames) ? WAIT_FOR_WORK : 0;
}

/* Devices have timers too, so the innermost sign decides. */
static enum source_kind kind_of(const struct profile *profile, struct stack stack)
{
	for (u32 i = 0; i < stack.nr; i++) {
		const struct frame *frame = frame_at(profile, stack, i);

		if (is_named(profile, frame, disk_frames))
			return SOURCE_DISK;
		if (is_named(profile, frame, network_frames))
			return SOURCE_NETWORK;
		if (is_named(profile, frame, timer_frames))
			return SOURCE_TIMER;
	}
	return SOURCE_OTHER;
}

struct source source_of(const struct profile *profile, u32 kstack)
{
	struct stack stack = profile_stack(profile, kstack);
	struct source source = { kind_of(profile, stack) };

	for (u32 i = 0; i < stack.nr; i++) {
		const struct frame *frame = frame_at(profile, stack, i);
		bool outside = is_named(profile, frame, dispatchers);

		/* A handler that ends in a tail call has no frame. */
		if (tells(profile, frame) && !(outside && source.handler)) {
			source.handler = frame->name;
			source.module = frame->module;
		}
		if (outside)
			break;
	}
	return source;
}

bool stacks_meet(const struct profile *profile, u32 a, u32 b)
{
	struct stack first = profile_stack(profile, a), second = profile_stack(profile, b);

	for (u32 i = 0; i < first.nr; i++) {
		const struct frame *frame = frame_at(profile, first, i);

		for (u32 j = 0; j < second.nr; j++) {
			if (frame->name == frame_at(profile, second, j)->name &&
			    tells(profile, frame))
				return true;
		}
	}
	return false;
}

static char *short_name(const char *name)
{
	/* The parameters of a C++ function say little. */
	size_t length = strlen(name), bare = strcspn(name, "(");

	if (length > MAX_NAME && bare)
		length = bare;
	if (length <= MAX_NAME)
		return xasprintf("%.*s", (int)length, name);
	for (length = MAX_NAME - 3; (name[length] & 0xc0) == 0x80; length--)
		;
	return xasprintf("%.*s...", (int)length, name);
}

char *place_text(const struct profile *profile, struct place place)
{
	char *kernel = short_name(profile_string(profile, place.kernel));
	char *user = short_name(profile_string(profile, place.user));
	char *text = xasprintf("%s%s%s", kernel, *kernel && *user ? " < " : "", user);

	free(kernel);
	free(user);
	return text;
}
