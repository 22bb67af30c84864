// SPDX-License-Identifier: GPL-2.0
/*
 * act STEP...: do these things in turn, and measure them.
 *
 *   name=NAME	Take this name.
 *   cpu=N	Stay on this CPU; "hop" moves on to the next one.
 *   fifo=PRIO	Become a real-time task, or with 0 an ordinary one.
 *   join=DIR	Move into this cgroup.
 *   sleep=MS	Sleep; fractions too.
 *   spin=MS	Compute in user mode; for ever with 0.
 *   yield	Let another task have the CPU.
 *   stop	Stop, until SIGCONT.
 *   pause	Sleep until SIGUSR1, which also ends a wait in the fixture.
 *   signal=PID	Send it SIGCONT.
 *   await=PID	Poll until that task is asleep.
 *   read=FIFO, write=FIFO
 *		Move one byte.
 *   kernel=SCRIPT
 *		Run this in the fixture module: see fixture/steps.c.
 *   touch=FILE	Create it.
 *   grab=FILE	Keep an O_PATH descriptor of it, as number 9.
 *   flock=FILE, lockf=FILE
 *		Lock it in that way, for good.
 *   append=FILE	Write 4 KiB to its end. fsync=FILE syncs it.
 *   map=FILE	Map it. "scan" reads a byte of each page, and peek=PID one of that task's.
 *   grow=MIB	Use so much more memory.
 *   listen=PATH	Accept a connection on this socket. ask=PATH makes one, and awaits a byte.
 *   log=FILE	From here on, append a line of JSON for each step.
 *
 * These apply to the steps up to the matching "end", or else to all the rest:
 *
 *   repeat=N	Do them N times; for ever with 0.
 *   threads=N, forks=N
 *		Do them in N new threads or processes at once, and wait for those.
 *   series=N	Do them in N new processes, one after another.
 *
 * And the remaining arguments are a command after "exec".
 *
 * A line of the log has "comm", "tid", "step", "wall_ns" and "cpu_ns". The step
 * was off the CPU for at most "wall_ns", and for at least their difference, less
 * the time that the scheduler took to pick another task.
 * "slept" counts its voluntary switches, and "preempted" the others. "kernel" has
 * the fixture's "begin_ns", "end_ns" and "result" for each step of a script.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FIXTURE		"/dev/schedprobe_fixture"
#define THREAD_STACK	(128 * 1024)
#define MAPPING		0x10000000
#define PAGE		4096

struct block {
	char **first;
	char **end;
};

static int log_fd = -1;
static long mapped;
static __thread char kernel_steps[2560];

static void run(const struct block *block);

static long long read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static double number(const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || value < 0)
		errx(2, "'%s' is not 0 or more", text);
	return value;
}

static int must_open(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC, 0644);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static int put(const char *path, const char *text)
{
	int fd = must_open(path, O_RDWR);

	if (write(fd, text, strlen(text)) < 0)
		err(1, "writing '%s' to %s", text, path);
	return fd;
}

static bool pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

static void act_name(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static void act_cpu(const char *cpu)
{
	if (!pin(number(cpu)))
		err(1, "cpu=%s", cpu);
}

static void act_hop(const char *unused __attribute__((unused)))
{
	if (!pin(sched_getcpu() + 1))
		pin(0);
}

static void act_fifo(const char *priority)
{
	struct sched_param param = { .sched_priority = number(priority) };

	if (sched_setscheduler(0, param.sched_priority ? SCHED_FIFO : SCHED_OTHER, &param))
		err(1, "fifo=%s", priority);
}

static void act_join(const char *dir)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/cgroup.procs", dir);
	close(put(path, "0"));
}

static void act_sleep(const char *ms)
{
	long long ns = number(ms) * 1e6;
	struct timespec left = { ns / 1000000000, ns % 1000000000 };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

static void act_spin(const char *ms)
{
	long long ns = number(ms) * 1e6, start = read_ns(CLOCK_MONOTONIC);

	/* Reading the clock can be a system call. */
	do {
		for (int i = 0; i < 100000; i++)
			__asm__ volatile("");
	} while (!ns || read_ns(CLOCK_MONOTONIC) - start < ns);
}

static void act_yield(const char *unused __attribute__((unused)))
{
	sched_yield();
}

static void act_stop(const char *unused __attribute__((unused)))
{
	raise(SIGSTOP);
}

static void act_pause(const char *unused __attribute__((unused)))
{
	sigset_t none;

	sigemptyset(&none);
	sigsuspend(&none);
}

