/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel's functions mean in a stack. This is all that the module and
 * the tool know of their names.
 *
 * A line lists the names of one thing in different kernels. A name is the start of
 * a function's, after any underscores, so that it covers variants and the compiler's
 * suffixes; with "$" it is the whole. test-functions.sh checks that every kernel which
 * has the line's option has one of them.
 */
#ifndef SP_FUNCTIONS_H
#define SP_FUNCTIONS_H

#include <linux/types.h>

enum sp_function_kind {
	/* Locks. */
	SP_FN_MUTEX,
	SP_FN_RT_MUTEX,		/* also under an rwsem or a futex */
	SP_FN_RWSEM_READ,
	SP_FN_RWSEM_WRITE,
	SP_FN_PERCPU_RWSEM,	/* or whatever else keeps writers from a frozen file system */
	SP_FN_SEMAPHORE,
	SP_FN_FUTEX,
	SP_FN_SYSV_SEMAPHORE,
	SP_FN_FILE_LOCK,

	/* Other tasks. */
	SP_FN_FULL,		/* a pipe or a socket takes no more */
	SP_FN_POLL,
	SP_FN_EPOLL,
	SP_FN_ACCEPT,
	SP_FN_FOR_WORK,		/* other places where threads with nothing to do are found */
	SP_FN_SLEEP,		/* for as long as the program asked */
	SP_FN_CHILD,
	SP_FN_FLUSH,		/* for a work item to end */
	SP_FN_STOPPED,
	SP_FN_SIGNAL,		/* in a waker's stack */

	/* Storage and memory. */
	SP_FN_IO,
	SP_FN_PAGE_READ,
	SP_FN_JOURNAL,
	SP_FN_FUSE,
	SP_FN_RPC,
	SP_FN_IO_LIMIT,
	SP_FN_DIRTY,
	SP_FN_MEMORY_HIGH,
	SP_FN_RECLAIM,
	SP_FN_CGROUP_RECLAIM,
	SP_FN_COMPACTION,
	SP_FN_SWAP_IN,
	SP_FN_MIGRATION,	/* of a page, which is awaited as if it were in swap */
	SP_FN_FAULT,

	/* Interrupts. */
	SP_FN_INTERRUPTED,	/* the way into one, or out of it */
	SP_FN_DISPATCHER,	/* what calls a handler */
	SP_FN_SOFTIRQ,
	SP_FN_BH_ENABLE,	/* a task runs the softirqs that it has raised */
	SP_FN_TIMER,
	SP_FN_DISK,
	SP_FN_NETWORK,

	SP_FN_TRACEPOINT,	/* only shows how a probe was reached */
	SP_FN_LOCKING,		/* lies between the caller of a lock function and its wait */
	SP_FN_PLUMBING,		/* says nothing of where a task is */
};

#define SP_FN(kind)	(1ULL << SP_FN_##kind)

#define SP_FN_ALL		(~0ULL)
#define SP_FN_POLLS		(SP_FN(POLL) | SP_FN(EPOLL))
#define SP_FN_IDLE		(SP_FN_POLLS | SP_FN(ACCEPT) | SP_FN(FOR_WORK))
#define SP_FN_RWSEMS		(SP_FN(RWSEM_READ) | SP_FN(RWSEM_WRITE) | SP_FN(PERCPU_RWSEM))
#define SP_FN_KERNEL_LOCKS	(SP_FN(MUTEX) | SP_FN(RT_MUTEX) | SP_FN_RWSEMS | SP_FN(SEMAPHORE))
#define SP_FN_STORAGE		(SP_FN(IO) | SP_FN(JOURNAL) | SP_FN(FUSE) | SP_FN(RPC) | \
				 SP_FN(IO_LIMIT) | SP_FN(DIRTY))

