// SPDX-License-Identifier: GPL-2.0
/* klockstat: wait times of kernel mutexes and rwsems, hold times of mutexes, and who held them. */
#include "views/view.h"

#define MAX_FRAMES	64

enum side { WAIT, HOLD, NR_SIDES };

struct klockstat_options {
	struct options common;
	u64 limit;
	const char *caller;
	const char *lock;
	size_t sort[NR_SIDES];	/* offsets in struct span_sum */
	bool per_thread;
	bool reset;		/* never read: each interval starts afresh anyway */
};

#define OWN(member)	offsetof(struct klockstat_options, member)

static const struct {
	const char *key_prefix, *json_name, *label, *open_label, *headings[3];
} sides[NR_SIDES] = {
	{ "acq_", "waits", "[wait]", "[still waiting]", { "Avg Spin", "Max spin", "Total spin" } },
	{ "hld_", "holds", "[hold]", "[still held]", { "Avg Hold", "Max hold", "Total hold" } },
};

static void parse_sort(struct options *options, const char *arg)
{
	static const char *const keys[] = { "count", "total", "max", NULL };
	static const size_t offsets[] = {
		offsetof(struct span_sum, count), offsetof(struct span_sum, total_ns),
		offsetof(struct span_sum, max_ns),
	};
	struct klockstat_options *own = (void *)options;
	char *list = xasprintf("%s", arg), *rest = list, *word;

	own->sort[WAIT] = offsetof(struct span_sum, max_ns);
	own->sort[HOLD] = offsetof(struct span_sum, max_ns);
	while ((word = list_next(&rest))) {
		enum side side = word[0] == 'a' ? WAIT : HOLD;
		bool prefixed = strncmp(word, sides[side].key_prefix, 4) == 0;
		int key = prefixed ? name_index(keys, word + 4) : -1;

		if (key < 0)
			die_usage("--sort %s: give acq_ or hld_ and then max, total or count", arg);
		own->sort[side] = offsets[key];
	}
	free(list);
}

static const struct flag flags[] = {
	{ "duration", 'd', FLAG_ALIAS, .preset = "duration" },
	{ "interval", 'i', FLAG_TIME, "SECONDS", "report and reset this often", OPTION(interval_ns),
	  .min = NSEC_PER_MSEC, .max = MAX_LENGTH_NS, .unit_ns = NSEC_PER_SEC },
	{ "reset", 'R', FLAG_BOOL, NULL, "changes nothing, since --interval always resets",
	  OWN(reset) },
	{ "locks", 'n', FLAG_NUMBER, "N", "only this many rows of each table", OWN(limit),
	  .min = 1, .max = UINT32_MAX },
	{ "stacks", 's', FLAG_NUMBER, "N", "frames that tell callers apart", QUERY(mutex_depth),
	  .fallback = "1", .min = 1, .max = MAX_FRAMES },
	{ "caller", 'c', FLAG_STRING, "TEXT", "only callers with this in their name", OWN(caller) },
	{ "lock", 'L', FLAG_STRING, "NAME", "only the lock of this name", OWN(lock) },
	{ "sort", 'S', FLAG_CUSTOM, "KEY,...", "acq_ or hld_ and max, total or count",
	  .fallback = "acq_max,hld_max", .parse = parse_sort },
	{ "per-thread", 'P', FLAG_BOOL, NULL, "by thread, not by caller", OWN(per_thread) },
	{ "contended", 0, FLAG_BOOL, NULL, "waits only, at no cost to uncontended locks",
	  QUERY(mutex_contended) },
	{ "timestamp", 'T', FLAG_BOOL, NULL, "show the time of each report", OPTION(timestamp) },
	{ "pid", 'p', FLAG_ALIAS, .preset = "pid" },
	{ "tid", 't', FLAG_ALIAS, .preset = "tid" },
	{ "folded", 'f', FLAG_STRING, NULL, "the same as --format folded", OPTION(format_name),
	  .preset = "folded" },
	{}
};

static void klockstat_prepare(struct options *options)
{
	struct klockstat_options *own = (void *)options;

	if (own->lock && starts_with(own->lock, "0x"))
		die_usage("--lock %s: give the name that the report shows, not an address",
			  own->lock);
	options->offsets = true;
	options->query.mutex_by_lock = own->lock;
	if (!own->limit)
		own->limit = SIZE_MAX;
}

/* A line of one of the two tables. */
struct site {
	struct party task;	/* no stacks; all 0 unless by thread */
	u32 frames;		/* in view.frames */
	u32 access;		/* enum sp_access */
	u32 zero;
	struct span_sum sum;
};