static void act_signal(const char *pid)
{
	if (kill(number(pid), SIGCONT))
		err(1, "signal=%s", pid);
}

static void act_await(const char *pid)
{
	char path[64], line[128] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%s/stat", pid);
	fd = must_open(path, O_RDONLY);
	while (!strstr(line, ") S ") && !strstr(line, ") D ")) {
		usleep(1000);
		if (pread(fd, line, sizeof(line) - 1, 0) <= 0)
			err(1, "%s", path);
	}
	close(fd);
}

static void act_read(const char *path)
{
	int fd = must_open(path, O_RDWR);
	char byte;

	if (read(fd, &byte, 1) != 1)
		err(1, "%s", path);
	close(fd);
}

static void act_write(const char *path)
{
	close(put(path, "x"));
}

static void act_kernel(const char *script)
{
	FILE *file = fdopen(put(FIXTURE, script), "r");
	unsigned long long begin, end;
	int result, len = 0;

	while (log_fd >= 0 && fscanf(file, "%llu %llu %d", &begin, &end, &result) == 3)
		len += sprintf(kernel_steps + len,
			       "%s{\"begin_ns\":%llu,\"end_ns\":%llu,\"result\":%d}",
			       len ? "," : "", begin, end, result);
	fclose(file);
}

static void act_touch(const char *path)
{
	close(must_open(path, O_WRONLY | O_CREAT));
}

static void act_grab(const char *path)
{
	dup2(must_open(path, O_PATH), 9);
}

static void act_flock(const char *path)
{
	if (flock(must_open(path, O_RDWR | O_CREAT), LOCK_EX))
		err(1, "%s", path);
}

static void act_lockf(const char *path)
{
	if (lockf(must_open(path, O_RDWR | O_CREAT), F_LOCK, 0))
		err(1, "%s", path);
}

static void act_append(const char *path)
{
	int fd = must_open(path, O_WRONLY | O_CREAT | O_APPEND);
	static const char zeros[PAGE];

	if (write(fd, zeros, PAGE) != PAGE)
		err(1, "%s", path);
	close(fd);
}

static void act_fsync(const char *path)
{
	int fd = must_open(path, O_WRONLY);

	if (fsync(fd))
		err(1, "%s", path);
	close(fd);
}

static void act_map(const char *path)
{
	int fd = must_open(path, O_RDONLY);

	mapped = lseek(fd, 0, SEEK_END) ?: PAGE;
	if (mmap((void *)MAPPING, mapped, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == MAP_FAILED)
		err(1, "%s", path);
}

static void act_scan(const char *unused __attribute__((unused)))
{
	for (long at = 0; at < mapped; at += PAGE)
		__atomic_load_n((char *)MAPPING + at, __ATOMIC_SEQ_CST);
}

static void act_peek(const char *pid)
{
	char path[64], byte;

	snprintf(path, sizeof(path), "/proc/%s/mem", pid);
	if (pread(must_open(path, O_RDONLY), &byte, 1, MAPPING) != 1)
		err(1, "%s", path);
}

static void act_grow(const char *mib)
{
	long bytes = number(mib) * 1024 * 1024;
	char *pages = mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "grow=%s", mib);
	for (long at = 0; at < bytes; at += PAGE)
		pages[at] = 1;
}

static int socket_for(const char *path, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ AF_UNIX, "" };
	snprintf(address->sun_path, sizeof(address->sun_path), "%s", path);
	return socket(AF_UNIX, SOCK_STREAM, 0);
}

static void act_listen(const char *path)
{
	struct sockaddr_un address;
	int fd = socket_for(path, &address);

	if (bind(fd, &address, sizeof(address)) || listen(fd, 1) || accept(fd, NULL, NULL) < 0)
		err(1, "%s", path);
}

static void act_ask(const char *path)
{
	struct sockaddr_un address;
	int fd = socket_for(path, &address);
	char byte;

	if (connect(fd, &address, sizeof(address)) || read(fd, &byte, 1) != 1)
		err(1, "%s", path);
}

static void act_log(const char *path)
{
	log_fd = must_open(path, O_WRONLY | O_CREAT | O_APPEND);
}

static void act_repeat(const struct block *block, long times)
{
	for (long i = 0; !times || i < times; i++)
		run(block);
}

static void *thread_main(void *block)
{
	run(block);
	return NULL;
}

