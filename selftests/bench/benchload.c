// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmark's workloads. Those that are timed print the nanoseconds and the
 * events of the timed part, then the same for the whole run with its warm-up.
 */
#include <err.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WARM_UP		1000
#define MAX_PAIRS	64

struct span {
	long ns;
	long events;
};

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long switches(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void print(struct span timed, struct span whole)
{
	printf("%ld %ld %ld %ld\n", timed.ns, timed.events, whole.ns, whole.events);
}

static void put(int fd, size_t size)
{
	const eventfd_t one = 1;

	if (write(fd, &one, size) != (ssize_t)size)
		err(1, "write");
}

static void get(int fd, size_t size)
{
	eventfd_t value;

	if (read(fd, &value, size) != (ssize_t)size)
		err(1, "read");
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static void set_policy(int policy, int priority)
{
	const struct sched_param param = { .sched_priority = priority };

	if (sched_setscheduler(0, policy, &param))
		err(1, "sched_setscheduler");
}

static pid_t start_process(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	return pid;
}

static void reap(void)
{
	int status;

	while (wait(&status) > 0)
		if (status)
			errx(1, "a child failed");
}

struct pairs {
	pthread_barrier_t barrier;
	long start;
	long end;
	long switches;
};

static void volley(int in, int out, int serves, long rounds)
{
	while (rounds--) {
		if (serves)
			put(out, 1);
		get(in, 1);
		if (!serves)
			put(out, 1);
	}
}

static void play(struct pairs *shared, int in, int out, int serves, long rounds)
{
	long before, unset = 0;

	volley(in, out, serves, WARM_UP);
	/* A tool reads a new program's symbols once. That is no event's cost. */
	sleep(getenv("REST") ? 3 : 0);
	volley(in, out, serves, 10);
	pthread_barrier_wait(&shared->barrier);
	before = switches(RUSAGE_SELF);
	__atomic_compare_exchange_n(&shared->start, &unset, now(), 0,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	volley(in, out, serves, rounds);
	__atomic_store_n(&shared->end, now(), __ATOMIC_RELAXED);
	__atomic_add_fetch(&shared->switches, switches(RUSAGE_SELF) - before, __ATOMIC_RELAXED);
	pthread_barrier_wait(&shared->barrier);
	exit(0);
}

/* These set what each side reads, and what the other writes for it. */
static void open_pipes(int ends[2][2])
{
	if (pipe(ends[0]) || pipe(ends[1]))
		err(1, "pipe");
}

static void open_tcp(int ends[2][2])
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);
	const int on = 1;
	int server;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) ||
	    connect(client, (void *)&address, size))
		err(1, "TCP on loopback");
	server = accept(listener, NULL, NULL);
	if (setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)))
		err(1, "TCP_NODELAY");
	ends[0][0] = ends[1][1] = server;
	ends[1][0] = ends[0][1] = client;
}

/* On each CPU, two processes hand a byte back and forth. */
static void run_switch(long events, long cpus, void (*open_ends)(int ends[2][2]))
{
	struct pairs *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long start = now();
	pthread_barrierattr_t attr;

	if (shared == MAP_FAILED)
		err(1, "mmap");
	pthread_barrierattr_init(&attr);
	pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->barrier, &attr, 2 * cpus);

	for (int cpu = 0; cpu < cpus; cpu++) {
		int ends[2][2];

		open_ends(ends);
		for (int side = 0; side < 2; side++) {
			if (start_process())
				continue;
			pin(cpu);
			prctl(PR_SET_NAME, "bench-timed");
			play(shared, ends[side][0], ends[!side][1], side, events / cpus / 2);
		}
	}
	reap();
	print((struct span){ shared->end - shared->start, shared->switches },
	      (struct span){ now() - start, switches(RUSAGE_CHILDREN) });
}

/*
 * A task that preempts its waker saves that one a sleep and a wakeup. With
 * several CPUs, how often that happens differs from one run to the next.
 */
static void run_pairs(long events, long cpus)
{
	set_policy(SCHED_BATCH, 0);
	run_switch(events, cpus, open_pipes);
}

static long overload_rounds;

