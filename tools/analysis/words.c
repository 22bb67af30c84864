// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "analysis/words.h"

#define COLUMNS		79
#define LINES		24
#define MIN_TABLE	5	/* lines that chains leave to the table of threads */
#define MARGIN		14	/* of a hop: its time and its share */
#define MAX_PATH	100

/* Text that grows, and can be taken back. */
struct text {
	const struct profile *profile;
	char *bytes;
	size_t length;
	size_t room;
};

static __printf(2, 3) void say(struct text *text, const char *fmt, ...)
{
	va_list args;
	size_t length;
	char *more;

	va_start(args, fmt);
	more = xvasprintf(fmt, args);
	va_end(args);
	length = strlen(more);
	text->bytes = grow(text->bytes, &text->room, text->length + length + 1, 1);
	memcpy(text->bytes + text->length, more, length + 1);
	text->length += length;
	free(more);
}

static size_t count_lines(const struct text *text)
{
	size_t lines = 0;

	for (size_t i = 0; i < text->length; i++)
		lines += text->bytes[i] == '\n';
	return lines;
}

/* Ends the last line, and breaks it into lines that fit. No character is wider than its bytes. */
static void wrap(struct text *text, int indent)
{
	const char *newline = memrchr(text->bytes, '\n', text->length);
	size_t start = newline ? newline - text->bytes + 1 : 0;
	char *line = xasprintf("%s", text->bytes + start);
	const char *rest = line;
	int margin = 0;

	text->length = start;
	while (strlen(rest) > (size_t)(COLUMNS - margin)) {
		int most = COLUMNS - margin, length = most;

		while (length > most / 3 && (rest[length] != ' ' || rest[length + 1] == '('))
			length--;
		if (rest[length] != ' ') {
			for (length = most; (rest[length] & 0xc0) == 0x80; length--)
				;
		}
		say(text, "%*s%.*s\n", margin, "", length, rest);
		rest += length + (rest[length] == ' ');
		margin = indent;
	}
	say(text, "%*s%s\n", margin, "", rest);
	free(line);
}

static const char *string(const struct text *text, u32 id)
{
	return profile_string(text->profile, id);
}

static void say_task(struct text *text, const struct party *task)
{
	say(text, "%s (%u)", string(text, task->comm), task->tid);
}

static void say_threads(struct text *text, const struct hop *hop)
{
	say_task(text, &hop->task);
	if (hop->nr_threads > 1)
		say(text, " and %u more", hop->nr_threads - 1);
}

static void say_place(struct text *text, const char *before, struct place place)
{
	char *name = place_text(text->profile, place);

	if (*name)
		say(text, "%s%s", before, name);
	free(name);
}

static void say_where(struct text *text, const struct hop *hop)
{
	char *name = evidence_text(text->profile, &hop->evidence);

	if (*name)
		say(text, " in %s", name);
	free(name);
}

static void say_name(struct text *text, const char *before, u32 name)
{
	say_place(text, before, (struct place){ name });
}

static void say_doing(struct text *text, const struct hop *hop)
{
	static const char *const doings[NR_PARTS] = {
		[PART_RUNNING] = "running",
		[PART_RUNQ] = "waiting for a CPU",
		[PART_SLEEPING] = "asleep",
		[PART_IO] = "in uninterruptible sleep",
		[PART_MUTEX] = "waiting for a kernel mutex",
	};

	say(text, "%s", hop->ongoing ? "still " : "");
	if (hop->lock)
		say_name(text, "waiting for ", hop->lock);
	else if (hop->stopped)
		say(text, "stopped");
	else
		say(text, "%s", hop->traits & WAIT_USER_LOCK ? "waiting for a lock" :
							       doings[hop->part]);
	say_where(text, hop);
}

static void say_source(struct text *text, const struct chain *chain)
{
	static const char *const sources[] = {
		[SOURCE_OTHER] = "an interrupt",
		[SOURCE_TIMER] = "a timer",
		[SOURCE_DISK] = "a disk's interrupt",
		[SOURCE_NETWORK] = "the network",
	};

	say(text, "%s", sources[chain->source.kind]);
}

static void say_throttle(struct text *text, const struct chain *chain)
{
	const char *path = string(text, chain->cgroup);
	const char *tail = path + excess(strlen(path), MAX_PATH);

	while ((*tail & 0xc0) == 0x80)
		tail++;
	if (*path)
		say(text, "the CPU limit of the cgroup %s%s", tail > path ? "..." : "", tail);
	else
		say(text, "a CPU limit, it seems: its CPU was idle meanwhile");
}

static void say_convoy(struct text *text, const struct chain *chain)
{
	for (u32 i = 1; i < chain->nr; i++) {
		if (chain->hops[i].link == LINK_CONVOY) {
			say(text, "a convoy of %u threads at a futex; ", chain->hops[i].nr_threads);
			return;
		}
	}
}

