// SPDX-License-Identifier: GPL-2.0
#include "views/top_listing.h"
#include "views/view.h"

#define COMM_WIDTH	15

const char *const column_names[] = {
	"tid", "pid", "stall", "run", "runq", "sleep", "io", "mutex", "command", NULL
};

static const char *const titles[NR_COLUMNS] = {
	"TID", "PID", "STALL", "RUN", "RUNQ", "SLEEP", "IO", "MUTEX", "COMMAND"
};

struct order {
	const struct listing *listing;
	const struct selection *selection;
};

static total_t time_of(const struct task *task, enum column column)
{
	return column == COLUMN_STALL ? task_stalled_ns(task) :
	       task->ns[column - COLUMN_FIRST_PART];
}

/* A snapshot takes time, so each thread's interval ends at a moment of its own. */
static total_t interval_of(const struct listing *listing, const struct task *task)
{
	return max_total(task->older && !task->exited ? task->life_ns : listing->window_ns, 1);
}

static int compare_by(const struct listing *listing, const struct task *a, const struct task *b,
		      enum column column)
{
	const struct profile *profile = listing->tasks->profile;
	double first, second;

	if (column == COLUMN_TID)
		return compare_u64(a->tid, b->tid);
	if (column == COLUMN_PID)
		return compare_u64(a->tgid, b->tgid);
	if (column == COLUMN_COMM)
		return strcasecmp(profile_string(profile, a->comm),
				  profile_string(profile, b->comm));
	first = percent(time_of(a, column), interval_of(listing, a));
	second = percent(time_of(b, column), interval_of(listing, b));
	return (first < second) - (first > second);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;
	const struct order *order = context;
	const enum column keys[] = {
		order->selection->sort, COLUMN_FIRST_PART + PART_RUNNING, COLUMN_TID
	};
	int result = 0;

	for (size_t i = 0; i < ARRAY_SIZE(keys) && !result; i++)
		result = compare_by(order->listing, a, b, keys[i]);
	return order->selection->reverse ? -result : result;
}

static bool is_selected(const struct profile *profile, const struct task *task,
			const struct selection *selection)
{
	const char *filter = selection->filter, *comm = profile_string(profile, task->comm);
	unsigned long id;
	char *end;

	if (selection->no_idle && !task->ns[PART_RUNNING] && !task_stalled_ns(task))
		return false;
	if (!filter || strcasestr(comm, filter))
		return true;
	/* The filter can be the whole of a name that the kernel has cut. */
	if (strlen(comm) >= SP_COMM_LEN - 1 && strncasecmp(comm, filter, strlen(comm)) == 0)
		return true;
	id = strtoul(filter, &end, 10);
	return !*end && (id == task->tid || id == task->tgid);
}

void listing_fill(struct listing *listing, const struct tasks *tasks, u64 window_ns,
		  const struct selection *selection)
{
	const struct task *task;

	*listing = (struct listing){
		.tasks = tasks,
		.rows = xreallocarray(listing->rows, tasks->nr, sizeof(void *)),
		.window_ns = window_ns,
	};
	tasks_for_each(task, tasks) {
		if (task->life_ns && is_selected(tasks->profile, task, selection))
			listing->rows[listing->nr++] = task;
	}
	qsort_r(listing->rows, listing->nr, sizeof(void *), compare_rows,
		&(struct order){ listing, selection });
}

void listing_free(struct listing *listing)
{
	free(listing->rows);
	*listing = (struct listing){};
}

char *listing_summary(const struct listing *listing)
{
	double mean[NR_PARTS] = {};

	for (size_t i = 0; i < listing->nr; i++) {
		for (int part = 0; part < NR_PARTS; part++)
			mean[part] += percent(listing->rows[i]->ns[part],
					      interval_of(listing, listing->rows[i])) / 100;
	}
	return xasprintf("%zu thread%s in %s: %.1f running, %.1f runq, %.1f io, %.1f mutex",
			 listing->nr, listing->nr == 1 ? "" : "s",
			 time_text(listing->window_ns).text,
			 mean[PART_RUNNING], mean[PART_RUNQ], mean[PART_IO], mean[PART_MUTEX]);
}

char *listing_heading(bool with_pid, enum column column, int *start, int *length)
{
	char line[128];
	int at = 0;

	for (enum column i = 0; i < NR_COLUMNS; i++) {
		if (i != COLUMN_PID || with_pid)
			at += snprintf(line + at, sizeof(line) - at, "%*s ",
				       i <= COLUMN_PID ? 7 : 5, titles[i]);
		if (i == column) {
			*length = i != COLUMN_PID || with_pid ? (int)strlen(titles[i]) : 0;
			*start = at - 1 - *length;
		}
	}
	return xasprintf("%s%*sWAITS IN", line, COMM_WIDTH - (int)strlen(titles[COLUMN_COMM]), "");
}

