// SPDX-License-Identifier: GPL-2.0
#include "analysis/past.h"
#include "model/waits.h"
#include "views/view.h"

void view_party(const struct profile *profile, const struct options *options,
		struct party *party)
{
	party->kstack = shown_stack(profile, options, party->kstack);
	party->ustack = shown_stack(profile, options, party->ustack);
}

/* A file that is gone ends its stack, and only its build id can still find its symbols. */
static bool needs_build_id(const struct profile *profile, struct stack stack, u32 index)
{
	const struct frame *frame = profile_frame(profile, stack.frames[index]);

	return (frame->flags & FRAME_UNNAMED) && frame->build_id && index + 2 == stack.nr &&
	       (profile_frame(profile, stack.frames[index + 1])->flags & FRAME_MARK);
}

void view_print_stack(FILE *out, const struct profile *profile, const char *indent, u32 id,
		      bool innermost_first)
{
	struct stack stack = profile_stack(profile, id);

	for (u32 i = 0; i < stack.nr; i++) {
		u32 index = innermost_first ? i : stack.nr - 1 - i;
		const struct frame *frame = profile_frame(profile, stack.frames[index]);

		fputs(indent, out);
		fputs(profile_string(profile, frame->name), out);
		if (frame->offset)
			fprintf(out, "+0x%x", frame->offset);
		if (needs_build_id(profile, stack, index))
			fprintf(out, " [build id %s]", profile_string(profile, frame->build_id));
		fputc('\n', out);
	}
}

void view_print_ending(FILE *out, const struct options *options)
{
	if (options->query.duration_ns)
		fprintf(out, " for %.9g secs.\n",
			(double)options->query.duration_ns / NSEC_PER_SEC);
	else
		fputs("... Hit Ctrl-C to end.\n", out);
}

void view_push_party(struct samples *samples, const struct options *options,
		     const struct party *party)
{
	u32 kstack = shown_stack(samples->profile, options, party->kstack);
	u32 ustack = shown_stack(samples->profile, options, party->ustack);
	bool waker = samples->waker;

	if (!waker)
		samples_push_name(samples, party->comm);
	samples_push_stack(samples, waker ? kstack : ustack, waker);
	if (options->delimited && kstack && ustack)
		samples_push_label(samples, "-");
	samples_push_stack(samples, waker ? ustack : kstack, waker);
	if (waker)
		samples_push_name(samples, party->comm);
}

static void say_shortest(char **text, const char *what, u64 ns)
{
	if (ns == UINT64_MAX)
		append(text, "%s%s of any length", **text ? ", " : "", what);
	else
		append(text, "%s%s under %s", **text ? ", " : "", what, time_text(ns).text);
}

void view_warn_of_gaps(const struct profile *profile, const struct options *options, u64 min_ns)
{
	static const char *const classes[SP_NR_WAIT_CLASSES] = {
		"stalls", "waits for a CPU", "sleeps", "idle sleeps"
	};
	const struct query *query = &options->query;
	char *text = xzalloc(1);

	for (u32 class = 0; class < SP_NR_WAIT_CLASSES; class++) {
		u64 ns = waits_complete_from_ns(profile, class,
						max_u64(options->from_ns, profile->start_ns),
						min_u64(options->to_ns, profile->end_ns));

		/* Those filters make gaps on purpose. */
		if (ns > min_ns && !(ns == UINT64_MAX && (query->states || query->cpus)))
			say_shortest(&text, classes[class], ns);
	}
	if (*text)
		notice("warning: the timeline lacks some %s%s", text,
		       has_only_timeline(profile) ?
			       "; the file stalls says how far back it reaches" :
			       "; sums are not affected");
	free(text);
}

void view_task_json(struct json *json, const struct task *task)
{
	json_task(json, &(struct party){ task->comm, task->tid, task->tgid });
	json_bool(json, "exited", task->exited);
	json_number(json, "switches", task->switches);
	for (int part = 0; part < NR_PARTS; part++) {
		char name[16];

		snprintf(name, sizeof(name), "%s_ns", part_names[part]);
		json_number(json, name, task->ns[part]);
	}
}

char *view_word(const char *text)
{
	return escape(text, strlen(text), " ");
}

void view_object_json(struct json *json, const struct object *object)
{
	json_open(json, "object", '{');
	json_string(json, "kind", object_names[object->kind]);
	json_id(json, "name", object->name);
	json_id(json, "mount", object->mount);
	json_id(json, "device", object->device);
	json_close(json, '}');
}
