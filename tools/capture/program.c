// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/instance.h"
#include "capture/program.h"
#include "lib/memory.h"

static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };

static volatile sig_atomic_t ended, interrupted, recipient;

static void on_signal(int number, siginfo_t *info, void *context)
{
	static u64 first_ns;
	int error = errno;

	interrupted = true;
	if (number == SIGCHLD)
		return;
	instance_stop_on_signal(number);
	/* What the terminal sends has reached the program too. */
	if (recipient && info->si_code != SI_KERNEL)
		kill(recipient, number);

	/* timeout(1) sends two at once. One that comes later means "stop now". */
	if (!ended) {
		first_ns = monotonic_ns();
	} else if (monotonic_ns() - first_ns > 2 * NSEC_PER_SEC) {
		signal(number, SIG_DFL);
		raise(number);
	}
	ended = true;
	errno = error;
}

static sigset_t caught_set(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	return set;
}

void signals_catch(pid_t child)
{
	struct sigaction action = {
		.sa_sigaction = on_signal,
		.sa_mask = caught_set(),
		.sa_flags = SA_SIGINFO | SA_RESTART,
	};

	recipient = child;
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++) {
		struct sigaction old;

		sigaction(caught[i], NULL, &old);
		if (caught[i] != SIGHUP || old.sa_handler != SIG_IGN)	/* nohup */
			sigaction(caught[i], &action, NULL);
	}
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
	/* Writes fail instead, so that the module is still unloaded. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

bool signals_ended(void)
{
	return ended;
}

void signals_poll(struct pollfd *fds, nfds_t nr, u64 timeout_ns)
{
	struct timespec timeout = { (time_t)(timeout_ns / NSEC_PER_SEC),
				    (long)(timeout_ns % NSEC_PER_SEC) };
	sigset_t blocked = caught_set(), usual;

	sigprocmask(SIG_BLOCK, &blocked, &usual);
	if (!interrupted && ppoll(fds, nr, &timeout, &usual) < 0 && errno != EINTR)
		die("poll failed: %s", strerror(errno));
	interrupted = false;
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

static __noreturn void run_child(char **argv, int channel)
{
	int error;
	char go;

	if (read(channel, &go, 1) == 1) {
		execvp(argv[0], argv);
		error = errno;
		send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(127);
}

void program_fork(struct program *program, char **argv)
{
	char name[16] = "";
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("cannot start %s: %s", argv[0], strerror(errno));
	/* The child inherits the marker, and so never has another name. */
	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, PROGRAM_MARKER);
	*program = (struct program){ .argv = argv, .pid = fork(), .channel = ends[0] };
	if (program->pid < 0)
		die("cannot start %s: %s", argv[0], strerror(errno));
	if (!program->pid) {
		close(ends[0]);
		run_child(argv, ends[1]);
	}
	prctl(PR_SET_NAME, name);
	close(ends[1]);
	memory_raise_oom_score();
}

void program_release(struct program *program)
{
	if (!ended)
		send(program->channel, "", 1, MSG_NOSIGNAL);
	shutdown(program->channel, SHUT_WR);
}

static bool reap(struct program *program, int flags)
{
	siginfo_t info = {};
	int error;

	/* It stays a zombie until no signal can be passed on to its id. */
	if (waitid(P_PID, program->pid, &info, WEXITED | WNOWAIT | flags) == 0 && !info.si_pid)
		return false;
	recipient = 0;
	waitpid(program->pid, NULL, 0);
	program->pid = 0;
	program->status = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);

	if (recv(program->channel, &error, sizeof(error), MSG_DONTWAIT) == sizeof(error)) {
		notice("cannot run %s: %s", program->argv[0], strerror(error));
		exit(error == ENOENT ? 127 : 126);
	}
	close(program->channel);
	return true;
}

bool program_has_exited(struct program *program)
{
	return program->argv && (!program->pid || reap(program, WNOHANG));
}

int program_wait(struct program *program)
{
	if (program->pid)
		reap(program, 0);
	return program->status;
}
