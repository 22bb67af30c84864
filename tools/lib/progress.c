// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <unistd.h>

#include "lib/progress.h"

#define PERIOD_NS	(250 * NSEC_PER_MSEC)

static u64 due_ns;
static int width;

void progress(const char *fmt, ...)
{
	u64 now = monotonic_ns();
	bool first = !due_ns;
	char line[64];
	va_list args;

	if (now < due_ns)
		return;
	due_ns = now + PERIOD_NS;
	/* A job in the background leaves the terminal alone too. */
	if (first || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	width = fprintf(stderr, "\r%-*s", width, line) - 1;
}

void progress_end(void)
{
	/* Two more for the "^C" that may follow the line. */
	if (width > 0)
		fprintf(stderr, "\r%*s\r", width + 2, "");
	width = 0;
	due_ns = 0;
}
