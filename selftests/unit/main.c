// SPDX-License-Identifier: GPL-2.0
/* unit SEED ROUNDS: run each test in a process of its own, and print KTAP. */
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

static struct test {
	const char *name;
	void (*run)(void);
	unsigned int times;
} tests[64];

static unsigned int nr_tests;
static __thread unsigned short generator[3];

void add_test(const char *name, void (*run)(void), unsigned int times)
{
	expect(nr_tests < ARRAY_SIZE(tests));
	tests[nr_tests++] = (struct test){ name, run, times };
}

void failed(const char *file, int line, const char *truth)
{
	printf("# %s:%d: not true: %s\n", file, line, truth);
	abort();
}

static void seed_with(u64 seed)
{
	memcpy(generator, &seed, sizeof(generator));
}

u64 random_word(void)
{
	u64 high = (u32)jrand48(generator);

	return high << 32 | (u32)jrand48(generator);
}

u64 random_below(u64 limit)
{
	return (__uint128_t)random_word() * limit >> 64;
}

struct thread {
	pthread_t handle;
	pthread_barrier_t *start;
	void (*fn)(unsigned int thread);
	unsigned int number;
	u64 seed;
};

static void *thread_main(void *data)
{
	struct thread *thread = data;

	seed_with(thread->seed);
	pthread_barrier_wait(thread->start);
	thread->fn(thread->number);
	return NULL;
}

void in_threads(void (*fn)(unsigned int thread))
{
	struct thread threads[NR_THREADS];
	pthread_barrier_t start;

	pthread_barrier_init(&start, NULL, NR_THREADS);
	for (unsigned int i = 0; i < NR_THREADS; i++) {
		threads[i] = (struct thread){ 0, &start, fn, i, random_word() };
		expect(!pthread_create(&threads[i].handle, NULL, thread_main, &threads[i]));
	}
	for (unsigned int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i].handle, NULL);
}

static bool passes(const struct test *test, u64 seed, u64 rounds)
{
	pid_t child = fork();
	int status;

	if (child)
		return waitpid(child, &status, 0) == child && !status;

	/* A list that has become a loop is a failure, not a hang. */
	alarm(120 * rounds);
	seed_with(seed);
	for (u64 i = 0; i < rounds * test->times; i++)
		test->run();
	exit(0);
}

int main(int argc, char **argv)
{
	unsigned int passed = 0;
	u64 seed, rounds;

	if (argc != 3 || kstrtou64(argv[1], 10, &seed) || kstrtou64(argv[2], 10, &rounds) ||
	    !rounds) {
		fputs("usage: unit SEED ROUNDS\n", stderr);
		return 2;
	}

	setlinebuf(stdout);
	printf("KTAP version 1\n1..%u\n# seed %llu\n", nr_tests, seed);
	for (unsigned int i = 0; i < nr_tests; i++) {
		bool ok = passes(&tests[i], seed, rounds);

		printf("%sok %u %s\n", ok ? "" : "not ", i + 1, tests[i].name);
		passed += ok;
	}
	printf("%u passed, %u failed\n", passed, nr_tests - passed);
	return passed != nr_tests;
}
