/* SPDX-License-Identifier: GPL-2.0 */
/* The program after "--", and the signals that end a trace. */
#ifndef SP_PROGRAM_H
#define SP_PROGRAM_H

#include <poll.h>
#include <sys/types.h>

#include "lib/util.h"

/* The child's name until it becomes the program. */
#define PROGRAM_MARKER	"schedprobe-exec"

struct program {
	char **argv;
	pid_t pid;		/* 0 if there is none, or once it is reaped */
	int channel;		/* releases the child, and brings back an errno */
	int status;
};

/* Forks a child that waits for program_release(), and ends if this process does. */
void program_fork(struct program *program, char **argv);
void program_release(struct program *program);
/* Ends this process with status 126 or 127 if the program could not be run. */
bool program_has_exited(struct program *program);
/* Waits for the program, if there is one. Returns its status as a shell would. */
int program_wait(struct program *program);

/*
 * From here on SIGINT, SIGTERM and SIGHUP ask for the end of the trace, and are
 * passed on to @child, if that is not 0. Call it after program_fork().
 */
void signals_catch(pid_t child);
bool signals_ended(void);
/* poll() that also returns if a signal has come since the last call. */
void signals_poll(struct pollfd *fds, nfds_t nr, u64 timeout_ns);

#endif /* SP_PROGRAM_H */
