// SPDX-License-Identifier: GPL-2.0
#include <time.h>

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

struct clock_text view_clock(const struct profile *profile, u64 ns)
{
	u64 real = profile_realtime_ns(profile, ns);
	time_t seconds = (time_t)(real / NSEC_PER_SEC);
	struct clock_text clock;
	struct tm tm = {};
	size_t length;

	localtime_r(&seconds, &tm);
	length = strftime(clock.text, sizeof(clock.text), "%H:%M:%S", &tm);
	snprintf(clock.text + length, sizeof(clock.text) - length, ".%03u",
		 (unsigned int)(real / NSEC_PER_MSEC % 1000));
	return clock;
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
