// SPDX-License-Identifier: GPL-2.0
/* Runs the cases whose names match a shell pattern, and prints KTAP. */
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "unit.h"

#define SECONDS_PER_ROUND	120
#define ERROR_BYTES		16384

void __attribute__((weak)) case_setup(void)
{
}

void __attribute__((weak)) case_teardown(void)
{
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
	return remove(path);
}

static void run(const struct unit_case *test, unsigned int seed, unsigned int rounds)
{
	uint64_t calls = test->times ? (uint64_t)test->times * rounds : 1;

	/* A list that has become a loop is a failure, not a hang. */
	alarm(SECONDS_PER_ROUND * rounds);
	random_seed(seed);
	srand(seed);
	case_setup();
	while (calls--)
		test->run();
	case_teardown();
}

/* Sanitizers report there, after what can be thousands of the tool's warnings. */
static void show_end(FILE *errors)
{
	int c;

	if (fseek(errors, -ERROR_BYTES, SEEK_END))
		rewind(errors);
	while ((c = getc(errors)) != EOF)
		putchar(c);
}

static bool passes(const struct unit_case *test, unsigned int seed, unsigned int rounds)
{
	char directory[] = "/tmp/schedprobe-unit.XXXXXX";
	FILE *errors = tmpfile();
	pid_t child;
	int status;

	expect(errors && mkdtemp(directory));
	child = fork();
	if (!child) {
		expect(!chdir(directory) && dup2(fileno(errors), STDERR_FILENO) > 0);
		run(test, seed, rounds);
		exit(unit_text_differed);
	}
	expect(waitpid(child, &status, 0) == child);
	if (status)
		show_end(errors);
	fclose(errors);
	nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return !status;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
	unsigned int seed = 1, rounds = 1, nr = 0, failures = 0;
	char extra;

	if (argc > 4 || (argc > 2 && sscanf(argv[2], "%u%c", &seed, &extra) != 1) ||
	    (argc > 3 && sscanf(argv[3], "%u%c", &rounds, &extra) != 1) || !rounds) {
		fprintf(stderr, "usage: %s [CASE [SEED [ROUNDS]]]\n", argv[0]);
		return 2;
	}

	setenv("TZ", "UTC", 1);
	tzset();
	setlinebuf(stdout);
	printf("KTAP version 1\n# Subtest: %s\n# seed %u\n", program_invocation_short_name, seed);
	for (const struct unit_case *test = unit_cases; test; test = test->next) {
		long began = now_ms();
		bool ok;

		if (argc > 1 && fnmatch(argv[1], test->name, 0))
			continue;
		ok = passes(test, seed, rounds);
		printf("%sok %u %s # %ld ms\n", ok ? "" : "not ", ++nr, test->name, now_ms() - began);
		failures += !ok;
	}
	printf("1..%u\n", nr);
	return failures > 0;
}
