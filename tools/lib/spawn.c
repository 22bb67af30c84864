// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/spawn.h"

static __noreturn void run(char *const argv[], int output)
{
	static const char *const directories[] = { "/usr/sbin", "/sbin", "/usr/bin", "/bin" };
	static char *const environment[] = { "PATH=/usr/sbin:/sbin:/usr/bin:/bin", NULL };
	char path[PATH_MAX];

	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		snprintf(path, sizeof(path), "%s/%s", directories[i], argv[0]);
		execve(path, argv, environment);
	}
	dprintf(output, "%s: %s\n", argv[0], strerror(errno));
	_exit(127);
}

struct spawn spawn_start(char *const argv[])
{
	struct spawn spawn;
	int ends[2];

	spawn.pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (spawn.pid < 0)
		die("cannot run %s: %s", argv[0], strerror(errno));
	if (!spawn.pid)
		run(argv, ends[1]);
	close(ends[1]);
	spawn.output = fdopen(ends[0], "r");
	if (!spawn.output)
		die("cannot read from %s: %s", argv[0], strerror(errno));
	return spawn;
}

bool spawn_finish(struct spawn *spawn)
{
	int status = -1;

	while (getc(spawn->output) != EOF)
		;
	fclose(spawn->output);
	waitpid(spawn->pid, &status, 0);
	return status == 0;
}
