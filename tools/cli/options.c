// SPDX-License-Identifier: GPL-2.0
/* Parses a command line by the tables of flags. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>

#include "formats/format.h"
#include "views/command.h"

#define POSITIONAL	1	/* what getopt_long() returns for one */
#define FIRST_LONG	256

struct parser {
	struct options *options;
	const struct flag *flags[MAX_FLAGS];
	bool given[MAX_FLAGS];
	size_t nr;
	pid_t last_id;		/* if the last argument was a list of ids, else 0 */
};

char *list_next(char **list)
{
	char *item;

	do
		item = strsep(list, LIST_SEPARATORS);
	while (item && !*item);
	return item;
}

bool ids_have(const struct ids *ids, u32 id)
{
	for (size_t i = 0; i < ids->nr; i++) {
		if ((u32)ids->ids[i] == id)
			return true;
	}
	return false;
}

char *ids_text(const struct ids *ids)
{
	char *list = xzalloc(1);

	for (size_t i = 0; i < ids->nr; i++)
		append(&list, "%s%d", i ? "," : "", ids->ids[i]);
	return list;
}

static struct setting *find_setting(const struct options *options, const char *name)
{
	for (size_t i = 0; i < options->nr_settings; i++) {
		if (streq(options->settings[i].name, name))
			return &options->settings[i];
	}
	return NULL;
}

void options_set(struct options *options, const char *name, const char *flag,
		 const char *fmt, ...)
{
	struct setting *setting = find_setting(options, name);
	va_list args;
	char *value;

	va_start(args, fmt);
	value = xvasprintf(fmt, args);
	va_end(args);

	if (setting) {
		free(setting->value);
	} else {
		options->settings = xreallocarray(options->settings, options->nr_settings + 1,
						  sizeof(*setting));
		setting = &options->settings[options->nr_settings++];
	}
	*setting = (struct setting){ name, flag, value };
}

const char *options_setting(const struct options *options, const char *name)
{
	const struct setting *setting = find_setting(options, name);

	return setting ? setting->value : NULL;
}

static const char *dashes(const struct flag *flag)
{
	return flag->positional ? "" : "--";
}

/* Reads decimal digits. Returns where they end, or NULL if there are none or too many. */
static const char *scan_number(const char *text, u64 *number)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

static u64 parse_number(const struct flag *flag, const char *arg)
{
	u64 number;
	const char *end = scan_number(arg, &number);

	if (!end || *end || number < flag->min || number > flag->max)
		die_usage("%s%s %s: give a whole number from %" PRIu64 " to %" PRIu64,
			  dashes(flag), flag->name, arg, flag->min, flag->max);
	return number;
}

static u64 parse_time(const struct flag *flag, const char *arg)
{
	double unit = (double)flag->unit_ns, ns;
	char *end;

	ns = strtod(arg, &end) * unit + 0.5;
	if (*end || arg[strspn(arg, "0123456789.")] || ns < (double)flag->min ||
	    ns > (double)flag->max + 1)
		die_usage("%s%s %s: give a number of %s from %g to %.0f", dashes(flag), flag->name,
			  arg, flag->unit_ns == NSEC_PER_SEC ? "seconds" : "milliseconds",
			  (double)flag->min / unit, (double)flag->max / unit);
	return (u64)ns;
}

static void parse_ids(const struct flag *flag, const char *arg, struct ids *ids)
{
	char *list = xasprintf("%s", arg), *rest = list;
	const char *item, *end;
	u64 id;

	while ((item = list_next(&rest))) {
		end = scan_number(item, &id);
		if (!end || *end || !id || id > INT_MAX)
			die_usage("%s%s %s: give ids above 0, separated by commas or spaces",
				  dashes(flag), flag->name, arg);
		if (ids->nr == SP_MAX_IDS)
			die_usage("%s%s takes at most %d ids; try --cgroup or --comm",
				  dashes(flag), flag->name, SP_MAX_IDS);
		ids->ids[ids->nr++] = (pid_t)id;
	}
	free(list);
}

