// SPDX-License-Identifier: GPL-2.0
/* Reads the argument of each type of flag. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>

#include "cli/cli.h"
#include "lib/times.h"
#include "model/comm.h"

static __noreturn __printf(3, 4) void refuse(const struct flag *flag, const char *arg,
					     const char *fmt, ...)
{
	va_list args;
	char *wanted;

	va_start(args, fmt);
	wanted = xvasprintf(fmt, args);
	va_end(args);
	die_usage("%s%s %s: give %s", flag_dashes(flag), flag->name, arg, wanted);
}

bool number_parse(const char *text, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	return isdigit((unsigned char)*text) && !errno && !*end;
}

static u64 parse_number(const struct flag *flag, const char *arg)
{
	u64 number;

	if (!number_parse(arg, &number) || number < flag->min || number > flag->max)
		refuse(flag, arg, "a whole number from %" PRIu64 " to %" PRIu64,
		       flag->min, flag->max);
	return number;
}

static const char *unit_name(u64 unit_ns)
{
	if (unit_ns < NSEC_PER_SEC)
		return unit_ns == NSEC_PER_MSEC ? "milliseconds" : "microseconds";
	return unit_ns == NSEC_PER_SEC ? "seconds" : "days";
}

static u64 parse_time(const struct flag *flag, const char *arg)
{
	u64 ns;
	bool valid = length_parse(arg, flag->unit_ns, &ns);

	if (valid && flag->is_limit && ns > flag->max)
		return UNSET;
	if (!valid || ns < flag->min || ns > flag->max)
		refuse(flag, arg, "a number of %s, or one with a unit (%s), from %s to %s",
		       unit_name(flag->unit_ns), LENGTH_UNITS, length_text(flag->min).text,
		       length_text(flag->max).text);
	return ns;
}

static u32 parse_word(const struct flag *flag, const char *arg)
{
	char *all = xzalloc(1);

	for (u32 i = 0; flag->words[i]; i++) {
		if (strcasecmp(arg, flag->words[i]) == 0) {
			free(all);
			return i;
		}
		append(&all, "%s%s", !i ? "" : flag->words[i + 1] ? ", " : " or ", flag->words[i]);
	}
	refuse(flag, arg, "%s", all);
}

static void parse_ids(const struct flag *flag, const char *arg, struct ids *ids)
{
	char *list = xasprintf("%s", arg), *rest = list;
	const char *item;
	u64 id;

	while ((item = list_next(&rest))) {
		if (!number_parse(item, &id) || !id || id > INT_MAX)
			refuse(flag, arg, "ids above 0, separated by commas or spaces");
		if (ids->nr == SP_MAX_IDS)
			die_usage("%s%s takes at most %d ids; try --cgroup or --comm",
				  flag_dashes(flag), flag->name, SP_MAX_IDS);
		ids->ids[ids->nr++] = (pid_t)id;
	}
	free(list);
}

/*
 * The kernel's task states, as bcc takes them. Other bits only qualify a state,
 * as TASK_WAKEKILL does, or belong to tasks that do not wait.
 */
static u32 states_of_mask(const struct flag *flag, const char *arg)
{
	static const unsigned long bits[SP_NR_STATES] = {
		[SP_STATE_SLEEPING] = 0x1,
		/* With TASK_RTLOCK_WAIT and TASK_FROZEN. */
		[SP_STATE_UNINTERRUPTIBLE] = 0x2 | 0x1000 | 0x8000,
		/* With TASK_PARKED, which was 0x200 before 4.14. */
		[SP_STATE_STOPPED] = 0x4 | 0x8 | 0x40 | 0x200,
		[SP_STATE_IDLE] = 0x400,
	};
	unsigned long mask;
	u32 states = 0;
	char *end;

	mask = strtoul(arg, &end, tolower((unsigned char)arg[1]) == 'x' ? 16 : 10);
	if (*end)
		return 0;
	if (!mask)
		return BIT(SP_STATE_PREEMPTED);
	for (int i = 0; i < SP_NR_STATES; i++) {
		if (mask & bits[i])
			states |= BIT(i);
	}
	if (!states)
		refuse(flag, arg, "a state in which tasks wait too: 1 or S, 2 or D (which has the killable waits), 4 or T");
	return states;
}

static u32 states_of_letters(const char *arg)
{
	static const char letters[] = STATE_LETTERS;
	u32 states = 0;

	for (; *arg; arg++) {
		const char *letter = strchr(letters, toupper((unsigned char)*arg));

		if (letter)
			states |= BIT(letter - letters);
		else if (!strchr(LIST_SEPARATORS, *arg))
			return 0;
	}
	return states;
}

static u32 parse_states(const struct flag *flag, const char *arg)
{
	u32 states = isdigit((unsigned char)*arg) ? states_of_mask(flag, arg) :
						    states_of_letters(arg);

	if (!states)
		refuse(flag, arg, "letters of R,S,D,I,T, or 0, or a mask of the kernel's task states");
	return states;
}

static char *parse_comm(const struct flag *flag, const char *arg)
{
	const char *end = arg + length_without_queue(arg);
	char name[SP_COMM_LEN];
	size_t length = 0;

	/* Cut to fit, a list would silently lose its later names. */
	if (strchr(arg, ',') && strlen(arg) >= SP_COMM_LEN)
		refuse(flag, arg, "one name, not a list; a comma in a name is \\x2c");
	/* The kernel cuts a task's name in the same way. */
	for (const char *s = arg; s < end && length < SP_COMM_LEN - 1; length++) {
		bool hex = s[0] == '\\' && s[1] == 'x' && isxdigit((unsigned char)s[2]) &&
			   isxdigit((unsigned char)s[3]);

		name[length] = *s;
		if (hex)
			name[length] = (char)strtoul((char[]){ s[2], s[3], '\0' }, NULL, 16);
		s += hex ? 4 : 1;
	}
	return escape(name, length, "\\");
}

void flag_apply(const struct flag *flag, struct options *options, const char *arg)
{
	void *value = (char *)options + flag->offset;

	switch (flag->type) {
	case FLAG_BOOL:
		*(bool *)value = true;
		break;
	case FLAG_STRING:
		*(const char **)value = flag->preset ?: arg;
		break;
	case FLAG_CHOICE:
		*(u32 *)value = flag->choice;
		break;
	case FLAG_WORD:
		*(u32 *)value = parse_word(flag, arg);
		break;
	case FLAG_NUMBER:
		*(u64 *)value = parse_number(flag, arg);
		break;
	case FLAG_TIME:
		*(u64 *)value = parse_time(flag, arg);
		break;
	case FLAG_MOMENT:
		if (!moment_parse(arg, value))
			refuse(flag, arg, "how long ago (10m), a time of day (03:12), or a date and time (2026-03-29T03:12)");
		break;
	case FLAG_IDS:
		parse_ids(flag, arg, value);
		break;
	case FLAG_STATES:
		*(u32 *)value |= parse_states(flag, arg);
		break;
	case FLAG_COMM:
		free(*(char **)value);
		*(char **)value = parse_comm(flag, arg);
		break;
	default:
		flag->parse(options, arg);
	}
}