static void *spin_and_yield(void *barrier)
{
	pthread_barrier_wait(barrier);
	for (long round = overload_rounds; round; round--) {
		for (int i = 0; i < 25000; i++)
			__asm__ volatile("");
		sched_yield();
	}
	pthread_barrier_wait(barrier);
	return NULL;
}

/* Real-time threads take turns of some 50,000 instructions. From 200 on, all wait over 10 ms. */
static void run_overload(long events, long threads)
{
	long start = now(), before, timed;
	pthread_barrier_t barrier;
	pthread_attr_t attr;
	pthread_t thread;

	overload_rounds = events / threads;
	prctl(PR_SET_NAME, "bench-timed");
	set_policy(SCHED_FIFO, 1);
	pthread_barrier_init(&barrier, NULL, threads + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 32768);
	for (long i = 0; i < threads; i++)
		if (pthread_create(&thread, &attr, spin_and_yield, &barrier))
			errx(1, "cannot start thread %ld", i);
	sched_yield();

	before = switches(RUSAGE_SELF);
	timed = now();
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	print((struct span){ now() - timed, switches(RUSAGE_SELF) - before },
	      (struct span){ now() - start, switches(RUSAGE_SELF) - 2 * threads });
}

static int *ring;

static void *pass_on(void *seat)
{
	const int *fd = seat;

	for (;;) {
		get(fd[0], sizeof(eventfd_t));
		put(fd[1], sizeof(eventfd_t));
	}
	return NULL;
}

static void go_round(long threads, long rounds)
{
	while (rounds--) {
		put(ring[0], sizeof(eventfd_t));
		get(ring[threads - 1], sizeof(eventfd_t));
	}
}

/* A token goes round a ring of threads, so that each switch is to another. */
static void run_ring(long events, long threads)
{
	const struct rlimit files = { threads + 64, threads + 64 };
	long start = now(), before, timed;
	pthread_attr_t attr;
	pthread_t thread;

	ring = calloc(threads, sizeof(*ring));
	if (!ring || setrlimit(RLIMIT_NOFILE, &files))
		err(1, "room for %ld threads", threads);
	for (long i = 0; i < threads; i++)
		ring[i] = eventfd(0, 0);
	prctl(PR_SET_NAME, "bench-timed");
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 32768);
	pthread_attr_setguardsize(&attr, 0);
	for (long i = 0; i < threads - 1; i++)
		if (pthread_create(&thread, &attr, pass_on, &ring[i]))
			errx(1, "cannot start thread %ld", i);

	go_round(threads, 2 + WARM_UP / threads);
	before = switches(RUSAGE_SELF);
	timed = now();
	go_round(threads, events / threads);
	timed = now() - timed;
	print((struct span){ timed, switches(RUSAGE_SELF) - before },
	      (struct span){ now() - start, switches(RUSAGE_SELF) });
}

/* A write and a read of one's own pipe each lock and unlock its mutex once. */
static void run_mutex(long events)
{
	long start = now(), timed;
	int fds[2];

	if (pipe(fds))
		err(1, "pipe");
	prctl(PR_SET_NAME, "bench-timed");
	volley(fds[0], fds[1], 1, WARM_UP);
	timed = now();
	volley(fds[0], fds[1], 1, events / 2);
	print((struct span){ now() - timed, events },
	      (struct span){ now() - start, events + 2 * WARM_UP });
}

/* Each sleep is under a new name, and so a new row. */
static void run_rows(long rows, long first)
{
	const struct timespec nap = { .tv_nsec = 20000 };
	char name[32];

	for (long i = first; i < first + rows; i++) {
		snprintf(name, sizeof(name), "row%ld", i);
		prctl(PR_SET_NAME, name);
		nanosleep(&nap, NULL);
	}
}

/* One long run, which keeps another task waiting for the CPU. */
static void run_hog(long ms)
{
	long end = now() + ms * 1000000;

	pin(0);
	prctl(PR_SET_NAME, "bench-hog");
	set_policy(SCHED_FIFO | SCHED_RESET_ON_FORK, 1);
	if (!start_process())
		exit(0);
	while (now() < end)
		for (int i = 0; i < 100000; i++)
			asm volatile("");
	reap();
}

