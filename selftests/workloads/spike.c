// SPDX-License-Identifier: GPL-2.0
/*
 * spike sleep|spin|never MS: a healthy server. A client process sends a request every 10 ms,
 * which one of three threads serves under a lock. After MS milliseconds the thread
 * "refresher" holds that lock for 300 ms, once. With "never", the client pauses then instead.
 *
 * It creates the file "ready" once all threads are there, and "spiked" after that event.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define noinline	__attribute__((__noinline__))
#define SPIKE_MS	300

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static int requests[2];

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static noinline void rebuild_index(const char *how)
{
	double end = now_ms() + SPIKE_MS;

	if (!strcmp(how, "sleep"))
		usleep(SPIKE_MS * 1000);
	while (now_ms() < end) {
		for (int i = 0; i < 100000; i++)
			asm volatile("");
	}
}

static noinline void look_up(void)
{
	pthread_mutex_lock(&index_lock);
	pthread_mutex_unlock(&index_lock);
}

static void *serve(void *unused)
{
	char request;

	prctl(PR_SET_NAME, "worker");
	while (read(requests[0], &request, 1) == 1)
		look_up();
	return unused;
}

static void be_client(double pause_at)
{
	prctl(PR_SET_NAME, "client");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (write(requests[1], "", 1) == 1) {
		usleep(10000);
		if (pause_at && now_ms() > pause_at) {
			usleep(SPIKE_MS * 1000);
			pause_at = 0;
		}
	}
	exit(1);
}

static void *refresh(void *argv)
{
	const char *how = ((char **)argv)[1];

	prctl(PR_SET_NAME, "refresher");
	usleep(atoi(((char **)argv)[2]) * 1000);
	if (strcmp(how, "never")) {
		pthread_mutex_lock(&index_lock);
		rebuild_index(how);
		pthread_mutex_unlock(&index_lock);
	}
	close(creat("spiked", 0644));
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3 || pipe(requests))
		errx(2, "usage: spike sleep|spin|never MS");
	if (!fork())
		be_client(strcmp(argv[1], "never") ? 0 : now_ms() + atoi(argv[2]));
	for (int i = 0; i < 4; i++) {
		if (pthread_create(&thread, NULL, i ? serve : refresh, argv))
			errx(1, "no more threads");
	}
	close(creat("ready", 0644));
	pause();
	return 0;
}
