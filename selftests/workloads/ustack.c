// SPDX-License-Identifier: GPL-2.0
/*
 * Sleeps below a known chain of calls. ustack.mk builds it in many ways.
 *
 * Usage: ustack MODE MICROSECONDS NAPS [ARGUMENT...]
 *
 * With 0 naps it goes on for ever. It prints "ready" when it is set up.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "ustack/machine.h"

#define FRAME __attribute__((noipa))

#ifndef INNER
#define INNER inner
#endif

static struct timespec length;
static long naps;
static char **arguments;
static int channel[2];

static void announce(void)
{
	static int said;

	if (!__atomic_exchange_n(&said, 1, __ATOMIC_RELAXED))
		dprintf(STDOUT_FILENO, "ready\n");
}

static int goes_on(long nap)
{
	if (!nap)
		announce();
	return !naps || nap < naps;
}

static FRAME void INNER(void)
{
	for (long nap = 0; goes_on(nap); nap++)
		nanosleep(&length, NULL);
}

static FRAME void middle(void)
{
	INNER();
}

static FRAME void outer(void)
{
	middle();
}

/* The two callers have frames of one size, and the second waits twice as often. */
static FRAME void nap_once(void)
{
	nanosleep(&length, NULL);
}

static FRAME void first_caller(void)
{
	nap_once();
}

static FRAME void second_caller(void)
{
	nap_once();
}

/* Its frame has a size that only the frame pointer knows. */
static FRAME void takes_turns(void)
{
	for (long nap = 0; goes_on(nap); nap++) {
		volatile char room[1 + nap % 100];

		room[0] = 0;
		if (nap % 3 + room[0])
			second_caller();
		else
			first_caller();
	}
}

static FRAME void calls_leaf(void)
{
	for (long nap = 0; goes_on(nap); nap++)
		leaf(&length);
}

static FRAME void in_leaf(void)
{
	calls_leaf();
}

/* The junk is a well-formed chain of records, with return addresses of calls that are over. */
static FRAME void *decoy(void)
{
	return __builtin_return_address(0);
}

static FRAME void *finished_long_ago(void)
{
	return decoy();
}

static FRAME void in_junk(void)
{
	void *stale = finished_long_ago();
	void *records[] = { &records[2], stale, &records[4], stale, NULL, stale };

	for (long nap = 0; goes_on(nap); nap++)
		clobbering_leaf(&length, records);
}

static FRAME void with_secret(void)
{
	char secret[64];

	snprintf(secret, sizeof(secret), "%s", arguments[0]);
	outer();
	__asm__ volatile("" : : "r" (secret) : "memory");
}

static FRAME void handler(int signal)
{
	(void)signal;
	outer();
}

static FRAME void interrupted(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	kill(getpid(), SIGUSR1);
}

static FRAME void on_own_stack(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	kill(getpid(), SIGUSR1);
}

/* As if a page had been swapped out, or unmapped for NUMA balancing. */
static FRAME void with_a_hole(void)
{
	size_t page = getpagesize();
	char room[3 * page];
	char *hole = room + -(size_t)room % page;

	mprotect(hole, page, PROT_NONE);
	outer();
	mprotect(hole, page, PROT_READ | PROT_WRITE);
}

static FRAME void recurse(int depth)
{
	volatile char room[2048];

	room[0] = 0;
	if (depth > room[0])
		recurse(depth - 1);
	else
		INNER();
}

static FRAME void deep(void)
{
	recurse(50);
}

static FRAME void cxx(void) asm("_ZN4demo5Queue3popEi");
static FRAME void rust_legacy(void) asm("_ZN4demo4pool4park17h0123456789abcdefE");
static FRAME void rust_v0(void) asm("_RNvNtCs1234_4demo4task4wait");

static void rust_v0(void)
{
	INNER();
}

static void rust_legacy(void)
{
	rust_v0();
}

static void cxx(void)
{
	rust_legacy();
}

/* Runs generated code, which it names in a perf map. */
static FRAME void in_jit(void)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	int fd;

	if (code == MAP_FAILED)
		err(1, "mmap");
#ifdef __aarch64__
	/* There a record does not tell where its frame ends, so the caller needs one too. */
	asm volatile("" : : "r"(__builtin_frame_address(0)));
#endif
	memcpy(code, jit_code, sizeof(jit_code));
	__builtin___clear_cache(code, code + sizeof(jit_code));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	dprintf(fd, "%lx 40 replaced\n%lx %zx JS:hot loop\n", (long)code, (long)code,
		sizeof(jit_code));
	((void (*)(void (*)(void)))code)(INNER);
}

/* Replaces the program's code with an anonymous copy. The last call makes perf tell of it. */
static int move_code(struct dl_phdr_info *program, size_t size, void *unused)
{
	const size_t page = getpagesize();

	for (int i = 0; i < program->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &program->dlpi_phdr[i];
		size_t start = (program->dlpi_addr + segment->p_vaddr) & -page;
		char *copy;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		size = (program->dlpi_addr + segment->p_vaddr + segment->p_memsz - start) & -page;
		copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(copy, (void *)start, size);
		__builtin___clear_cache(copy, copy + size);
		if (mprotect(copy, size, PROT_READ | PROT_EXEC) ||
		    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED ||
		    mprotect((void *)start, size, PROT_READ | PROT_WRITE | PROT_EXEC))
			err(1, "cannot move the code");
	}
	return !unused;
}