static const struct sp_function {
	enum sp_function_kind kind;
	const char *option;	/* "" for every kernel, and "?" if none need have it */
	const char *names;
} sp_functions[] = {
	{ SP_FN_MUTEX, "", "mutex_lock ww_mutex_lock" },
	{ SP_FN_RT_MUTEX, "RT_MUTEXES", "rt_mutex_slowlock rt_mutex_wait_proxy_lock" },
	{ SP_FN_RWSEM_READ, "", "down_read rwsem_down_read rwbase_read_lock" },
	{ SP_FN_RWSEM_WRITE, "",
	  "down_write rwsem_down_write rwbase_write_lock percpu_down_write" },
	{ SP_FN_PERCPU_RWSEM, "", "percpu_rwsem_wait percpu_down_ sb_start_write" },
	{ SP_FN_SEMAPHORE, "", "down$ down_common down_killable down_interruptible down_timeout" },
	{ SP_FN_FUTEX, "FUTEX", "futex_ do_futex" },
	{ SP_FN_SYSV_SEMAPHORE, "SYSVIPC", "do_semtimedop SYSC_semtimedop sys_semtimedop" },
	{ SP_FN_FILE_LOCK, "FILE_LOCKING",
	  "locks_lock_inode_wait flock_lock_ sys_flock SyS_flock do_sys_flock" },
	{ SP_FN_FILE_LOCK, "FILE_LOCKING", "fcntl_setlk do_lock_file_wait" },
	{ SP_FN_FILE_LOCK, "FILE_LOCKING", "break_lease" },

	{ SP_FN_FULL, "", "pipe_write anon_pipe_write pipe_wait_writable" },
	{ SP_FN_FULL, "NET", "sk_stream_wait_memory" },
	{ SP_FN_FULL, "NET", "sock_alloc_send_pskb" },
	{ SP_FN_FULL, "UNIX", "unix_wait_for_peer" },
	{ SP_FN_POLL, "", "do_sys_poll do_poll do_select core_sys_select" },
	{ SP_FN_EPOLL, "EPOLL", "ep_poll do_epoll_ sys_epoll_wait SyS_epoll_wait" },
	{ SP_FN_ACCEPT, "INET", "inet_csk_accept" },
	{ SP_FN_ACCEPT, "UNIX", "unix_accept" },
	{ SP_FN_FOR_WORK, "", "sigsuspend" },
	{ SP_FN_FOR_WORK, "",
	  "do_sys_pause x64_sys_pause ia32_sys_pause arm64_sys_pause sys_pause" },
	{ SP_FN_FOR_WORK, "", "do_sigtimedwait x64_sys_rt_sigtimedwait arm64_sys_rt_sigtimedwait" },
	{ SP_FN_FOR_WORK, "SIGNALFD", "signalfd_read" },
	{ SP_FN_FOR_WORK, "TIMERFD", "timerfd_read" },
	{ SP_FN_FOR_WORK, "EVENTFD", "eventfd_read" },
	{ SP_FN_FOR_WORK, "INOTIFY_USER", "inotify_read" },
	{ SP_FN_FOR_WORK, "TTY", "n_tty_read" },
	{ SP_FN_FOR_WORK, "FUSE_FS", "fuse_dev_do_read fuse_dev_read" },
	{ SP_FN_FOR_WORK, "IO_URING", "io_cqring_wait io_wq_worker io_wqe_worker" },
	{ SP_FN_FOR_WORK, "", "worker_thread" },
	{ SP_FN_FOR_WORK, "", "smpboot_thread_fn" },
	{ SP_FN_SLEEP, "", "do_nanosleep hrtimer_nanosleep" },
	{ SP_FN_CHILD, "", "do_wait$ kernel_wait" },
	{ SP_FN_FLUSH, "", "flush_work" },
	{ SP_FN_STOPPED, "", "do_signal_stop" },
	{ SP_FN_SIGNAL, "", "send_signal complete_signal signal_wake_up zap_other_threads" },

	{ SP_FN_IO, "", "io_schedule" },
	{ SP_FN_IO, "BLOCK", "submit_bio_wait" },
	{ SP_FN_IO, "BLOCK", "blk_queue_enter bio_queue_enter" },
	{ SP_FN_IO, "", "inode_dio_wait" },
	{ SP_FN_IO, "", "wb_wait_for_completion sync_inodes_sb" },
	{ SP_FN_IO, "XFS_FS", "xfs_buf_iowait xfs_buf_submit xfs_buf_lock xfs_buf_read" },
	{ SP_FN_PAGE_READ, "", "filemap_fault" },
	{ SP_FN_PAGE_READ, "",
	  "filemap_read generic_file_buffered_read generic_file_read generic_file_aio_read" },
	{ SP_FN_JOURNAL, "JBD2", "jbd2_log_wait_commit" },
	{ SP_FN_JOURNAL, "JBD2",
	  "wait_transaction_locked add_transaction_credits start_this_handle" },
	{ SP_FN_JOURNAL, "JBD2", "jbd2_log_wait_for_space" },
	{ SP_FN_JOURNAL, "XFS_FS", "xfs_log_force xlog_wait_on_iclog xlog_cil_force" },
	{ SP_FN_JOURNAL, "XFS_FS", "xlog_grant_head_wait" },
	{ SP_FN_FUSE, "FUSE_FS", "fuse_ request_wait_answer" },
	{ SP_FN_RPC, "SUNRPC", "rpc_wait_bit_killable rpc_execute" },
	{ SP_FN_RPC, "NFS_FS", "nfs_wait_ nfs4_wait_clnt_recover" },
	{ SP_FN_IO_LIMIT, "BLK_CGROUP_IOLATENCY",
	  "blkcg_maybe_throttle_ blkcg_iolatency_throttle ioc_rqos_throttle" },
	{ SP_FN_DIRTY, "", "balance_dirty_pages" },
	{ SP_FN_MEMORY_HIGH, "?", "mem_cgroup_handle_over_high" },
	{ SP_FN_RECLAIM, "", "try_to_free_pages throttle_direct_reclaim" },
	{ SP_FN_CGROUP_RECLAIM, "MEMCG",
	  "try_to_free_mem_cgroup_pages mem_cgroup_oom_synchronize" },
	{ SP_FN_COMPACTION, "COMPACTION", "try_to_compact_pages" },
	{ SP_FN_SWAP_IN, "SWAP", "do_swap_page swapin_readahead shmem_swapin" },
	{ SP_FN_MIGRATION, "MIGRATION", "migration_entry_wait" },
	{ SP_FN_FAULT, "", "handle_mm_fault get_user_pages" },

	{ SP_FN_INTERRUPTED, "",
	  "irqentry_exit asm_sysvec_ retint_ ret_from_intr el0t_64_irq el1h_64_irq" },
	{ SP_FN_DISPATCHER, "", "handle_irq_event" },
	{ SP_FN_DISPATCHER, "", "hrtimer_run_queues run_hrtimer" },
	{ SP_FN_DISPATCHER, "", "call_timer_fn" },
	{ SP_FN_DISPATCHER, "", "do_softirq handle_softirqs" },
	{ SP_FN_DISPATCHER, "BLOCK", "blk_complete_reqs blk_done_softirq" },
	{ SP_FN_DISPATCHER, "NET", "napi_poll net_rx_action" },
	{ SP_FN_DISPATCHER, "", "tasklet_action" },
	{ SP_FN_DISPATCHER, "", "flush_smp_call_function_queue irq_work_" },
	{ SP_FN_SOFTIRQ, "", "do_softirq handle_softirqs" },
	{ SP_FN_BH_ENABLE, "", "local_bh_enable" },
	{ SP_FN_TIMER, "", "hrtimer_wakeup hrtimer_run_queues run_hrtimer" },
	{ SP_FN_TIMER, "", "process_timeout call_timer_fn run_timer" },
	{ SP_FN_DISK, "BLOCK", "blk_ blkdev_ bio_endio submit_bio_wait_endio nvme_ scsi_" },
	{ SP_FN_DISK, "?",
	  "iomap_dio_ dio_aio_complete dio_complete end_page_writeback folio_end_" },
	{ SP_FN_NETWORK, "NET", "net_rx_action napi_ netif_receive_skb tcp_ udp_ sock_def_" },

	{ SP_FN_TRACEPOINT, "?", "traceiter_ trace_sched_" },
	{ SP_FN_LOCKING, "", "mutex_lock ww_mutex_lock rt_mutex_ trace_contention" },
	{ SP_FN_LOCKING, "", "down_read down_write rwsem_down_ call_rwsem_ rwbase_" },
	{ SP_FN_LOCKING, "", "schedule$ schedule_preempt_disabled switch_to" },
	{ SP_FN_LOCKING, "?", "percpu_rwsem_ percpu_down_" },
	{ SP_FN_PLUMBING, "", "schedule io_schedule preempt_schedule cond_resched switch_to" },
	{ SP_FN_PLUMBING, "",
	  "mutex_lock mutex_unlock mutex_trylock ww_mutex_lock rt_mutex_ rtlock_" },
	{ SP_FN_PLUMBING, "",
	  "rwsem_down call_rwsem_ rwbase_ down_read down_write down_common down$" },
	{ SP_FN_PLUMBING, "", "percpu_rwsem_wait percpu_down_ raw_spin_unlock" },
	{ SP_FN_PLUMBING, "", "wait_woken wait_for_completion wait_for_common do_wait_for_common" },
	{ SP_FN_PLUMBING, "",
	  "bit_wait wait_on_bit out_of_line_wait_on_bit folio_wait_bit wait_on_page_bit" },
	{ SP_FN_PLUMBING, "", "futex_wait_queue futex_do_wait poll_schedule_timeout" },
	{ SP_FN_PLUMBING, "", "try_to_wake_up ttwu_ wake_up pollwake complete swake_up" },
	{ SP_FN_PLUMBING, "",
	  "default_wake_function autoremove_wake_function woken_wake_function" },
	{ SP_FN_PLUMBING, "?",
	  "exit_to_user_mode exit_to_usermode_loop prepare_exit_to_usermode irqentry_exit" },
	{ SP_FN_PLUMBING, "?", "syscall_exit retint_ do_notify_resume arm64_exit_to_user_mode" },
	{ SP_FN_PLUMBING, "",
	  "asm_ sysvec_ common_interrupt apic_timer_interrupt el0_ el0t_ el1_ el1h_" },
	{ SP_FN_PLUMBING, "",
	  "entry_SYSCALL do_syscall_ system_call x64_sys_call invoke_syscall do_el0_" },
	{ SP_FN_PLUMBING, "", "ret_from_fork kretprobe_trampoline arch_rethook_trampoline" },
	{ SP_FN_PLUMBING, "", "task_work_run throttle_cfs_rq_work" },
};

