// SPDX-License-Identifier: GPL-2.0
/* The table of commands, and the help of each. */
#include "cli/cli.h"
#include "formats/format.h"

#define HELP_COLUMN	32

#undef COMMAND
#define COMMAND(name)	(&name##_command)

const struct command *const commands[] = {
#include "cli/list.h"
	, NULL
};

const struct command *command_find(const char *name)
{
	for (int i = 0; commands[i]; i++) {
		if (streq(commands[i]->name, name))
			return commands[i];
	}
	return NULL;
}

const struct command *command_of_link(const char *link)
{
	/* Upstream, its checkout, Debian's two packages, Fedora's libbpf-tools and the snap. */
	static const struct {
		const char *before, *after;
	} forms[] = {
		{ "", "" }, { "", ".py" }, { "", "-bpfcc" }, { "", "-libbpf" },
		{ "bpf-", "" }, { "bcc.", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *rest;

		if (!starts_with(link, forms[i].before))
			continue;
		rest = link + strlen(forms[i].before);
		for (int c = 0; commands[c]; c++) {
			if (starts_with(rest, commands[c]->name) &&
			    streq(rest + strlen(commands[c]->name), forms[i].after))
				return commands[c];
		}
	}
	return NULL;
}

void print_version(void)
{
	printf("schedprobe %s (protocol %d)\n", SP_VERSION, SP_PROTOCOL);
}

static void print_flag(FILE *out, const struct command *command, const struct flag *flag)
{
	const struct flag *real = flag_resolve(command, flag);
	int width;

	if (flag->positional)
		width = fprintf(out, "  %s", flag->name);
	else if (flag->letter)
		width = fprintf(out, "  -%c, --%s", flag->letter, flag->name);
	else
		width = fprintf(out, "      --%s", flag->name);
	if (real->arg && !flag->positional)
		width += fprintf(out, " %s", real->arg);
	if (width > HELP_COLUMN - 2) {
		fputc('\n', out);
		width = 0;
	}
	fprintf(out, "%*s", HELP_COLUMN - width, "");

	if (flag->help || streq(flag->name, real->name))
		fputs(flag->help ? flag->help : real->help, out);
	else
		fprintf(out, "the same as --%s", real->name);
	if (flag->fallback)
		fprintf(out, " [%s]", flag->fallback);
	fputc('\n', out);
}

void command_help(FILE *out, const struct command *command)
{
	const struct flag *flags[MAX_FLAGS];
	size_t nr = command_flags(command, flags);

	fprintf(out, "Usage: schedprobe %s [OPTIONS]", command->name);
	for (size_t i = 0; i < nr; i++) {
		if (flags[i]->positional)
			fprintf(out, " [%s]", flags[i]->name);
	}
	if (command->traits & COMMAND_TAKES_REST)
		fputs(" ...", out);
	if (command->traits & COMMAND_TRACES)
		fputs(" [-- PROGRAM ARGS...]", out);
	fprintf(out, "\n\n%s.\n\n", command->summary);

	for (size_t i = 0; i < nr; i++)
		print_flag(out, command, flags[i]);
	if (command->traits & COMMAND_REPORTS) {
		char *names = format_names(&command->views);

		fprintf(out, "\nFormats: %s.\n", names);
		free(names);
	}
}
