// SPDX-License-Identifier: GPL-2.0
#include "helper.h"
#include "cfi.h"
#include "proc.h"
#include "sandbox.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define HELPER_SOCKET		3
#define MAX_WORKER_BYTES	(2ULL << 30)
#define REAP_MS			100
#define BUSY_DEADLINES		15	/* that a helper may take while it makes progress */
#define DOWNLOAD_LIMIT_NS	(120 * NSEC_PER_SEC)
#define MAX_BACKOFF		4
#define BACKOFF_LASTS_NS	(10 * NSEC_PER_SEC)

/* The reply itself is in shared memory. */
struct doorbell {
	int64_t status;
	u64 size;
	u64 faults[SYM_NR_FAULTS];	/* since the last answer */
};

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE(SYM_MAX_FDS * sizeof(int))];
};

static int send_message(int socket, const void *bytes, size_t size, const int *fds)
{
	struct iovec vector = { (void *)bytes, size };
	struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };
	union control control;
	size_t nr = 0;

	while (fds && nr < SYM_MAX_FDS && fds[nr] >= 0)
		nr++;
	if (nr) {
		memset(&control, 0, sizeof(control));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(nr * sizeof(int));
		memcpy(control.room + CMSG_LEN(0), fds, nr * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(nr * sizeof(int));
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -errno : 0;
}

static ssize_t receive_message(int socket, void *bytes, size_t size, int *fds)
{
	struct iovec vector = { bytes, size };
	union control control;
	struct msghdr message = {
		.msg_iov = &vector, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};
	ssize_t got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);

	fds[0] = -1;
	fds[1] = -1;
	if (got >= 0 && CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(fds, control.room + CMSG_LEN(0), control.header.cmsg_len - CMSG_LEN(0));
	return got;
}

static void close_fds(int *fds)
{
	close_fd(&fds[0]);
	close_fd(&fds[1]);
}

/* A helper that is stuck for good must hold neither the instance nor a pipe open. */
static void keep_only(int socket)
{
	struct dirent *entry;
	int fd, nothing;
	DIR *dir;

	dup2(socket, HELPER_SOCKET);
	dir = opendir("/proc/self/fd");
	if (!dir)
		_exit(1);
	while ((entry = readdir(dir))) {
		fd = (int)strtol(entry->d_name, NULL, 10);
		if (fd > HELPER_SOCKET && fd != dirfd(dir))
			close(fd);
	}
	closedir(dir);
	nothing = open("/", O_PATH);
	for (fd = 0; fd < HELPER_SOCKET; fd++)
		dup2(nothing, fd);
	if (nothing > HELPER_SOCKET)
		close(nothing);
}

static u64 worker_bytes(const struct sym_pool *pool)
{
	return min_u64(pool->spare_memory() / 2, MAX_WORKER_BYTES);
}

/* Returns false if a sandbox is wanted and cannot be had. */
static bool detach(const struct sym_helper *helper, int socket, pid_t parent)
{
	sigset_t signals;
	bool safe;

	keep_only(socket);
	/* The report is made after Ctrl-C, and needs its helpers then. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	setpgid(0, 0);
	prctl(PR_SET_NAME, "schedprobe-sym");
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	if (helper->sandboxed)
		sym_cfi_preload();
	safe = !helper->sandboxed || sym_sandbox_drop_privileges(worker_bytes(helper->pool));
	/*
	 * It inherits the tool's memory, with copies of users' stacks, and so must
	 * not be dumped or traced. A change of user would reset both of these.
	 */
	prctl(PR_SET_DUMPABLE, 0L);
	prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
	if (getppid() != parent)
		_exit(0);
	return safe && (!helper->sandboxed || sym_sandbox_filter(HELPER_SOCKET));
}

static int refuse(struct sym_exchange *exchange)
{
	exchange->worker->pool->faults[SYM_FAULT_SANDBOX]++;
	return -EPERM;
}

static void serve(const struct sym_helper *helper, int (*answer)(struct sym_exchange *exchange))
{
	struct sym_pool pool = {
		.spare_memory = helper->pool->spare_memory, .deadline_ns = helper->pool->deadline_ns
	};
	struct sym_helper worker = { .pool = &pool, .answer = sym_read, .sandboxed = true };
	struct sym_request request;
	struct sym_exchange exchange = {
		.request = &request, .reply = helper->shared, .worker = &worker
	};
	struct doorbell bell;
	ssize_t got;

	for (;;) {
		got = receive_message(HELPER_SOCKET, &request, sizeof(request),
				      exchange.request_fds);
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			break;
		exchange.size = 0;
		exchange.reply_fds[0] = -1;
		exchange.reply_fds[1] = -1;
		bell.status = answer(&exchange);
		bell.size = exchange.size;
		memcpy(bell.faults, pool.faults, sizeof(bell.faults));
		memset(pool.faults, 0, sizeof(pool.faults));
		close_fds(exchange.request_fds);
		if (send_message(HELPER_SOCKET, &bell, sizeof(bell), exchange.reply_fds))
			break;
		close_fds(exchange.reply_fds);
	}
	sym_helper_stop(&worker);
	sym_pool_end(&pool);
}

static int start(struct sym_helper *helper)
{
	pid_t parent = getpid(), pid = -1;
	int pair[2];

	sym_pool_reap(helper->pool, 0);
	/* Leave room to abandon those that are running. */
	if (helper->pool->nr_abandoned > SYM_MAX_ABANDONED - 8)
		return -EAGAIN;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -errno;
	helper->shared = mmap(NULL, SYM_MAX_REPLY, PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (helper->shared != MAP_FAILED)
		pid = fork();
	/* No later child, least of all a worker, may write to this helper's replies. */
	if (pid >= 0)
		madvise(helper->shared, SYM_MAX_REPLY, MADV_DONTFORK);
	if (!pid) {
		serve(helper, detach(helper, pair[1], parent) ? helper->answer : refuse);
		_exit(0);
	}
	close(pair[1]);
	if (pid < 0) {
		if (helper->shared != MAP_FAILED)
			munmap(helper->shared, SYM_MAX_REPLY);
		close(pair[0]);
		return -EAGAIN;
	}
	helper->pid = pid;
	helper->socket = pair[0];
	return 0;
}

static void abandon(struct sym_helper *helper, bool by_force)
{
	struct sym_pool *pool = helper->pool;

	if (!helper->pid)
		return;
	/* If somebody else has reaped it, the id is no longer ours to signal. */
	if (!waitpid(helper->pid, NULL, WNOHANG)) {
		if (by_force)
			kill(helper->pid, SIGKILL);
		pool->abandoned[pool->nr_abandoned++] = helper->pid;
	}
	close(helper->socket);
	munmap(helper->shared, SYM_MAX_REPLY);
	helper->pid = 0;
}

/* A helper that is killed would leave its worker for init to reap. */
void sym_helper_stop(struct sym_helper *helper)
{
	abandon(helper, false);
}

void sym_pool_reap(struct sym_pool *pool, int wait_ms)
{
	u64 end;
	size_t i;

	if (!pool->nr_abandoned)
		return;
	end = monotonic_ns() + wait_ms * NSEC_PER_MSEC;
	for (;;) {
		for (i = pool->nr_abandoned; i--;)
			if (waitpid(pool->abandoned[i], NULL, WNOHANG))
				pool->abandoned[i] = pool->abandoned[--pool->nr_abandoned];
		if (!pool->nr_abandoned || monotonic_ns() >= end)
			return;
		poll(NULL, 0, 1);
	}
}

void sym_pool_end(struct sym_pool *pool)
{
	size_t i;

	sym_pool_reap(pool, REAP_MS);
	for (i = 0; i < pool->nr_abandoned; i++)
		kill(pool->abandoned[i], SIGKILL);
	sym_pool_reap(pool, REAP_MS);
}

int sym_helper_ask(struct sym_helper *helper, const struct sym_request *request, const int *fds)
{
	size_t size = offsetof(struct sym_request, path) + strlen(request->path) + 1;
	int err;

	/* One that was killed while idle is no fault of this request. */
	if (!helper->pid || send_message(helper->socket, request, size, fds)) {
		abandon(helper, true);
		err = start(helper);
		if (!err)
			err = send_message(helper->socket, request, size, fds);
		if (err) {
			helper->pool->faults[SYM_FAULT_START]++;
			return err;
		}
	}
	helper->asked_ns = monotonic_ns();
	helper->progress_ns = helper->asked_ns;
	helper->limit_ns = BUSY_DEADLINES * helper->pool->deadline_ns;
	if (request->question == SYM_ASK_DEBUGINFOD) {
		helper->limit_ns = DOWNLOAD_LIMIT_NS;
		helper->progress_ns += DOWNLOAD_LIMIT_NS;
	}
	return 0;
}

/*
 * The hosts that are traced are overloaded, so a helper that is runnable or
 * keeps waking up is given longer. One hung mount can stall many requests, so
 * each stall shortens the deadline for the next.
 */
static bool has_stalled(struct sym_helper *helper)
{
	struct sym_pool *pool = helper->pool;
	u64 now = monotonic_ns();
	struct sym_status status;

	if (now - helper->asked_ns < SYM_HELPER_TICK_MS * NSEC_PER_MSEC)
		return false;
	if (now - pool->last_stall_ns > BACKOFF_LASTS_NS)
		pool->backoff = 0;
	if (!sym_proc_status(helper->pid, helper->pid, &status) &&
	    (status.state == 'R' || status.switches != helper->switches)) {
		helper->switches = status.switches;
		if (now > helper->progress_ns)
			helper->progress_ns = now;
	}
	if (now < helper->progress_ns + (pool->deadline_ns >> pool->backoff) &&
	    now < helper->asked_ns + helper->limit_ns)
		return false;
	pool->faults[SYM_FAULT_STALL]++;
	pool->last_stall_ns = now;
	if (pool->backoff < MAX_BACKOFF)
		pool->backoff++;
	return true;
}

int sym_helper_poll(struct sym_helper *helper, int wait_ms, struct sym_answer *answer)
{
	struct pollfd wait = { .fd = helper->socket, .events = POLLIN };
	struct doorbell bell;
	int i;

	*answer = (struct sym_answer){ .fds = { -1, -1 } };
	if (poll(&wait, 1, wait_ms) <= 0) {
		if (!has_stalled(helper))
			return -EINPROGRESS;
		abandon(helper, true);
		return -ETIME;
	}
	if (receive_message(helper->socket, &bell, sizeof(bell), answer->fds) != sizeof(bell) ||
	    bell.size > SYM_MAX_REPLY || bell.status > 0 || bell.status < -4095) {
		sym_answer_close(answer);
		helper->pool->faults[SYM_FAULT_CRASH]++;
		abandon(helper, true);
		return -ECHILD;
	}
	for (i = 0; i < SYM_NR_FAULTS; i++)
		helper->pool->faults[i] += bell.faults[i];
	if (bell.status) {
		sym_answer_close(answer);
		return bell.status == -EINPROGRESS ? -EIO : (int)bell.status;
	}
	answer->bytes = helper->shared;
	answer->size = bell.size;
	return 0;
}

int sym_worker_call(struct sym_helper *worker, const struct sym_request *request, const int *fds,
		    void *reply, size_t size)
{
	int err = sym_helper_ask(worker, request, fds);
	struct sym_answer answer;

	if (err)
		return err;
	do
		err = sym_helper_poll(worker, SYM_HELPER_TICK_MS, &answer);
	while (err == -EINPROGRESS);
	sym_answer_close(&answer);
	return err || sym_answer_take(&answer, reply, size) ? err : -ECHILD;
}

bool sym_answer_take(const struct sym_answer *answer, void *to, size_t size)
{
	if (answer->size != size)
		return false;
	memcpy(to, answer->bytes, size);
	return true;
}

void sym_answer_close(struct sym_answer *answer)
{
	close_fds(answer->fds);
}
