// SPDX-License-Identifier: GPL-2.0
/*
 * prefork MODE: a master, with workers that it waits for.
 *
 *   idle	Four workers take turns at accept(), under a file lock.
 *   semaphore	"holder" takes a System V semaphore and is stopped. Three others want it.
 *   stuck	One worker accepts a request on port 7100, and waits for the lock on db.lock.
 *
 * "prefork ask" sends a request there, and awaits the reply in epoll.
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sockaddr_in address = { .sin_family = AF_INET };
static int port, semaphore;

static void lock(const char *path)
{
	if (flock(open(path, O_RDWR | O_CREAT, 0644), LOCK_EX))
		err(1, "%s", path);
}

static void idle(int index __attribute__((unused)))
{
	lock("accept.lock");
	accept(port, NULL, NULL);
}

static void stuck(int index __attribute__((unused)))
{
	accept(port, NULL, NULL);
	lock("db.lock");
}

static void take_semaphore(int index)
{
	prctl(PR_SET_NAME, index ? "worker" : "holder");
	while (index && semctl(semaphore, 0, GETVAL))
		usleep(1000);
	semop(semaphore, &(struct sembuf){ 0, -1, SEM_UNDO }, 1);
	raise(SIGSTOP);
}

static void oversee(void (*work)(int index), int nr)
{
	for (int i = 0; i < nr; i++) {
		if (fork())
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		work(i);
		_exit(0);
	}
	usleep(100000);
	close(creat("ready", 0644));
	while (wait(NULL) > 0)
		;
}

static void ask(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	prctl(PR_SET_NAME, "client");
	if (connect(port, &address, sizeof(address)) || write(port, "?", 1) != 1 ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, port, &event))
		err(1, "cannot send the request");
	epoll_wait(epoll, &event, 1, -1);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: prefork idle|semaphore|stuck|ask");
	address.sin_port = htons(7100);
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	port = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(port, SOL_SOCKET, SO_REUSEADDR, &argc, sizeof(argc));

	if (!strcmp(argv[1], "ask")) {
		ask();
	} else if (!strcmp(argv[1], "semaphore")) {
		semaphore = semget(IPC_PRIVATE, 1, 0600);
		semctl(semaphore, 0, SETVAL, 1);
		oversee(take_semaphore, 4);
	} else if (bind(port, &address, sizeof(address)) || listen(port, 8)) {
		err(1, "cannot listen");
	} else if (!strcmp(argv[1], "idle")) {
		oversee(idle, 4);
	} else {
		oversee(stuck, 1);
	}
	return 0;
}
