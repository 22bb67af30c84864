// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

struct unit_case *unit_cases;
bool unit_text_differed;

static __thread unsigned short generator[3];

void add_case(const char *name, void (*run)(void), unsigned int times)
{
	static struct unit_case **last = &unit_cases;

	*last = malloc(sizeof(**last));
	**last = (struct unit_case){ name, run, times };
	last = &(*last)->next;
}

void expect_failed(const char *file, int line, const char *truth, const char *what)
{
	printf("# %s:%d: not true: %s\n", file, line, truth);
	if (what)
		printf("# (%s)\n", what);
	fflush(stdout);
	abort();
}

void expect_text(char *got, const char *wanted, const char *what)
{
	if (strcmp(got, wanted)) {
		printf("# %s\n--- got\n%s\n--- wanted\n%s\n---\n", what, got, wanted);
		unit_text_differed = true;
	}
	free(got);
}

void random_seed(unsigned long long seed)
{
	memcpy(generator, &seed, sizeof(generator));
}

unsigned long long random_word(void)
{
	uint64_t high = (uint32_t)jrand48(generator);

	return high << 32 | (uint32_t)jrand48(generator);
}

unsigned long long random_below(unsigned long long limit)
{
	return (__uint128_t)random_word() * limit >> 64;
}

struct thread {
	pthread_t handle;
	pthread_barrier_t *start;
	void (*fn)(unsigned int thread);
	unsigned int number;
	unsigned long long seed;
};

static void *thread_main(void *data)
{
	struct thread *thread = data;

	random_seed(thread->seed);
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