/* Whether @function starts with the first of @names. */
static inline int sp_function_has_name(const char *function, const char *names)
{
	for (; *names && *names != ' '; names++, function++) {
		if (*names == '$')
			return !*function || *function == '.';
		if (*names != *function)
			return 0;
	}
	return 1;
}

/* Those of the @wanted kinds that @function is of. Callers are to keep the result. */
static inline __u64 sp_function_kinds(const char *function, __u64 wanted)
{
	const char *name, *names;
	__u64 kinds = 0;
	unsigned int i;

	while (*function == '_')
		function++;
	for (i = 0; i < sizeof(sp_functions) / sizeof(*sp_functions); i++) {
		names = wanted >> sp_functions[i].kind & 1 ? sp_functions[i].names : "";
		for (name = names; *name; name++) {
			if (*name == *function && (name == names || name[-1] == ' ') &&
			    sp_function_has_name(function, name))
				kinds |= 1ULL << sp_functions[i].kind;
		}
	}
	return kinds;
}

/* What the names of system calls' functions start with. The rest is the call's name. */
#define SP_SYSCALL_PREFIXES	{ "__x64_sys_", "__arm64_sys_", "__do_sys_", "SyS_", "sys_" }

/* Whether an interruptible sleep in functions of these @kinds is not the task's own choice. */
static inline int sp_sleep_is_forced(__u64 kinds)
{
	if (kinds & (SP_FN_KERNEL_LOCKS | SP_FN(FILE_LOCK)))
		return 1;
	return (kinds & (SP_FN(FULL) | SP_FN_STORAGE | SP_FN(MEMORY_HIGH))) &&
	       !(kinds & SP_FN(FOR_WORK));
}

#endif /* SP_FUNCTIONS_H */