static void act_threads(const struct block *block, long nr)
{
	pthread_t *threads = calloc(nr, sizeof(*threads));
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	pthread_attr_setguardsize(&attr, 0);
	for (long i = 0; i < nr; i++) {
		errno = pthread_create(&threads[i], &attr, thread_main, (void *)block);
		if (errno)
			err(1, "thread %ld", i);
	}
	for (long i = 0; i < nr; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void act_forks(const struct block *block, long nr)
{
	int status;

	for (long i = 0; i < nr; i++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			run(block);
			_exit(0);
		}
	}
	while (nr--) {
		if (wait(&status) < 0 || status)
			errx(1, "a child failed");
	}
}

static void act_series(const struct block *block, long nr)
{
	for (long i = 0; !nr || i < nr; i++)
		act_forks(block, 1);
}

static const struct verb {
	const char *name;
	void (*step)(const char *arg);
	void (*block)(const struct block *block, long nr);
} verbs[] = {
#define STEP(verb)	{ .name = #verb, .step = act_##verb }
#define BLOCK(verb)	{ .name = #verb, .block = act_##verb }
	STEP(name), STEP(cpu), STEP(hop), STEP(fifo), STEP(join), STEP(sleep), STEP(spin),
	STEP(yield), STEP(stop), STEP(pause), STEP(await), STEP(read), STEP(write),
	STEP(signal), STEP(kernel), STEP(touch), STEP(grab), STEP(log), STEP(flock),
	STEP(lockf), STEP(append), STEP(fsync), STEP(map), STEP(scan), STEP(peek), STEP(grow),
	STEP(listen), STEP(ask),
	BLOCK(repeat), BLOCK(threads), BLOCK(forks), BLOCK(series),
	{ .name = "end" }, { .name = "exec" },
};

static const struct verb *verb_of(const char *word)
{
	size_t len = strcspn(word, "=");

	for (size_t i = 0; i < sizeof(verbs) / sizeof(verbs[0]); i++) {
		if (!strncmp(verbs[i].name, word, len) && !verbs[i].name[len])
			return &verbs[i];
	}
	errx(2, "there is no step '%s'", word);
}

static const char *arg_of(const char *word)
{
	const char *equals = strchr(word, '=');

	return equals ? equals + 1 : "";
}

static void measure(const struct verb *verb, const char *word)
{
	char comm[16] = "", line[4096];
	struct rusage before, after;
	long long wall_ns, cpu_ns;
	int len;

	kernel_steps[0] = '\0';
	getrusage(RUSAGE_THREAD, &before);
	cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
	wall_ns = read_ns(CLOCK_MONOTONIC);
	verb->step(arg_of(word));
	wall_ns = read_ns(CLOCK_MONOTONIC) - wall_ns;
	cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	getrusage(RUSAGE_THREAD, &after);

	prctl(PR_GET_NAME, comm);
	len = sprintf(line, "{\"comm\":\"%s\",\"tid\":%ld,\"step\":\"%.600s\",", comm,
		      syscall(SYS_gettid), word);
	len += sprintf(line + len, "\"wall_ns\":%lld,\"cpu_ns\":%lld,\"slept\":%ld,",
		       wall_ns, cpu_ns, after.ru_nvcsw - before.ru_nvcsw);
	len += sprintf(line + len, "\"preempted\":%ld,", after.ru_nivcsw - before.ru_nivcsw);
	len += sprintf(line + len, "\"kernel\":[%s]}\n", kernel_steps);
	if (write(log_fd, line, len) != len)
		err(1, "the log");
}

/* The "end" of the block that starts at @word, or else @limit. */
static char **end_of(char **word, char **limit)
{
	for (int depth = 1; word < limit; word++) {
		if (!strcmp(*word, "exec"))
			return limit;
		depth += verb_of(*word)->block ? 1 : -!strcmp(*word, "end");
		if (!depth)
			return word;
	}
	return limit;
}

static void run(const struct block *block)
{
	for (char **word = block->first; word < block->end; word++) {
		const struct verb *verb = verb_of(*word);

		if (verb->block) {
			struct block inner = { word + 1, end_of(word + 1, block->end) };

			verb->block(&inner, number(arg_of(*word)));
			word = inner.end;
		} else if (!strcmp(*word, "exec") && word[1]) {
			execvp(word[1], word + 1);
			err(1, "%s", word[1]);
		} else if (!verb->step) {
			errx(2, "'%s' is out of place", *word);
		} else if (log_fd >= 0) {
			measure(verb, *word);
		} else {
			verb->step(arg_of(*word));
		}
	}
}

static void ignore(int signal __attribute__((unused)))
{
}

int main(int argc, char **argv)
{
	struct block all = { argv + 1, argv + argc };

	signal(SIGUSR1, ignore);
	run(&all);
	return 0;
}