static void apply(struct options *options, const struct flag *flag, const char *arg)
{
	void *value = flag->offset ? (char *)options + flag->offset : NULL;
	u64 number = 1;

	switch (flag->type) {
	case FLAG_BOOL:
		if (value)
			*(bool *)value = true;
		break;
	case FLAG_STRING:
		if (flag->preset)
			arg = flag->preset;
		if (value)
			*(const char **)value = arg;
		if (flag->setting)
			options_set(options, flag->setting, flag->name, "%s", arg);
		return;
	case FLAG_NUMBER:
	case FLAG_TIME:
		number = flag->type == FLAG_TIME ? parse_time(flag, arg) : parse_number(flag, arg);
		if (value)
			*(u64 *)value = number;
		if (flag->type == FLAG_TIME)
			number /= NSEC_PER_USEC;
		break;
	case FLAG_IDS:
		parse_ids(flag, arg, (struct ids *)((char *)options + flag->offset));
		return;
	default:
		flag->parse(options, arg);
		return;
	}
	if (flag->setting)
		options_set(options, flag->setting, flag->name, "%" PRIu64, number);
}

/* Returns a flag that was given and has the same place for its value, or NULL. */
static const struct flag *find_rival(const struct parser *parser, const struct flag *flag)
{
	for (size_t i = 0; i < parser->nr; i++) {
		const struct flag *other = flag_resolve(parser->options->command, parser->flags[i]);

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
	const char *end = scan_number(arg, &id);

	if (end && !*end && id != (u64)before && read_comm(before, first, sizeof(first)) &&
	    read_comm(id, second, sizeof(second)) && streq(first, second))
		die_usage("%s is another process named %s; put a list of ids in quotes, or write a time as %s.0",
			  arg, second, arg);
}

static bool is_empty(const struct flag *flag, const char *arg)
{
	bool is_list = flag->type == FLAG_IDS || ends_with(flag->arg, ",...");

	return !arg[is_list ? strspn(arg, LIST_SEPARATORS) : 0];
}

static void take(struct parser *parser, size_t index, const char *arg)
{
	const struct flag *flag = flag_resolve(parser->options->command, parser->flags[index]);
	const struct flag *rival = find_rival(parser, flag);

	if (parser->last_id && parser->flags[index]->positional)
		refuse_stray_id(parser->last_id, arg);
	if (flag->arg && is_empty(flag, arg))
		die_usage("%s%s is empty; give %s", dashes(flag), flag->name, flag->arg);
	if (rival && rival != flag && flag->type == FLAG_STRING &&
	    !streq(*(const char **)((char *)parser->options + flag->offset),
		   flag->preset ? flag->preset : arg))
		die_usage("%s%s and %s%s exclude each other; give one of them",
			  dashes(rival), rival->name, dashes(flag), flag->name);
	apply(parser->options, flag, arg);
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

static void describe_flags(const struct parser *parser, char *letters, struct option *names)
{
	letters = stpcpy(letters, "-:h");
	*names++ = (struct option){ "help", no_argument, NULL, 'h' };
	for (size_t i = 0; i < parser->nr; i++) {
		const struct flag *flag = parser->flags[i];
		bool has_arg = flag_resolve(parser->options->command, flag)->arg;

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

/* Returns the first of @args that is left over, or their final NULL. */
static char **parse_args(struct parser *parser, char **args)
{
	const struct command *command = parser->options->command;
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
		if (index == parser->nr)
			refuse(command->name, code, argv[optind - 1]);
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
	const struct command *command = options->command;

	if (options->program && (options->pids.nr || options->tids.nr))
		die_usage("--pid and --tid cannot go with -- PROGRAM; give one or the other");
	if (options->max_us && options->min_us > options->max_us)
		die_usage("the minimum of %" PRIu64 " us is above the maximum of %" PRIu64 " us",
			  options->min_us, options->max_us);
	if (options->format_name)
		options->format = format_find(options->format_name, command);
	if (options->format && options->interval_ns && options->count != 1 &&
	    !(options->format->traits & FORMAT_REPEATS))
		die_usage("the %s format holds one report; leave the interval out",
			  options->format->name);
}

struct options *options_parse(const struct command *command, char **args)
{
	struct options *options = xzalloc(max_u64(command->options_size, sizeof(*options)));
	struct parser parser = { .options = options };

	options->command = command;
	parser.nr = command_flags(command, parser.flags);
	args = parse_args(&parser, args);
	if (command->traits & COMMAND_TAKES_REST)
		options->rest = args;
	else if (*args && (command->traits & COMMAND_TRACES))
		options->program = args;
	else if (*args)
		refuse(command->name, POSITIONAL, *args);

	for (size_t i = 0; i < parser.nr; i++) {
		const struct flag *flag = parser.flags[i];

		if (flag->fallback && !find_rival(&parser, flag))
			apply(options, flag, flag->fallback);
	}
	options->tracers = command->tracers;
	options->user_stacks = (command->traits & COMMAND_USER_STACKS) &&
			       !streq(options->stacks, "kernel");
	if (command->prepare)
		command->prepare(options);
	check(options);
	return options;
}
