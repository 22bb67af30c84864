// SPDX-License-Identifier: GPL-2.0
/*
 * failnth N load MODULE PARAMETERS
 * failnth N write FILE TEXT...
 *
 * Do that with the kernel's Nth allocation failing. Prints "unreached" if there
 * were fewer, "survived" if it worked all the same, or else the error.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int write_all(const char *path, char **texts)
{
	int fd = open(path, O_RDWR);
	char buffer[65536];

	if (fd < 0)
		return -1;
	for (; *texts; texts++) {
		ssize_t got = write(fd, *texts, strlen(*texts));

		while (got > 0)
			got = read(fd, buffer, sizeof(buffer));
		if (got < 0)
			return -1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR), error = 0;
	char left[16] = "";

	if (argc < 5)
		errx(2, "usage: failnth N load MODULE PARAMETERS | N write FILE TEXT...");
	if (control < 0 || write(control, argv[1], strlen(argv[1])) < 0)
		err(2, "fail-nth");

	if (strcmp(argv[2], "load") ? write_all(argv[3], argv + 4) :
	    syscall(SYS_finit_module, open(argv[3], O_RDONLY), argv[4], 0))
		error = errno;

	if (pread(control, left, sizeof(left) - 1, 0) < 0 || write(control, "0", 1) < 0)
		err(2, "fail-nth");
	puts(error ? strerror(error) : atoi(left) ? "unreached" : "survived");
	return 0;
}