static bool are_all_locked(const struct chain *chain)
{
	const struct hop *last = &chain->hops[chain->nr - 1];

	for (u32 i = 0; i < chain->nr_suspects; i++) {
		if (chain->suspects[i].part != last->part)
			return false;
	}
	return chain->nr_suspects && (last->traits & (WAIT_MUTEX | WAIT_USER_LOCK));
}

static void say_cause(struct text *text, const struct chain *chain)
{
	const struct hop *last = &chain->hops[chain->nr - 1];

	if (chain->cause == CAUSE_DEADLOCK || chain->cause == CAUSE_CYCLE) {
		say(text, chain->cause == CAUSE_DEADLOCK ? "a deadlock: " : "a cycle: ");
		say_task(text, &last->task);
		say(text, " waits for ");
		if (last->task.tid == chain->other.tid) {
			say(text, "itself.");
			return;
		}
		say_task(text, &chain->other);
		say(text, ", which waits for it.");
		return;
	}

	if (chain->cause == CAUSE_STUCK && are_all_locked(chain))
		say(text, "perhaps a deadlock; ");
	say_convoy(text, chain);
	say_threads(text, last);
	say(text, last->nr_threads > 1 ? " are " : " is ");
	switch (chain->cause) {
	case CAUSE_TIMER:
	case CAUSE_DISK:
	case CAUSE_NETWORK:
	case CAUSE_INTERRUPT:
		say(text, "waiting for ");
		say_source(text, chain);
		say_where(text, last);
		break;
	case CAUSE_BUSY:
		say(text, last->link == LINK_CPU ? "taking the CPU" : "busy");
		say_where(text, last);
		break;
	case CAUSE_THROTTLED:
		say(text, "throttled by ");
		say_throttle(text, chain);
		break;
	case CAUSE_UNTRACED:
		say(text, "waiting for ");
		say_task(text, &chain->other);
		say(text, ", which was not traced");
		break;
	default:
		say_doing(text, last);
		say(text, "%s", chain->crowded ? ", which many tasks share" : "");
	}
	say(text, ".");
}

char *cause_text(const struct profile *profile, const struct chain *chain)
{
	struct text text = { profile };

	say_cause(&text, chain);
	return text.bytes;
}

static void say_time(struct text *text, const struct hop *hop)
{
	say(text, "%7s %4.0f%% ", time_text(hop->ns).text, percent(hop->ns, hop->life_ns));
}

static void say_hop(struct text *text, const struct hop *hop, bool again)
{
	static const char *const links[NR_LINKS] = {
		[LINK_START] = "",
		[LINK_WAKER] = "woken by ",
		[LINK_LAST_WAKER] = "earlier woken by ",
		[LINK_HOLDER] = "held by ",
		[LINK_CONVOY] = "handed around by ",
		[LINK_CHILD] = "for its child ",
		[LINK_CPU] = "taken by ",
	};

	say_time(text, hop);
	say(text, "%s", links[hop->link]);
	say_threads(text, hop);
	if (hop->link == LINK_HOLDER)
		say_place(text, " since ", hop->via);
	say(text, ", ");
	if (again)
		say(text, "as above");
	else
		say_doing(text, hop);
	wrap(text, MARGIN + 2);
}

static void say_end(struct text *text, const struct chain *chain)
{
	const struct hop *last = &chain->hops[chain->nr - 1];

	if (chain->cause == CAUSE_BUSY)
		return;
	if (chain->cause == CAUSE_THROTTLED)
		say(text, "%7s%*s", time_text(chain->throttled_ns).text, MARGIN - 7, "");
	else
		say(text, "%*s", MARGIN, "");

	switch (chain->cause) {
	case CAUSE_TIMER:
	case CAUSE_DISK:
	case CAUSE_NETWORK:
	case CAUSE_INTERRUPT:
		say(text, "woken by ");
		say_source(text, chain);
		say_name(text, ": ", chain->source.handler);
		say_name(text, " of ", chain->source.module);
		break;
	case CAUSE_THROTTLED:
		say(text, chain->cgroup ? "throttled" : "its CPU was idle");
		break;
	case CAUSE_CPU:
		say(text, chain->crowded ? "taken by many tasks, none for a quarter of that time" :
					   "in waits too short to say who had the CPU");
		break;
	case CAUSE_DEADLOCK:
	case CAUSE_CYCLE:
	case CAUSE_UNTRACED:
		say(text, last->part == PART_MUTEX ? "held by " :
			  last->part == PART_RUNQ ? "taken by " :
			  last->ongoing ? "earlier woken by " : "woken by ");
		say_task(text, &chain->other);
		say(text, chain->cause == CAUSE_UNTRACED ? ", which was not traced" : ", above");
		break;
	case CAUSE_STOPPED:
		say(text, "by a signal or a debugger");
		break;
	case CAUSE_STUCK:
		say(text, last->part == PART_MUTEX ? "its holder is not known" :
						     "nothing has ended this wait");
		break;
	default:
		say(text, "not followed further");
	}
	wrap(text, MARGIN + 2);
}

