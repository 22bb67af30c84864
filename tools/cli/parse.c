// SPDX-License-Identifier: GPL-2.0
/* Parses a command line by the tables of flags. */
#include <getopt.h>

#include "cli/cli.h"
#include "formats/format.h"

#define POSITIONAL	1	/* what getopt_long() returns for one */
#define FIRST_LONG	256

struct parser {
	const struct command *command;
	struct options *options;
	const struct flag *flags[MAX_FLAGS];
	bool given[MAX_FLAGS];
	size_t nr;
	pid_t last_id;		/* if the last argument was a list of ids, else 0 */
};

/* Returns a flag that was given and has the same place for its value, or NULL. */
static const struct flag *find_rival(const struct parser *parser, const struct flag *flag)
{
	for (size_t i = 0; i < parser->nr; i++) {
		const struct flag *other = flag_resolve(parser->command, parser->flags[i]);

		if (parser->given[i] &&
		    (other == flag || (flag->offset && other->offset == flag->offset)))
			return other;
	}
	return NULL;
}

static bool read_comm(u64 id, char *comm, size_t size)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%" PRIu64 "/comm", id);
	return read_line(path, comm, size);
}

/* Without quotes, the second id of $(pidof NAME) would pass for a duration. */
static void refuse_stray_id(pid_t before, const char *arg)
{
	char first[64], second[64];
	u64 id;

	if (number_parse(arg, &id) && id != (u64)before &&
	    read_comm(before, first, sizeof(first)) &&
	    read_comm(id, second, sizeof(second)) && streq(first, second))
		die_usage("%s is another process named %s; put a list of ids in quotes, or write a time as %ss",
			  arg, second, arg);
}

static bool is_empty(const struct flag *flag, const char *arg)
{
	bool is_list = flag->type == FLAG_IDS || ends_with(flag->arg, ",...");

	return !arg[is_list ? strspn(arg, LIST_SEPARATORS) : 0];
}

/* Whether @flag would change what another flag has chosen. */
static bool contradicts(const struct options *options, const struct flag *flag, const char *arg)
{
	const void *value = (const char *)options + flag->offset;

	if (flag->type == FLAG_CHOICE)
		return *(const u32 *)value != flag->choice;
	return flag->type == FLAG_STRING &&
	       !streq(*(const char *const *)value, flag->preset ?: arg);
}

static void take(struct parser *parser, size_t index, const char *arg)
{
	const struct flag *flag = flag_resolve(parser->command, parser->flags[index]);
	const struct flag *rival = find_rival(parser, flag);

	if (parser->last_id && parser->flags[index]->positional)
		refuse_stray_id(parser->last_id, arg);
	if (flag->arg && is_empty(flag, arg))
		die_usage("%s%s is empty; give %s", flag_dashes(flag), flag->name, flag->arg);
	if (rival && rival != flag && contradicts(parser->options, flag, arg))
		die_usage("%s%s and %s%s exclude each other; give one of them",
			  flag_dashes(rival), rival->name, flag_dashes(flag), flag->name);
	flag_apply(flag, parser->options, arg);
	parser->given[index] = true;
	parser->last_id = 0;
	if (flag->type == FLAG_IDS) {
		const struct ids *ids = (const void *)((char *)parser->options + flag->offset);

		parser->last_id = ids->ids[ids->nr - 1];
	}
}

/* Returns the index of the first positional that has no value yet, or @parser->nr. */
static size_t next_positional(const struct parser *parser)
{
	size_t i = 0;

	while (i < parser->nr && (!parser->flags[i]->positional || parser->given[i]))
		i++;
	return i;
}

static size_t find_index(const struct parser *parser, int code)
{
	size_t i = 0;

	if (code == POSITIONAL)
		return next_positional(parser);
	if (code >= FIRST_LONG)
		return code - FIRST_LONG;
	while (i < parser->nr && parser->flags[i]->letter != code)
		i++;
	return i;
}

static size_t find_meaning(struct parser *parser, size_t index, const char *arg)
{
	const char *name = parser->flags[index]->stands_for(parser->options, arg);

	parser->given[index] = true;
	for (index = 0; !streq(parser->flags[index]->name, name); index++)
		;
	return index;
}

static void describe_flags(const struct parser *parser, char *letters, struct option *names)
{
	letters = stpcpy(letters, "-:h");
	*names++ = (struct option){ "help", no_argument, NULL, 'h' };
	for (size_t i = 0; i < parser->nr; i++) {
		const struct flag *flag = parser->flags[i];
		bool has_arg = flag_resolve(parser->command, flag)->arg;

		if (flag->positional)
			continue;
		*names++ = (struct option){ flag->name, has_arg, NULL, FIRST_LONG + (int)i };
		if (flag->letter)
			*letters++ = flag->letter;
		if (flag->letter && has_arg)
			*letters++ = ':';
	}
}

