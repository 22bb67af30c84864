// SPDX-License-Identifier: GPL-2.0
#include "analysis/layout.h"
#include "analysis/objects.h"
#include "analysis/summary.h"
#include "analysis/words.h"
#include "model/comm.h"

#define LINES		24
#define SUMMARY_LINES	11
#define MIN_TABLE	5	/* lines that chains leave to the table of threads */
#define MAX_PARTS	5	/* of the critical path */
#define MARGIN		14	/* of a hop: its time and its share */
#define NAME_COLUMNS	23	/* that the table leaves beside the longest id */

static void say_time(struct text *text, const struct hop *hop)
{
	total_t most_ns = (total_t)text_whole_ns(text) * hop->nr_threads;

	say(text, "%7s %4.0f%% ", time_text(hop->ns).text,
	    percent(hop->ns, most_ns) * hop->nr_threads);
}

static void say_reason(struct text *text, enum inference inference)
{
	if (inference)
		say(text, "; inferred: %s", inference_text(inference));
}

static void say_hop(struct text *text, const struct hop *hop, bool again)
{
	static const char *const links[NR_LINKS] = {
		[LINK_START] = "",
		[LINK_WAKER] = "woken by ",
		[LINK_LAST_WAKER] = "earlier woken by ",
		[LINK_HOLDER] = "held by ",
		[LINK_PEER] = "served by ",
		[LINK_CONVOY] = "handed around by ",
		[LINK_CHILD] = "for its child ",
		[LINK_CPU] = "taken by ",
		[LINK_WORKER] = "left to ",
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
	say_reason(text, hop_inference(hop));
	say(text, "%s", hop->by_sums && !hop->ongoing ? "; by sums" : "");
	text_wrap(text, MARGIN + 2);
}

static void say_end(struct text *text, const struct chain *chain)
{
	static const char *const ends[NR_CAUSES] = {
		[CAUSE_UNKNOWN] = "not followed further",
		[CAUSE_STOPPED] = "by a signal or a debugger",
		[CAUSE_LOCK] = "its holder is not known",
		[CAUSE_FROZEN] = "frozen",
		[CAUSE_MEMORY_HIGH] = "throttled by memory.high",
		[CAUSE_MEMORY] = "short of memory",
		[CAUSE_DIRTY] = "throttled until dirty pages are written back",
		[CAUSE_JOURNAL] = "held up by the journal",
		[CAUSE_IO_LIMIT] = "throttled by an I/O limit",
		[CAUSE_SERVER] = "held up by the file system's server",
		[CAUSE_INTERRUPT_LOAD] = "interrupts have that CPU",
		[CAUSE_STEAL] = "the hypervisor has that CPU",
	};
	const struct hop *last = last_hop(chain);

	if (chain->cause == CAUSE_BUSY || last->unknown)
		return;
	if (chain->cause == CAUSE_THROTTLED)
		say(text, "%7s%*s", time_text(chain->throttled_ns).text, MARGIN - 7, "");
	else
		say(text, "%*s", MARGIN, "");

	switch (chain->cause) {
	case CAUSE_DISK:
		say(text, "held up by ");
		say_device(text, chain);
		if (chain->source.kind == SOURCE_DISK) {
			say_name(text, ", woken in ", chain->source.handler);
			say_name(text, " of ", chain->source.module);
		}
		break;
	case CAUSE_TIMER:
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
			  chain->lacks_waits ? "the trace lost who had the CPU" :
					       "in waits too short to say who had the CPU");
		break;
	case CAUSE_DEADLOCK:
	case CAUSE_CYCLE:
	case CAUSE_UNTRACED:
		say(text, last->part == PART_MUTEX || is_lock(&last->object) ? "held by " :
			  last->part == PART_RUNQ ? "taken by " :
			  !last->ongoing ? "woken by " :
			  last->object.kind ? "served by " : "earlier woken by ");
		say_task(text, &chain->other);
		say(text, chain->cause == CAUSE_UNTRACED ? ", which was not traced" : ", above");
		break;
	case CAUSE_STUCK:
		say(text, "%s",
		    last->part == PART_MUTEX || is_lock(&last->object) ?
			    ends[CAUSE_LOCK] :
			    "nothing has ended this wait");
		break;
	default:
		say(text, "%s", ends[chain->cause]);
	}
	say_reason(text, chain->inference);
	text_wrap(text, MARGIN + 2);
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

	text->whole_ns = chain->spike.length_ns;
	if (text->whole_ns) {
		say(text, "From ");
		say_moment(text, chain->spike.start_ns);
		say(text, ":\n");
	}
	for (u32 i = 0; i < chain->nr; i++) {
		if (skipped && i == gap)
			say(text, "%*s... %u more; --all shows them\n", MARGIN, "", skipped);
		if (i >= gap && i < gap + skipped)
			continue;
		if (i && !text->whole_ns && is_above(first, chain, &chain->hops[i])) {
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
		text_wrap(text, MARGIN + 2);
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
		if (text_lines(text) <= most_lines)
			break;
	}
	if (text_lines(text) > most_lines) {
		text->length = mark;
		return;
	}
	while (++chain < answer->chains + answer->nr_chains) {
		mark = text->length;
		say_chain(text, answer->chains, chain, 0);
		if (text_lines(text) > most_lines) {
			text->length = mark;
			break;
		}
	}
}

static void say_roots(struct text *text, const struct answer *answer, size_t most_lines)
{
	size_t start = text->length, mark, told = 0;

	say(text, "%7s %7s  ROOT\n", "THREADS", "WAITED");
	for (const struct chain *chain = answer->chains; chain < answer->chains + answer->nr_chains;
	     chain++) {
		const struct held_up *held = &chain->held;

		mark = text->length;
		say(text, "%7zu %7s  ", held->nr_threads, time_text(held->ns).text);
		if (last_hop(chain)->link == LINK_HOLDER && last_hop(chain)[-1].object.name) {
			say_object(text, last_hop(chain) - 1);
			say(text, ": ");
		}
		say_cause(text, chain);
		for (size_t i = 0; i < min_u64(held->nr_threads, MAX_NAMED); i++) {
			say(text, i ? ", " : " Held up: ");
			say_task(text,
				 &(struct party){ held->named[i]->comm, held->named[i]->tid });
		}
		say(text, "%s", held->nr_threads > MAX_NAMED ? ", ..." : "");
		text_wrap(text, MARGIN + 3);
		if (text_lines(text) + 2 > most_lines) {
			text->length = told ? mark : start;
			break;
		}
		told += held->nr_threads;
	}
	if (told && told < answer->nr_held)
		say(text, "%7zu %7s  under smaller roots\n", answer->nr_held - told, "");
	say(text, "%s", told ? "\n" : "");
}

/* The largest parts of the critical path, if it has more to say than the first chain. */
static void say_path_parts(struct text *text, const struct path *path, size_t most_lines)
{
	size_t mark = text->length, nr = 0, elsewhere = 0;
	u64 rest_ns = path->ns;

	for (; nr < path->nr && (most_lines > 2 * LINES ? nr < MAX_HOPS :
				 nr < MAX_PARTS && path->parts[nr].ns >= path->ns / 20); nr++)
		elsewhere += path->parts[nr].task.tid != path->subject.tid;
	if (elsewhere < 2)
		return;
	say(text, "The critical path of ");
	say_task(text, &path->subject);
	say(text, ", over %s:\n", time_text(path->ns).text);
	for (const struct path_part *part = path->parts; part < path->parts + nr; part++) {
		say(text, "%7s %4.0f%% ", time_text(part->ns).text, percent(part->ns, path->ns));
		say_task(text, &part->task);
		say(text, ", ");
		say_part(text, part);
		text_wrap(text, MARGIN + 2);
		rest_ns -= part->ns;
	}
	if (nr < path->nr)
		say(text, "%7s %4.0f%% in %zu more parts\n", time_text(rest_ns).text,
		    percent(rest_ns, path->ns), path->nr - nr);
	say(text, "\n");
	if (text_lines(text) > most_lines)
		text->length = mark;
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

/* How many bytes of @name to show. A workqueue is shown whole, or not at all. */
static int fit_name(const char *name, size_t most)
{
	size_t length = strlen(name) <= most ? strlen(name) :
					       min_u64(length_without_queue(name), most);

	while ((name[length] & 0xc0) == 0x80)
		length--;
	return (int)length;
}

static void say_table(struct text *text, const struct answer *answer, size_t most_lines)
{
	size_t nr_idle = answer->nr_idle, nr = answer->nr_subjects - nr_idle, shown, rows;

	say(text, "%8s %8s %8s %8s %8s  THREAD, over %s\n", "RUNNING", "CPU WAIT", "SLEEPING",
	    "IO", "MUTEX", time_text(profile_window_ns(text->profile)).text);
	rows = excess(most_lines, text_lines(text));
	if (!nr || (answer->nr_subjects <= rows && (nr_idle < 3 || most_lines > LINES))) {
		nr = answer->nr_subjects;
		nr_idle = 0;
	}
	rows = excess(rows, !!nr_idle);
	shown = nr <= rows ? nr : excess(rows, 1);

	for (size_t i = 0; i < shown; i++) {
		const struct task *task = answer->subjects[i].task;
		const char *comm = profile_string(text->profile, task->comm);
		int length = fit_name(comm, most_lines > LINES ? 60 :
					    task->kthread && !task->exited ? NAME_COLUMNS : 15);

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
	size_t most_lines = lines - min_u64(MIN_TABLE, answer->nr_subjects + 1);

	for (u32 steps = answer->nr_chains ? answer->chains->nr : 1;
	     steps-- && answer->nr_subjects;) {
		text.length = 0;
		say_summary(&text, answer, steps);
		text_wrap(&text, (int)strcspn(text.bytes, ":") + 2);
		say(&text, "\n");
		if (all || text_lines(&text) <= SUMMARY_LINES)
			break;
	}
	if (answer->nr_held)
		say_roots(&text, answer, most_lines);
	if (answer->nr_chains && (all || !answer->whole_host || answer->chains->spike.length_ns))
		say_chains(&text, answer, most_lines);
	if (answer->stalled && !answer->whole_host)
		say_path_parts(&text, &answer->path, most_lines);
	say_table(&text, answer, lines);
	fwrite(text.bytes, 1, text.length, out);
	free(text.bytes);
}
