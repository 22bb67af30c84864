/* SPDX-License-Identifier: GPL-2.0 */
/* From a command line to a command that runs. */
#ifndef SP_CLI_H
#define SP_CLI_H

#include "capture/session.h"
#include "views/command.h"

/* command.c */

#define COMMAND(name)	name##_command
extern const struct command
#include "cli/list.h"
;

/* Ends with a NULL. */
extern const struct command *const commands[];

const struct command *command_find(const char *name);
/* The command that a link of this name runs, or NULL. */
const struct command *command_of_link(const char *link);
void command_help(FILE *out, const struct command *command);
void print_version(void);

/* flags.c */

#define MAX_FLAGS	64

/* Fills @flags with all that @command takes, its own first. Returns how many. */
size_t command_flags(const struct command *command, const struct flag *flags[MAX_FLAGS]);
/* Returns what an alias stands for, and any other flag as it is. */
const struct flag *flag_resolve(const struct command *command, const struct flag *flag);

/* values.c */

static inline const char *flag_dashes(const struct flag *flag)
{
	return flag->positional ? "" : "--";
}

/* Puts the value of @arg where @flag says. Bad input ends the program. */
void flag_apply(const struct flag *flag, struct options *options, const char *arg);
/* Whether all of @text is a decimal number that fits. */
bool number_parse(const char *text, u64 *number);

/* parse.c */

/*
 * Parses what follows the command's name, up to a NULL. Bad input and --help
 * end the program. The result lasts as long as the program.
 */
struct options *options_parse(const struct command *command, char **args, bool live);
/* Ends the program if @options ask for what only a trace can do, unless @recorded was made so. */
void refuse_live_settings(const struct options *options, const struct profile *recorded);

/* trace.c */

/* Reports on a trace, or else on the default instance. Returns the exit status. */
int trace_run(const struct command *command, struct options *options);
/* Lets a session that has started go, and gives each of its chunks to @take. */
void trace_feed(struct session *session, const struct options *options, const struct pace *pace,
		chunk_fn *take);

#endif /* SP_CLI_H */
