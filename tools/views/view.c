// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "views/view.h"

u32 view_stack(const struct profile *profile, const struct options *options, u32 id)
{
	struct stack stack = profile_stack(profile, id);

	if (stack.nr && options->stacks) {
		bool user = profile_frame(profile, stack.frames[0])->flags & FRAME_USER;

		if (user != streq(options->stacks, "user"))
			return 0;
	}
	return options->offsets ? id : profile_bare_stack(profile, id);
}

void view_party(const struct profile *profile, const struct options *options,
		struct party *party)
{
	party->kstack = view_stack(profile, options, party->kstack);
	party->ustack = view_stack(profile, options, party->ustack);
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
	if (options->duration_ns)
		fprintf(out, " for %.9g secs.\n", (double)options->duration_ns / NSEC_PER_SEC);
	else
		fputs("... Hit Ctrl-C to end.\n", out);
}

void view_push_party(struct samples *samples, const struct options *options,
		     const struct party *party)
{
	u32 kstack = view_stack(samples->profile, options, party->kstack);
	u32 ustack = view_stack(samples->profile, options, party->ustack);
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

char *view_origin(const struct profile *profile)
{
	time_t seconds = (time_t)(profile_realtime_ns(profile, profile->start_ns) / NSEC_PER_SEC);
	struct tm tm = {};
	char date[64];

	localtime_r(&seconds, &tm);
	if (!strftime(date, sizeof(date), "%Y-%m-%d %H:%M:%S %Z", &tm))
		*date = '\0';
	return xasprintf("on %s at %s for %.2f secs.", profile_string(profile, profile->host.name),
			 date, (double)profile_window_ns(profile) / NSEC_PER_SEC);
}

char *view_word(const char *text)
{
	return escape(text, strlen(text), " ");
}
