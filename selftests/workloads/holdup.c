// SPDX-License-Identifier: GPL-2.0
/*
 * holdup LOCK [WAITERS]: the thread "owner" takes a lock and sleeps, and four others,
 * or so many, wait for it. LOCK is one of
 *
 *   mutex, pi, rwlock	those of pthreads;
 *   own		a lock that is made of a condition variable, with timed waits.
 *
 * It creates the file "ready" once all threads are there.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define noinline	__attribute__((__noinline__))

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t taken;
static const char *kind;

static noinline void queue_lock(void)
{
	static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
	static bool held;
	struct timespec until;

	pthread_mutex_lock(&cache_lock);
	while (held) {
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_sec++;
		pthread_cond_timedwait(&released, &cache_lock, &until);
	}
	held = true;
	pthread_mutex_unlock(&cache_lock);
}

static noinline void use_cache(void)
{
	if (!strcmp(kind, "rwlock"))
		pthread_rwlock_wrlock(&table_lock);
	else if (!strcmp(kind, "own"))
		queue_lock();
	else
		pthread_mutex_lock(&cache_lock);
}

static void *refresh_cache(void *unused)
{
	prctl(PR_SET_NAME, "owner");
	use_cache();
	pthread_barrier_wait(&taken);
	sleep(100000);
	return unused;
}

static void *serve(void *unused)
{
	prctl(PR_SET_NAME, "waiter");
	use_cache();
	return unused;
}

static void start(void *(*function)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 * 1024);
	pthread_attr_setguardsize(&attr, 0);
	if (pthread_create(&thread, &attr, function, NULL))
		errx(1, "no more threads");
}

int main(int argc, char **argv)
{
	pthread_mutexattr_t attr;

	if (argc < 2)
		errx(2, "usage: holdup mutex|pi|rwlock|own [WAITERS]");
	kind = argv[1];
	pthread_mutexattr_init(&attr);
	if (!strcmp(kind, "pi"))
		pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&cache_lock, &attr);

	pthread_barrier_init(&taken, NULL, 2);
	start(refresh_cache);
	pthread_barrier_wait(&taken);
	for (int i = argc > 2 ? atoi(argv[2]) : 4; i; i--)
		start(serve);
	usleep(100000);
	close(creat("ready", 0644));
	pause();
	return 0;
}
