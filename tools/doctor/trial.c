// SPDX-License-Identifier: GPL-2.0
/*
 * Starts every tracer as the other commands would. Their errors end the
 * program, so a child does it, and its last words are the finding.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/instance.h"
#include "capture/once.h"
#include "doctor/doctor.h"

#define PREFIX	"schedprobe: "

static int try_debugfs(void)
{
	int fd = open(MODULE_DEBUGFS "/stats", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static void attach(struct trial *trial)
{
	struct profile profile;

	instance_load();
	trial->debugfs_error = try_debugfs();
	capture_trial(&profile);
	trial->attached = profile.tracers;
	for (int i = 0; i < SP_NR_TRACERS; i++)
		snprintf(trial->reasons[i], FACT_SIZE, "%s",
			 profile_string(&profile, profile.tracer_errors[i]));
	profile_free(&profile);
}

void doctor_try(struct trial *trial)
{
	char line[sizeof(trial->failure)] = "";
	int ends[2], status = -1;
	struct trial *shared;
	FILE *errors;
	pid_t pid;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	fflush(NULL);
	pid = shared == MAP_FAILED || pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (pid < 0)
		die("cannot start a process to try the tracers: %m");
	if (!pid) {
		dup2(ends[1], STDERR_FILENO);
		attach(shared);
		exit(EXIT_SUCCESS);
	}
	close(ends[1]);
	errors = fdopen(ends[0], "r");
	if (!errors)
		die("cannot read from a pipe: %m");
	while (fgets(line, sizeof(line), errors))
		line[strcspn(line, "\n")] = '\0';
	fclose(errors);
	waitpid(pid, &status, 0);

	*trial = *shared;
	munmap(shared, sizeof(*shared));
	trial->tried = true;
	if (!status)
		return;
	if (strncmp(line, PREFIX, strlen(PREFIX)) == 0)
		snprintf(trial->failure, sizeof(trial->failure), "%s", line + strlen(PREFIX));
	else
		strcpy(trial->failure, "the trial was killed; see the kernel log");
}