/* Where it stalled longest, or if it hardly did, where it slept longest. */
static struct wait_group main_waits(const struct task *task)
{
	struct wait_group group = {}, longest = {}, forced = {};

	while (task_next_group(task, &group)) {
		if (group.ns > longest.ns)
			longest = group;
		if (group.ns > forced.ns && (group.first->traits & WAIT_FORCED))
			forced = group;
	}
	return forced.ns > task->life_ns / 20 ? forced : longest;
}

struct object listing_object(const struct task *task)
{
	struct wait_group waits = main_waits(task);

	return waits.ns ? waits.first->object : (struct object){};
}

static char *main_place(const struct profile *profile, const struct task *task)
{
	struct wait_group waits = main_waits(task);
	struct object object = listing_object(task);
	struct evidence evidence = {};
	char *text;

	for (const struct wait_kind *wait = waits.first; wait != waits.end; wait++)
		evidence_add(&evidence, wait);
	text = evidence_text(profile, &evidence);
	if (object.kind == SP_OBJECT_FREEZER || object.kind == SP_OBJECT_FROZEN_FS)
		append(&text, " [frozen]");
	if (object.name || object.mount)
		append(&text, ": %s", profile_string(profile, object.name ?: object.mount));
	return text;
}

static int count_characters(const char *text)
{
	int nr = 0;

	for (; *text; text++)
		nr += (*text & 0xc0) != 0x80;
	return nr;
}

char *listing_row(const struct listing *listing, const struct task *task, bool with_pid)
{
	const char *comm = profile_string(listing->tasks->profile, task->comm);
	char *place = main_place(listing->tasks->profile, task), *row;
	char numbers[128];
	int at;

	at = snprintf(numbers, sizeof(numbers), "%7u ", task->tid);
	if (with_pid)
		at += snprintf(numbers + at, sizeof(numbers) - at, "%7u ", task->tgid);
	for (enum column i = COLUMN_STALL; i < COLUMN_COMM; i++)
		at += snprintf(numbers + at, sizeof(numbers) - at, "%5.1f ",
			       percent(time_of(task, i), interval_of(listing, task)));
	row = xasprintf("%s%s%*s %s", numbers, comm,
			(int)excess(COMM_WIDTH, count_characters(comm)),
			"", *place ? place : "-");
	free(place);
	return row;
}

static void print_wait(FILE *out, const struct profile *profile, const struct offwake_row *row,
		       total_t interval_ns)
{
	const char *waker = profile_string(profile, row->waker.comm);

	fprintf(out, "\n%.1f%%  %s in %" PRIu64 " wait%s, %s",
		percent(row->sum.total_ns, interval_ns), time_text(row->sum.total_ns).text,
		row->sum.count, row->sum.count == 1 ? "" : "s", state_names[row->state]);
	if (row->waker_kind == SP_WAKER_TASK)
		fprintf(out, ", woken by %s (%u)", waker, row->waker.tid);
	else if (row->waker_kind == SP_WAKER_STILL_BLOCKED)
		fputs(", not woken yet", out);
	else if (row->waker_kind != SP_WAKER_PREEMPTED)
		fprintf(out, ", woken by %s", waker);
	fputc('\n', out);
	view_print_stack(out, profile, "    ", row->task.kstack, true);
	if (row->task.kstack && row->task.ustack)
		fputs("    --\n", out);
	view_print_stack(out, profile, "    ", row->task.ustack, true);
}

void listing_print_stacks(FILE *out, const struct listing *listing, const struct task *task)
{
	struct table rows = { .schema = &schemas[TABLE_OFFWAKE] };
	const struct offwake_row *row;
	const struct wait_kind *wait;

	task_for_each_wait(wait, task) {
		struct offwake_row shown = wait->row;

		shown.task.kstack = profile_bare_stack(listing->tasks->profile, shown.task.kstack);
		shown.task.ustack = profile_bare_stack(listing->tasks->profile, shown.task.ustack);
		shown.waker.kstack = 0;
		shown.waker.ustack = 0;
		shown.ongoing = false;
		table_add(&rows, &shown);
	}
	table_sort_down_by_total(&rows, offsetof(struct offwake_row, sum.total_ns));
	table_for_each(row, &rows)
		print_wait(out, listing->tasks->profile, row, interval_of(listing, task));
	if (!rows.nr)
		fputs("\nIt did not leave the CPU.\n", out);
	table_clear(&rows);
}