static const struct field site_fields[] = {
	{ "count", FIELD_COUNT, offsetof(struct site, sum.count) },
	{ "total_ns", FIELD_TOTAL, offsetof(struct site, sum.total_ns) },
	{ "max_ns", FIELD_MAX, offsetof(struct site, sum.max_ns) },
	{}
};

static const struct schema site_schema = {
	"sites", site_fields, sizeof(struct site), offsetof(struct site, sum)
};

struct view {
	const struct profile *profile;
	const struct klockstat_options *own;
	const struct query *query;
	struct dict frames;		/* stacks, cut to the depth that is shown */
	struct dict locks;		/* those that the chosen callers took or awaited */
	struct table rows, holders, open, sites[NR_SIDES];
};

static struct stack cut_stack(const struct view *view, u32 id)
{
	struct stack stack = profile_stack(view->profile, id);

	stack.nr = (u32)min_u64(stack.nr, view->query->mutex_depth);
	return stack;
}

static struct stack site_stack(const struct view *view, const struct site *site)
{
	return (struct stack){ dict_key(&view->frames, site->frames),
			       view->frames.entries[site->frames]->size / sizeof(u32) };
}

/* To be freed. */
static char *nth_frame(const struct view *view, struct stack stack, u32 n)
{
	if (n >= stack.nr)
		return xasprintf("[unknown]");
	return frame_text(view->profile, profile_frame(view->profile, stack.frames[n]));
}

/* The name of a lock within a static object is the object's, "+" and an offset. */
static bool is_chosen_lock(const struct view *view, u32 lock)
{
	const char *name = profile_string(view->profile, lock), *wanted = view->own->lock;
	size_t length = wanted ? strlen(wanted) : 0;

	return !wanted ||
	       (strncmp(name, wanted, length) == 0 && (!name[length] || name[length] == '+'));
}

static bool choose(struct view *view, const struct party *task, u32 lock)
{
	bool chosen = is_chosen_lock(view, lock);

	if (chosen && view->own->caller) {
		char *caller = nth_frame(view, cut_stack(view, task->kstack), 0);

		chosen = strstr(caller, view->own->caller);
		free(caller);
	}
	if (chosen)
		dict_add(&view->locks, &lock, sizeof(lock));
	return chosen;
}

static const struct span_sum *side_sum(const struct mutex_row *row, enum side side)
{
	return side == WAIT ? &row->wait : &row->hold;
}

static bool is_shown(const struct view *view, const struct mutex_row *row, enum side side)
{
	const struct span_sum *sum = side_sum(row, side);

	return (sum->count || sum->total_ns) && !(side == HOLD && view->query->mutex_contended);
}

static void sum_sites(struct view *view, enum side side)
{
	struct table *sites = &view->sites[side];
	const struct mutex_row *row;

	sites->schema = &site_schema;
	table_for_each(row, &view->rows) {
		struct stack stack = cut_stack(view, row->task.kstack);
		struct site site = { .access = row->access, .sum = *side_sum(row, side) };

		if (!is_shown(view, row, side))
			continue;
		if (view->own->per_thread) {
			site.task = (struct party){ row->task.comm, row->task.tid, row->task.tgid };
			stack.nr = 0;
		}
		site.frames = dict_add(&view->frames, stack.frames, stack.nr * sizeof(u32))->id;
		table_add(sites, &site);
	}
	if (view->own->sort[side] == offsetof(struct span_sum, total_ns))
		table_sort_down_by_total(sites, offsetof(struct site, sum.total_ns));
	else
		table_sort_down(sites, offsetof(struct site, sum) + view->own->sort[side]);
	sites->nr = min_u64(sites->nr, view->own->limit);
}

/* By lock; its holder first, and then the longest wait. */
static int compare_open(const void *left, const void *right, void *context)
{
	const struct open_lock *a = left, *b = right;

	if (a->lock != b->lock)
		return compare_u64(a->lock, b->lock);
	if (a->kind != b->kind)
		return compare_u64(a->kind, b->kind);
	return compare_u64(b->length_ns, a->length_ns);
}

static void warn_of_filters(const struct klockstat_options *own)
{
	if (own->caller || own->lock)
		notice("warning: no mutex matched%s%s%s%s", own->caller ? " --caller " : "",
		       own->caller ? own->caller : "", own->lock ? " --lock " : "",
		       own->lock ? own->lock : "");
}