static __noreturn void refuse(const char *command, int code, const char *word)
{
	const char letter[] = { '-', (char)optopt, '\0' };

	if (code == POSITIONAL)
		die_usage("unexpected argument '%s'; see schedprobe %s --help", word, command);
	if (optopt > 0 && optopt < FIRST_LONG)
		word = letter;
	if (code == ':')
		die_usage("%s needs a value; see schedprobe %s --help", word, command);
	if (optopt >= FIRST_LONG)
		die_usage("%s: this option takes no value", word);
	die_usage("unknown or ambiguous option %s; see schedprobe %s --help", word, command);
}

/* Flags that all of bcc's tools have. They are in no table, so as to hide no abbreviation. */
static void answer_bcc_flag(const struct command *command, const char *word)
{
	if (optopt == 'V' || (!optopt && streq(word, "--version"))) {
		print_version();
		exit(EXIT_SUCCESS);
	}
	if (optopt == '?' || (!optopt && streq(word, "--usage"))) {
		command_help(stdout, command);
		exit(EXIT_SUCCESS);
	}
	if (!optopt && streq(word, "--ebpf"))
		die_usage("--ebpf: there is no BPF program to print; leave it out, or use schedprobe doctor to check this host");
}

/* Returns the first of @args that is left over, or their final NULL. */
static char **parse_args(struct parser *parser, char **args)
{
	const struct command *command = parser->command;
	struct option names[MAX_FLAGS + 2] = {};
	char letters[2 * MAX_FLAGS + 4] = "";
	char **argv = args - 1;		/* getopt_long() skips one */
	int argc = 1, code;

	while (argv[argc])
		argc++;
	describe_flags(parser, letters, names);
	optind = 0;
	while ((code = getopt_long(argc, argv, letters, names, NULL)) != -1) {
		size_t index = find_index(parser, code);

		if (code == 'h') {
			command_help(stdout, command);
			exit(EXIT_SUCCESS);
		}
		if (code == '?')
			answer_bcc_flag(command, argv[optind - 1]);
		if (index == parser->nr)
			refuse(command->name, code, argv[optind - 1]);
		if (parser->flags[index]->stands_for)
			index = find_meaning(parser, index, optarg);
		take(parser, index, optarg);
		if (code == POSITIONAL && (command->traits & COMMAND_TAKES_REST) &&
		    next_positional(parser) == parser->nr)
			break;
	}
	if (optind == argc && argc > 1 && streq(argv[argc - 1], "--"))
		die_usage("give a program to run after --");
	return &argv[optind];
}

static void check(struct options *options)
{
	const struct query *query = &options->query;

	if (query->program && (query->pids.nr || query->tids.nr))
		die_usage("--pid and --tid cannot go with -- PROGRAM; give one or the other");
	if (query->min_ns != UNSET && query->min_ns > query->max_ns)
		die_usage("the minimum of %" PRIu64 " us is above the maximum of %" PRIu64 " us",
			  query->min_ns / NSEC_PER_USEC, query->max_ns / NSEC_PER_USEC);
	if (options_ask_past(options) && (query->program || query->duration_ns))
		die_usage("--since and --until look back, and start no trace; leave out the duration or program");
	options->format = options->format_name ? format_find(options) : &text_format;
	if (options->interval_ns && options->count != 1 &&
	    !(options->format->traits & FORMAT_REPEATS))
		die_usage("the %s format holds one report; leave the interval out",
			  options->format->name);
}

void refuse_live_settings(const struct options *options, const struct profile *recorded)
{
	const struct command *command = command_find(options->name);
	struct options *usual = options_parse(command, (char *[]){ "", NULL } + 1, false);

	for (const struct setting *setting = settings; setting->name; setting++) {
		char *given = setting_text(setting, &options->query);
		char *fallback = setting_text(setting, &usual->query);

		if (setting->live_only && given && !streq(given, fallback) &&
		    !(recorded && streq(given, profile_setting(recorded, setting->name))))
			die_usage("--%s acts while tracing, and cannot apply to %s", setting->flag,
				  recorded ? "a recording" : "the past");
		free(given);
		free(fallback);
	}
	free(usual);
}

struct options *options_parse(const struct command *command, char **args, bool live)
{
	struct options *options = xzalloc(max_u64(command->options_size, sizeof(*options)));
	struct parser parser = { command, options };

	*options = (struct options){ command->name, &command->views, .live = live,
				     .to_ns = UINT64_MAX };
	query_init(&options->query);
	parser.nr = command_flags(command, parser.flags);
	args = parse_args(&parser, args);
	if (command->traits & COMMAND_TAKES_REST)
		options->rest = args;
	else if (*args && (command->traits & COMMAND_TRACES))
		options->query.program = args;
	else if (*args)
		refuse(command->name, POSITIONAL, *args);

	for (size_t i = 0; i < parser.nr; i++) {
		const struct flag *flag = parser.flags[i];

		if (flag->fallback && !find_rival(&parser, flag))
			flag_apply(flag, options, flag->fallback);
	}
	options->query.tracers = command->tracers;
	options->query.streams = command->traits & COMMAND_STREAMS;
	options->query.user_stacks = (command->traits & COMMAND_USER_STACKS) &&
				     options->stacks != STACKS_KERNEL;
	if (command->prepare)
		command->prepare(options);
	check(options);
	return options;
}
