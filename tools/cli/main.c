// SPDX-License-Identifier: GPL-2.0
/* Finds the command, by the first argument or by the name of a link, and runs it. */
#include <errno.h>
#include <fcntl.h>

#include "cli/cli.h"
#include "lib/memory.h"

static void usage(FILE *out)
{
	fputs("Usage: schedprobe COMMAND [OPTIONS] [-- PROGRAM ARGS...]\n\n", out);
	for (int i = 0; commands[i]; i++)
		fprintf(out, "  %-13s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nschedprobe COMMAND --help lists the options of a command.\n", out);
}

/* A closed stdout must not become the descriptor of the module's instance. */
static void fill_standard_files(void)
{
	for (int fd = 0; fd <= 2; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
			exit(EXIT_FAILURE);
	}
}

static int run(const struct command *command, char **args)
{
	/* Static, so that a leak checker finds them in use. */
	static struct options *options;

	options = options_parse(command, args, true);
	/* A program must not inherit the score, so program_fork() sets it then. */
	if (!options->query.program)
		memory_raise_oom_score();
	return command->run ? command->run(options) : trace_run(command, options);
}

int main(int argc, char **argv)
{
	const struct command *command = command_of_link(program_invocation_short_name);
	bool help;

	fill_standard_files();
	if (command)
		return run(command, argv + 1);
	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (streq(argv[1], "--version") || streq(argv[1], "-V")) {
		print_version();
		return EXIT_SUCCESS;
	}

	help = streq(argv[1], "help") || streq(argv[1], "--help") || streq(argv[1], "-h");
	if (help && argc == 2) {
		usage(stdout);
		return EXIT_SUCCESS;
	}
	command = command_find(argv[1 + help]);
	if (!command)
		die_usage("unknown command '%s'; see schedprobe --help", argv[1 + help]);
	if (!help)
		return run(command, argv + 2);
	command_help(stdout, command);
	return EXIT_SUCCESS;
}