static void view_init(struct view *view, const struct profile *profile,
		      const struct options *options)
{
	const struct holder_row *holder;
	const struct open_lock *open;
	const struct mutex_row *row;

	*view = (struct view){
		.profile = profile,
		.own = (const void *)options,
		.query = &options->query,
		.rows.schema = &schemas[TABLE_MUTEX],
		.holders.schema = &schemas[TABLE_HOLDERS],
		.open.schema = &schemas[TABLE_OPEN_LOCKS],
	};
	table_for_each(row, &profile->tables[TABLE_MUTEX]) {
		/* What was lost could have been anybody's. */
		if (choose(view, &row->task, row->lock) ||
		    streq(profile_string(profile, row->task.comm), LOST_NAME))
			table_add(&view->rows, row);
	}
	table_for_each(open, &profile->tables[TABLE_OPEN_LOCKS])
		choose(view, &open->task, open->lock);

	table_for_each(holder, &profile->tables[TABLE_HOLDERS]) {
		struct holder_row merged = *holder;

		merged.ongoing = false;
		if (choose(view, &holder->task, holder->lock) ||
		    dict_find(&view->locks, &holder->lock, sizeof(holder->lock)))
			table_add(&view->holders, &merged);
	}
	if (!view->locks.nr)
		warn_of_filters(view->own);
	table_for_each(open, &profile->tables[TABLE_OPEN_LOCKS]) {
		if (dict_find(&view->locks, &open->lock, sizeof(open->lock)))
			table_add(&view->open, open);
	}
	table_sort_down_by_total(&view->holders, offsetof(struct holder_row, waited_ns));
	view->holders.nr = min_u64(view->holders.nr, view->own->limit);
	table_sort(&view->open, compare_open, NULL);
	sum_sites(view, WAIT);
	sum_sites(view, HOLD);

	if (view->own->lock && !view->own->caller && !view->locks.nr && !options->interval_ns)
		notice("no lock named %s was seen; try without --lock", view->own->lock);
}

static void view_free(struct view *view)
{
	dict_clear(&view->frames);
	dict_clear(&view->locks);
	table_clear(&view->rows);
	table_clear(&view->holders);
	table_clear(&view->open);
	table_clear(&view->sites[WAIT]);
	table_clear(&view->sites[HOLD]);
}

/* Prints @text as one word in a column, and frees it. */
static void print_cell(FILE *out, int width, char *text)
{
	char *word = view_word(text);

	fprintf(out, "%*s", width, word);
	free(word);
	free(text);
}

static char *thread_name(const struct view *view, const struct party *task)
{
	return xasprintf("%s[%u]", profile_string(view->profile, task->comm), task->tid);
}

/* Ends a row's line, and puts the callers of its caller below. */
static void print_outer_frames(FILE *out, const struct view *view, struct stack stack)
{
	fputc('\n', out);
	for (u32 i = 1; i < stack.nr; i++) {
		print_cell(out, 40, nth_frame(view, stack, i));
		fputc('\n', out);
	}
}

static void print_access(FILE *out, enum sp_access access)
{
	if (access != SP_ACCESS_MUTEX)
		fprintf(out, " [%s]", access_names[access]);
}

static void print_sites(FILE *out, const struct view *view, enum side side)
{
	const char *const *headings = sides[side].headings;
	bool threads = view->own->per_thread;
	const struct site *site;

	fprintf(out, "\n%40s %10s %6s %10s %10s\n", threads ? "Thread" : "Caller", headings[0],
		"Count", headings[1], headings[2]);
	table_for_each(site, &view->sites[side]) {
		const struct span_sum *sum = &site->sum;
		struct stack stack = site_stack(view, site);

		print_cell(out, 40, threads ? thread_name(view, &site->task) :
					      nth_frame(view, stack, 0));
		fprintf(out, " %10" PRIu64 " %6" PRIu64 " %10" PRIu64 " %10s",
			mean_ns(sum), sum->count, sum->max_ns, total_text(sum->total_ns).text);
		print_access(out, site->access);
		print_outer_frames(out, view, stack);
	}
}

static struct stack print_lock_row(FILE *out, const struct view *view, const struct party *task,
				   u32 lock)
{
	struct stack stack = cut_stack(view, task->kstack);

	print_cell(out, 40, nth_frame(view, stack, 0));
	fputc(' ', out);
	print_cell(out, -24, xasprintf("%s", profile_string(view->profile, lock)));
	fputc(' ', out);
	print_cell(out, -22, thread_name(view, task));
	return stack;
}

static void print_holders(FILE *out, const struct view *view)
{
	const struct holder_row *row;

	fprintf(out, "\nHolders while others waited (ns):\n%40s %-24s %-22s %6s %11s %11s %11s %11s\n",
		"Taken at", "Lock", "Holder", "Count", "Waited", "Running", "Runnable", "Blocked");
	table_for_each(row, &view->holders) {
		struct stack stack = print_lock_row(out, view, &row->task, row->lock);

		fprintf(out, " %6" PRIu64 " %11s %11s %11s %11s", row->count,
			total_text(row->waited_ns).text, total_text(row->running_ns).text,
			total_text(row->runnable_ns).text, total_text(row->blocked_ns).text);
		print_outer_frames(out, view, stack);
	}
}

