// SPDX-License-Identifier: GPL-2.0
/* Set-up, the poll loop's share of the work, and the counters. */
#include "state.h"
#include "proc.h"
#include "../../module/uapi.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>

#define DEFAULT_DEPTH		127
#define DEFAULT_DEADLINE_MS	1000
#define REST_NS			(10 * NSEC_PER_MSEC)
#define MAX_OPEN_FILES		65536
#define SPARE_FILES		64

static const struct sp_symbols_counter counters[SYM_NR_COUNTERS] = {
	[SYM_NO_PERF] = {
		"symbols.no_perf",
		"failure to open perf events: processes that exit or exec may lack user frame names", 0
	},
	[SYM_PERF_OVERFLOWS] = {
		"symbols.mapping_overflows",
		"bursts of mapping records were lost: short processes may lack user frame names", 0
	},
	[SYM_PERF_MISSING_CPUS] = {
		"symbols.missing_cpus",
		"CPUs gave no mapping records: new processes may lack user frame names", 0
	},
	[SYM_STALLS] = {
		"symbols.timeouts",
		"reads of a stuck process or file timed out: its user stacks are cut short", 0
	},
	[SYM_CRASHES] = {
		"symbols.crashes", "reads of a damaged file failed: its user frames have no names", 0
	},
	[SYM_NO_HELPER] = {
		"symbols.no_helper", "look-ups of user frames failed: cannot start a process", 0
	},
	[SYM_NO_SANDBOX] = {
		"symbols.no_sandbox",
		"files were not parsed, so user frames have no names: the sandbox needs seccomp filters, CAP_SETUID and CAP_SETGID", 0
	},
	[SYM_NO_MEMORY] = {
		"symbols.no_memory",
		"symbol tables did not fit in the memory that can be spared: user frames lack their names", 0
	},
	[SYM_NO_DESCRIPTORS] = {
		"symbols.no_descriptors", "files were not opened for their names: raise ulimit -n", 0
	},
	[SYM_NO_DEBUGINFOD] = {
		"symbols.no_debuginfod",
		"download failed, and no more were tried: debuginfod-find is missing or timed out, or neither DEBUGINFOD_URLS nor /etc/debuginfod names a server", 0
	},
	[SYM_SPACES_DROPPED] = {
		"symbols.processes_dropped",
		"exited processes were forgotten early: they may lack user frame names", 0
	},
	[SYM_COPIES_MISSED] = { "symbols.copies_missed", NULL, 0 },
	[SYM_STACKS] = { "symbols.stacks", NULL, 0 },
	[SYM_STACKS_CUT] = { "symbols.stacks_cut_short", NULL, 0 },
	[SYM_FILES_LOADED] = { "symbols.files_loaded", NULL, 0 },
	[SYM_JIT_NAMED_LATE] = { "symbols.jit_named_late", NULL, 0 },
};

/* An image takes up to two descriptors. */
static void raise_file_limit(struct sp_symbols *s)
{
	rlim_t taken = SPARE_FILES + s->events.nr_rings;
	struct rlimit limit = { 0, 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < MAX_OPEN_FILES) {
		limit.rlim_cur = limit.rlim_max < MAX_OPEN_FILES ? limit.rlim_max : MAX_OPEN_FILES;
		setrlimit(RLIMIT_NOFILE, &limit);
		getrlimit(RLIMIT_NOFILE, &limit);
	}
	if (limit.rlim_cur > MAX_OPEN_FILES)
		limit.rlim_cur = MAX_OPEN_FILES;
	s->max_images = limit.rlim_cur > taken + 8 ? (limit.rlim_cur - taken) / 2 : 4;
}

static void wake_in(struct sp_symbols *s, u64 ns)
{
	struct itimerspec timer = { .it_value.tv_nsec = (long)ns };

	timerfd_settime(s->timer_fd, 0, &timer, NULL);
}

void sym_catch_up(struct sp_symbols *s)
{
	if (!s->max_images)
		raise_file_limit(s);
	sym_events_deliver(&s->events, sym_spaces_handle, s);
}

/* Asks, and waits for the answer. The rings must not overflow meanwhile. */
int sym_call(struct sp_symbols *s, struct sym_helper *helper, const struct sym_request *request,
	     const int *fds, struct sym_answer *answer)
{
	int err = sym_helper_ask(helper, request, fds);

	if (err) {
		*answer = (struct sym_answer){ .fds = { -1, -1 } };
		return err;
	}
	while ((err = sym_helper_poll(helper, SYM_HELPER_TICK_MS, answer)) == -EINPROGRESS)
		sym_events_collect(&s->events);
	return err;
}

/* The first record wakes the tool at once. Those of the next moments are taken together. */
static void pace_events(struct sp_symbols *s, bool any)
{
	struct epoll_event interest = { 0 };
	u64 now = monotonic_ns();

	if (s->resting ? now < s->rest_until_ns : !any)
		return;
	s->rest_until_ns = now + REST_NS;
	if (s->resting == any)
		return;
	s->resting = any;
	interest.events = any ? 0 : EPOLLIN;
	epoll_ctl(s->poll_fd, EPOLL_CTL_MOD, s->events.poll_fd, &interest);
}