/* Print how late a real-time task is woken at worst, until @command ends. */
static void run_meter(char **command)
{
	long worst = 0, due;
	int status;

	if (!start_process()) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	set_policy(SCHED_FIFO, 1);
	while (!waitpid(-1, &status, WNOHANG)) {
		const struct timespec nap = { .tv_nsec = 20000 };

		due = now() + nap.tv_nsec;
		nanosleep(&nap, NULL);
		due = now() - due;
		worst = due > worst ? due : worst;
	}
	if (status)
		errx(1, "%s failed", command[0]);
	fprintf(stderr, "%ld\n", worst);
}

static void *stay(void *result)
{
	pause();
	return result;
}

/* So many blocked threads, until it is killed. */
static void run_crowd(long threads)
{
	pthread_attr_t attr;
	pthread_t thread;

	prctl(PR_SET_NAME, "bench-crowd");
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 32768);
	pthread_attr_setguardsize(&attr, 0);
	while (--threads)
		if (pthread_create(&thread, &attr, stay, NULL))
			errx(1, "cannot start a thread");
	pause();
}

/* Print the least time that one of so many drains takes. The instance is stdin. */
static void run_drains(long drains)
{
	static char snapshot[1 << 16];
	long least = LONG_MAX, took;

	while (drains--) {
		took = now();
		if (write(STDIN_FILENO, "drain", 5) != 5)
			err(1, "drain");
		took = now() - took;
		least = took < least ? took : least;
		while (read(STDIN_FILENO, snapshot, sizeof(snapshot)) > 0)
			;
		usleep(10000);
	}
	printf("%ld\n", least);
}

static pid_t measured;

static void forward(int number)
{
	kill(measured, number);
}

/* Write a command's CPU nanoseconds and peak KiB to a file. SIGINT reaches it. */
static int run_cost(const char *path, char **command)
{
	struct rusage usage;
	FILE *file;
	int status;

	measured = start_process();
	if (!measured) {
		signal(SIGINT, SIG_DFL);
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	signal(SIGINT, forward);
	file = fopen(path, "w");
	if (wait4(measured, &status, 0, &usage) < 0 || !file)
		err(1, "%s", path);
	fprintf(file, "%ld %ld\n",
		(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000L +
		(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000, usage.ru_maxrss);
	return fclose(file) || status;
}

/* Returns once something has been written in @folder, and then nothing for a while. */
static void run_written(const char *folder)
{
	struct pollfd watch = { .fd = inotify_init(), .events = POLLIN };
	char events[4096];

	if (inotify_add_watch(watch.fd, folder, IN_MODIFY) < 0)
		err(1, "%s", folder);
	do {
		if (read(watch.fd, events, sizeof(events)) < 0)
			err(1, "%s", folder);
	} while (poll(&watch, 1, 100) > 0);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";
	long first = argc > 2 ? atol(argv[2]) : 0;
	long second = argc > 3 ? atol(argv[3]) : 1;

	if (!strcmp(mode, "cost") && argc > 3)
		return run_cost(argv[2], argv + 3);

	if (!strcmp(mode, "switch"))
		run_switch(first, 1, open_pipes);
	else if (!strcmp(mode, "tcp"))
		run_switch(first, 1, open_tcp);
	else if (!strcmp(mode, "pairs") && second > 0 && second <= MAX_PAIRS)
		run_pairs(first, second);
	else if (!strcmp(mode, "ring") && second > 1)
		run_ring(first, second);
	else if (!strcmp(mode, "overload") && second > 1)
		run_overload(first, second);
	else if (!strcmp(mode, "mutex"))
		run_mutex(first);
	else if (!strcmp(mode, "rows"))
		run_rows(first, second);
	else if (!strcmp(mode, "crowd") && first > 0)
		run_crowd(first);
	else if (!strcmp(mode, "meter"))
		run_meter(argv + 2);
	else if (!strcmp(mode, "drains"))
		run_drains(first);
	else if (!strcmp(mode, "hog"))
		run_hog(first);
	else if (!strcmp(mode, "written"))
		run_written(argv[2]);
	else
		errx(2, "usage: switch|tcp EVENTS | pairs EVENTS CPUS | ring EVENTS THREADS |\n"
			"\tmutex EVENTS | rows ROWS [FIRST] | hog MS | crowd THREADS |\n"
			"\toverload EVENTS THREADS | drains DRAINS | meter COMMAND... |\n"
			"\tcost FILE COMMAND... | written FOLDER");
	return 0;
}