static void print_open(FILE *out, const struct view *view)
{
	const struct open_lock *row;

	fprintf(out, "\nStill held or awaited (ns):\n%40s %-24s %-22s %-7s %-8s %12s\n",
		"Called from", "Lock", "Thread", "Role", "State", "For");
	table_for_each(row, &view->open) {
		struct stack stack = print_lock_row(out, view, &row->task, row->lock);

		fprintf(out, " %-7s %-8s %12" PRIu64 "%s",
			row->kind == SP_OPEN_HELD ? "holder" : "waiter",
			activity_names[row->activity], row->length_ns,
			row->clipped ? " or more" : "");
		print_access(out, row->access);
		print_outer_frames(out, view, stack);
	}
}

static void klockstat_text(FILE *out, const struct profile *profile, const struct options *options)
{
	struct view view;

	view_init(&view, profile, options);
	if (options->timestamp)
		fprintf(out, "\n%s\n", profile_clock(profile, profile->end_ns, 0).text);
	print_sites(out, &view, WAIT);
	if (!view.query->mutex_contended)
		print_sites(out, &view, HOLD);
	if (view.holders.nr)
		print_holders(out, &view);
	if (view.open.nr)
		print_open(out, &view);
	view_free(&view);
}

static void json_site(struct json *json, const struct view *view, const struct site *site)
{
	struct stack stack = site_stack(view, site);

	json_open(json, NULL, '{');
	if (view->own->per_thread) {
		json_task(json, &site->task);
	} else {
		char *caller = nth_frame(view, stack, 0);

		json_string(json, "caller", caller);
		json_stack(json, "kernel_stack", stack);
		free(caller);
	}
	json_string(json, "access", access_names[site->access]);
	json_span_sum(json, &site->sum);
	json_close(json, '}');
}

static void klockstat_json(struct json *json, const struct profile *profile,
			   const struct options *options)
{
	const struct site *site;
	struct view view;

	view_init(&view, profile, options);
	for (int side = 0; side < NR_SIDES; side++) {
		json_open(json, sides[side].json_name, '[');
		table_for_each(site, &view.sites[side])
			json_site(json, &view, site);
		json_close(json, ']');
	}
	json_table(json, &view.rows);
	json_table(json, &view.holders);
	json_table(json, &view.open);
	view_free(&view);
}

static void push_site(struct samples *samples, const struct view *view, const struct party *task,
		      const char *label)
{
	struct stack stack = cut_stack(view, task->kstack);

	samples_push_name(samples, task->comm);
	while (stack.nr)
		samples_push_frame(samples, stack.frames[--stack.nr]);
	samples_push_label(samples, label);
}

static void klockstat_stacks(struct samples *samples, const struct profile *profile,
			     const struct options *options)
{
	const struct open_lock *open;
	const struct mutex_row *row;
	struct view view;

	view_init(&view, profile, options);
	samples->title = "Mutex wait and hold time";
	samples->type = "mutex";
	samples->unit = UNIT_NS;
	for (int side = 0; side < NR_SIDES; side++) {
		table_for_each(row, &view.rows) {
			const struct span_sum *sum = side_sum(row, side);

			if (is_shown(&view, row, side) && sum->total_ns) {
				push_site(samples, &view, &row->task, sides[side].label);
				samples_commit(samples, sum->count, sum->total_ns);
			}
		}
	}
	table_for_each(open, &view.open) {
		enum side side = open->kind == SP_OPEN_HELD ? HOLD : WAIT;

		if (side == WAIT || !view.query->mutex_contended) {
			push_site(samples, &view, &open->task, sides[side].open_label);
			samples_commit(samples, 1, open->length_ns);
		}
	}
	view_free(&view);
}

static void klockstat_banner(FILE *out, const struct options *options)
{
	fputs("Tracing lock events... Hit Ctrl-C to end.\n", out);
}

const struct command klockstat_command = {
	.name = "klockstat",
	.summary = "Wait and hold times of kernel locks, and who held them",
	.traits = COMMAND_TRACES | COMMAND_REPORTS,
	.tracers = BIT(SP_TRACER_MUTEX),
	.flags = flags,
	.options_size = sizeof(struct klockstat_options),
	.prepare = klockstat_prepare,
	.views.banner = klockstat_banner,
	.views.text = klockstat_text,
	.views.json = klockstat_json,
	.views.stacks = klockstat_stacks,
};