/* Setting the timer also clears it. */
static void set_timer(struct sp_symbols *s)
{
	if (s->resting || s->events.nr_pending)
		wake_in(s, REST_NS);
	else if (s->prefetcher.current)
		wake_in(s, SYM_HELPER_TICK_MS * NSEC_PER_MSEC);
	else
		wake_in(s, 0);
}

void sp_symbols_service(struct sp_symbols *s)
{
	u64 before = s->events.order;

	sym_events_hotplug(&s->events);
	sym_catch_up(s);
	sym_prefetch_run(s);
	sym_download_run(s);
	sym_spaces_collect(s, false);
	pace_events(s, s->events.order != before);
	set_timer(s);
}

int sp_symbols_fd(const struct sp_symbols *s)
{
	return s->poll_fd;
}

void sp_symbols_drained(struct sp_symbols *s)
{
	sym_catch_up(s);
	s->drain++;
	sym_spaces_collect(s, true);
	sym_download_run(s);
	sym_files_refresh(s);
	sym_files_collect(s);
	sym_pool_reap(&s->pool, 0);
	if (s->prefetcher.current || s->prefetcher.first || s->prefetcher.wants_sweep ||
	    s->events.nr_pending)
		wake_in(s, 1);
}

const struct sp_symbols_counter *sp_symbols_counters(struct sp_symbols *s, size_t *nr)
{
	s->counters[SYM_PERF_OVERFLOWS].value = s->events.overflows;
	s->counters[SYM_PERF_MISSING_CPUS].value = s->events.missing_cpus;
	s->counters[SYM_STALLS].value = s->pool.faults[SYM_FAULT_STALL];
	s->counters[SYM_CRASHES].value = s->pool.faults[SYM_FAULT_CRASH];
	s->counters[SYM_NO_HELPER].value = s->pool.faults[SYM_FAULT_START];
	s->counters[SYM_NO_SANDBOX].value = s->pool.faults[SYM_FAULT_SANDBOX];
	*nr = SYM_NR_COUNTERS;
	return s->counters;
}

struct sp_symbols_buffers sp_symbols_buffers(const struct sp_symbols *s)
{
	return (struct sp_symbols_buffers){ s->events.ring_bytes, s->events.usual_ring_bytes };
}

static u64 no_limit(void)
{
	return UINT64_MAX;
}

static bool take_options(struct sp_symbols *s, const struct sp_symbols_options *options)
{
	pid_t *pids = calloc(options->nr_pids + 1, sizeof(*pids));

	s->options = *options;
	s->options.pids = pids;
	if (pids && options->nr_pids)
		memcpy(pids, options->pids, options->nr_pids * sizeof(*pids));
	if (!options->max_depth)
		s->options.max_depth = DEFAULT_DEPTH;
	s->pool.deadline_ns = NSEC_PER_MSEC * (options->deadline_ms ?: DEFAULT_DEADLINE_MS);
	return pids;
}

struct sp_symbols *sp_symbols_create(const struct sp_symbols_options *options)
{
	struct epoll_event interest = { .events = EPOLLIN };
	struct sp_symbols *s = calloc(1, sizeof(*s));
	int err;

	if (!s)
		return NULL;
	memcpy(s->counters, counters, sizeof(counters));
	s->drain = 1;
	s->fetcher = (struct sym_helper){ .pool = &s->pool, .answer = sym_fetch };
	s->prefetcher.helper = s->fetcher;
	s->downloader.helper = s->fetcher;
	s->prefetcher.wants_sweep = true;
	s->pool.spare_memory = options->spare_memory ? options->spare_memory : no_limit;
	sym_events_init(&s->events, s->pool.spare_memory);
	s->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	s->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (s->poll_fd < 0 || s->timer_fd < 0 || !take_options(s, options) ||
	    epoll_ctl(s->poll_fd, EPOLL_CTL_ADD, s->timer_fd, &interest))
		goto fail;
	s->frames = calloc(s->options.max_depth, sizeof(*s->frames));
	s->labels = calloc(s->options.max_depth, sizeof(*s->labels));
	s->stack = malloc((size_t)SYM_MAX_STACKS * SP_MAX_COPY_BYTES);
	if (!s->frames || !s->labels || !s->stack)
		goto fail;

	s->has_proc = sym_proc_is_ours();
	s->has_perf = !options->no_perf && !sym_events_open(&s->events);
	if (s->has_perf && epoll_ctl(s->poll_fd, EPOLL_CTL_ADD, s->events.poll_fd, &interest))
		goto fail;
	if (!s->has_perf && !options->no_perf)
		sym_count(s, SYM_NO_PERF);
	wake_in(s, 1);
	return s;

fail:
	err = errno;
	sp_symbols_destroy(s);
	errno = err;
	return NULL;
}

void sp_symbols_destroy(struct sp_symbols *s)
{
	if (!s)
		return;
	sym_helper_stop(&s->fetcher);
	sym_helper_stop(&s->downloader.helper);
	sp_symbols_late_end(s);
	sym_prefetch_free(s);
	sym_events_close(&s->events);
	sym_spaces_free(s);
	sym_files_free(s);
	sym_pool_end(&s->pool);
	close_fd(&s->timer_fd);
	close_fd(&s->poll_fd);
	free((void *)s->options.pids);
	free(s->frames);
	free(s->labels);
	free(s->stack);
	free(s);
}
