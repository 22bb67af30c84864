// SPDX-License-Identifier: GPL-2.0
/*
 * convoy MODE: beside a pool of 40 idle threads,
 *
 *   sleep, spin	6 workers take turns at a lock, and do this while they have it;
 *   deadlock		2 workers each wait for the lock that the other has.
 *
 * It creates the file "ready" once all threads are there.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define noinline	__attribute__((__noinline__))

#define NR_IDLE		40
#define NR_WORKERS	6

static pthread_mutex_t locks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t started;
static const char *mode;

/* Half of them wake up now and then, as pools do. */
static void *await_job(void *index)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t job = PTHREAD_COND_INITIALIZER;
	struct timespec until;

	prctl(PR_SET_NAME, "pool");
	pthread_barrier_wait(&started);
	pthread_mutex_lock(&lock);
	do {
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_sec += (long)index % 2 ? 1 : 100000;
	} while (pthread_cond_timedwait(&job, &lock, &until));
	return NULL;
}

static noinline void sleep_with_lock(void)
{
	if (usleep(20000))
		err(1, "usleep");
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* By the clock, so that a slow guest too fits several rounds in a window. */
static noinline void spin_with_lock(void)
{
	long long until = now_ms() + 50;

	do {
		for (int i = 0; i < 500000; i++)
			__asm__ volatile("");
	} while (now_ms() < until);
}

static void *take_turns(void *unused)
{
	static unsigned int turns;
	unsigned int mine;

	prctl(PR_SET_NAME, "worker");
	pthread_barrier_wait(&started);
	while (!pthread_mutex_lock(&locks[0])) {
		mine = __atomic_add_fetch(&turns, 1, __ATOMIC_RELAXED);
		if (strcmp(mode, "spin") == 0)
			spin_with_lock();
		else
			sleep_with_lock();
		pthread_mutex_unlock(&locks[0]);
		/* Or it would take the lock again before the next one is up. */
		do {
			usleep(5000);
		} while (__atomic_load_n(&turns, __ATOMIC_RELAXED) == mine);
	}
	return unused;
}

static void *take_both(void *index)
{
	prctl(PR_SET_NAME, "worker");
	pthread_mutex_lock(&locks[(long)index]);
	pthread_barrier_wait(&started);
	pthread_mutex_lock(&locks[!index]);
	return NULL;
}

static void start(void *(*function)(void *), long nr)
{
	pthread_t thread;

	for (long i = 0; i < nr; i++) {
		if (pthread_create(&thread, NULL, function, (void *)i))
			errx(1, "no more threads");
	}
}

int main(int argc, char **argv)
{
	int nr_workers;

	if (argc != 2)
		errx(2, "usage: convoy sleep|spin|deadlock");
	mode = argv[1];
	nr_workers = strcmp(mode, "deadlock") ? NR_WORKERS : 2;
	pthread_barrier_init(&started, NULL, NR_IDLE + nr_workers + 1);
	start(await_job, NR_IDLE);
	start(strcmp(mode, "deadlock") ? take_turns : take_both, nr_workers);
	pthread_barrier_wait(&started);
	close(creat("ready", 0644));
	pause();
	return 0;
}