/* Whether one of the chains from @first up to @chain has @hop, and so the rest. */
static bool is_above(const struct chain *first, const struct chain *chain, const struct hop *hop)
{
	for (; first < chain; first++) {
		for (const struct hop *old = first->hops; old < first->hops + first->nr; old++) {
			if (old->task.tid == hop->task.tid && old->part == hop->part &&
			    old->ns == hop->ns && first->cause == chain->cause)
				return true;
		}
	}
	return false;
}

/* Leaves out @less of its parts: suspects first, then hops in the middle. */
static void say_chain(struct text *text, const struct chain *first, const struct chain *chain,
		      u32 less)
{
	u32 nr_suspects = (u32)excess(chain->nr_suspects, less);
	u32 skipped = (u32)excess(less, chain->nr_suspects), gap = (chain->nr - skipped) / 2;

	for (u32 i = 0; i < chain->nr; i++) {
		if (skipped && i == gap)
			say(text, "%*s... %u more; --all shows them\n", MARGIN, "", skipped);
		if (i >= gap && i < gap + skipped)
			continue;
		if (i && is_above(first, chain, &chain->hops[i])) {
			say_hop(text, &chain->hops[i], true);
			say(text, "\n");
			return;
		}
		say_hop(text, &chain->hops[i], false);
	}
	say_end(text, chain);
	for (u32 i = 0; i < nr_suspects; i++) {
		say_time(text, &chain->suspects[i]);
		say(text, "also ");
		say_task(text, &chain->suspects[i].task);
		say(text, ", ");
		say_doing(text, &chain->suspects[i]);
		wrap(text, MARGIN + 2);
	}
	say(text, "\n");
}

/* The first chain is cut to fit, and the others are whole or absent. */
static void say_chains(struct text *text, const struct answer *answer, size_t most_lines)
{
	const struct chain *chain = answer->chains;
	size_t mark = text->length;

	for (u32 less = 0; less < chain->nr + chain->nr_suspects; less++) {
		text->length = mark;
		say_chain(text, chain, chain, less);
		if (count_lines(text) <= most_lines)
			break;
	}
	while (++chain < answer->chains + answer->nr_chains) {
		mark = text->length;
		say_chain(text, answer->chains, chain, 0);
		if (count_lines(text) > most_lines) {
			text->length = mark;
			break;
		}
	}
}

static void say_times(struct text *text, const total_t *ns)
{
	for (int part = 0; part < NR_PARTS; part++)
		say(text, "%8s ", ns[part] ? time_text(ns[part]).text : "-");
}

static void say_sum(struct text *text, const struct subject *subjects, size_t nr, const char *kind)
{
	total_t ns[NR_PARTS] = {};

	if (!nr)
		return;
	for (size_t i = 0; i < nr; i++) {
		for (int part = 0; part < NR_PARTS; part++)
			ns[part] += subjects[i].task->ns[part];
	}
	say_times(text, ns);
	say(text, " %zu %s thread%s, in all\n", nr, kind, nr > 1 ? "s" : "");
}

static void say_table(struct text *text, const struct answer *answer, size_t most_lines)
{
	size_t nr_idle = answer->nr_idle, nr = answer->nr_subjects - nr_idle, shown, rows;

	say(text, "%8s %8s %8s %8s %8s  THREAD, over %s\n", "RUNNING", "CPU WAIT", "SLEEPING",
	    "IO", "MUTEX", time_text(profile_window_ns(text->profile)).text);
	rows = excess(most_lines, count_lines(text));
	if (!nr || (answer->nr_subjects <= rows && (nr_idle < 3 || most_lines > LINES))) {
		nr = answer->nr_subjects;
		nr_idle = 0;
	}
	rows = excess(rows, !!nr_idle);
	shown = nr <= rows ? nr : excess(rows, 1);

	for (size_t i = 0; i < shown; i++) {
		const struct task *task = answer->subjects[i].task;
		const char *comm = string(text, task->comm);
		int length = (int)min_u64(strlen(comm), most_lines > LINES ? 60 : 15);

		while ((comm[length] & 0xc0) == 0x80)
			length--;
		say_times(text, task->ns);
		say(text, " %.*s (%u)%s\n", length, comm, task->tid, task->exited ? " exited" : "");
	}
	say_sum(text, answer->subjects + shown, nr - shown, "more");
	say_sum(text, answer->subjects + nr, nr_idle, "idle");
}

void answer_print(FILE *out, const struct answer *answer, bool all)
{
	struct text text = { answer->tasks->profile };
	size_t lines = all ? SIZE_MAX : LINES;

	if (answer->nr_chains) {
		say(&text, "Cause: ");
		if (answer->nr_idle > 1 && answer->nr_idle == answer->nr_subjects)
			say(&text, "all %zu threads seem idle; ", answer->nr_idle);
		say_cause(&text, answer->chains);
		wrap(&text, 7);
		say(&text, "\n");
		say_chains(&text, answer, lines - min_u64(MIN_TABLE, answer->nr_subjects + 1));
	}
	say_table(&text, answer, lines);
	fwrite(text.bytes, 1, text.length, out);
	free(text.bytes);
}