#ifdef PADDING
/* The linker puts this after the rest of the code. */
asm(".pushsection padding, \"ax\"; .skip " PADDING "; .popsection");
#endif

static FRAME void on_huge_pages(void)
{
	dl_iterate_phdr(move_code, NULL);
	outer();
}

/* Each library lands where the one before was. */
static FRAME void in_libraries(void)
{
	for (char **path = arguments; *path; path++) {
		void *library = dlopen(*path, RTLD_NOW);

		if (!library)
			errx(1, "%s", dlerror());
		((void (*)(void (*)(void)))dlsym(library, "enter"))(INNER);
		dlclose(library);
	}
}

static FRAME void before_exec(void)
{
	INNER();
	execv(arguments[0], arguments);
	err(1, "%s", arguments[0]);
}

static FRAME void in_child(void)
{
	if (fork())
		wait(NULL);
	else
		outer();
}

static FRAME void writer(void)
{
	nanosleep(&length, NULL);
	if (write(channel[1], "", 1) < 0)
		err(1, "write");
}

/* Is woken by its child. */
static FRAME void reader(void)
{
	char byte;

	if (pipe(channel))
		err(1, "pipe");
	if (!fork())
		writer();
	else if (read(channel[0], &byte, 1) < 0)
		err(1, "read");
}

static FRAME void *worker(void *unused)
{
	outer();
	return unused;
}

static void start(void *(*function)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	if (pthread_create(&thread, &attr, function, NULL))
		errx(1, "pthread_create failed");
}

/* The leader exits, and takes the process's files in /proc with it. */
static FRAME void threads(void)
{
	for (long nr = strtol(arguments[0], NULL, 0); nr; nr--)
		start(worker);
	syscall(SYS_exit, 0);
}

static FRAME void spin(void)
{
	struct timespec now;

	for (long nap = 0; goes_on(nap); nap++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Runs the arguments after the first, as often as that one says. */
static FRAME void storm(void)
{
	for (long nr = strtol(arguments[0], NULL, 0); nr; nr--) {
		if (posix_spawn(NULL, arguments[1], NULL, NULL, arguments + 1, environ))
			errx(1, "cannot run %s", arguments[1]);
		wait(NULL);
	}
}

/* The child cannot open the FIFO, and so does not get to its exec. */
static FRAME void spawner(void)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, arguments[0], O_RDONLY, 0);
	announce();
	posix_spawn(NULL, "/", &actions, NULL, arguments, environ);
	INNER();
}

static FRAME void vforker(void)
{
	announce();
	if (!vfork())
		_exit(open(arguments[0], O_RDONLY) < 0);
	INNER();
}

static FRAME int compare(const void *a, const void *b)
{
	INNER();
	return a != b;
}

static FRAME void sorter(void)
{
	char items[2] = "";

	qsort(items, 2, 1, compare);
}

/* Makes many mapping records in a short time. */
static FRAME void flood(void)
{
	for (long nr = strtol(arguments[0], NULL, 0); nr; nr--)
		munmap(mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}

/* A fault through /proc/self/mem waits for the file with mmap_lock held. */
static FRAME void *fault(void *unused)
{
	int mem = open("/proc/self/mem", O_RDONLY), fd = open(arguments[0], O_RDONLY);
	char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0), byte;

	if (page == MAP_FAILED)
		err(1, "%s", arguments[0]);
	announce();
	raise(SIGSTOP);
	if (pread(mem, &byte, 1, (off_t)page) < 0)
		err(1, "pread");
	return unused;
}

/* Stops until the file system has been hung. Then a writer queues, and all readers behind it. */
static FRAME void stuck(void)
{
	start(fault);
	for (;;) {
		munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
		usleep(10000);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "plain", outer }, { "leaf", in_leaf }, { "junk", in_junk },
		{ "signal", interrupted }, { "deep", deep }, { "mangled", cxx },
		{ "jit", in_jit }, { "dlopen", in_libraries }, { "exec", before_exec },
		{ "fork", in_child }, { "threads", threads }, { "spin", spin },
		{ "storm", storm }, { "flood", flood }, { "stuck", stuck }, { "pipe", reader },
		{ "secret", with_secret }, { "spawn", spawner }, { "vfork", vforker },
		{ "sort", sorter }, { "altstack", on_own_stack }, { "huge", on_huge_pages },
		{ "turns", takes_turns }, { "hole", with_a_hole },
	};
	long us;

	if (argc < 4)
		errx(2, "usage: ustack MODE MICROSECONDS NAPS [ARGUMENT...]");
	us = strtol(argv[2], NULL, 0);
	length = (struct timespec){ us / 1000000, us % 1000000 * 1000 };
	naps = strtol(argv[3], NULL, 0);
	arguments = argv + 4;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	errx(2, "no mode %s", argv[1]);
}
