/* SPDX-License-Identifier: GPL-2.0 */
/* What the views of the commands share. */
#ifndef SP_VIEW_H
#define SP_VIEW_H

#include "analysis/tasks.h"
#include "formats/format.h"
#include "formats/json.h"
#include "views/command.h"

/* Gives @party the stacks that the options show. */
void view_party(const struct profile *profile, const struct options *options,
		struct party *party);

/* A frame on each line, after @indent. */
void view_print_stack(FILE *out, const struct profile *profile, const char *indent, u32 stack,
		      bool innermost_first);
/* Ends a banner with the duration, or with how to end the trace. */
void view_print_ending(FILE *out, const struct options *options);

/* Pushes a task's name, user stack and kernel stack; for a waker, the reverse. */
void view_push_party(struct samples *samples, const struct options *options,
		     const struct party *party);

/* Says which waits of at least @min_ns the timeline may lack, if any. */
void view_warn_of_gaps(const struct profile *profile, const struct options *options, u64 min_ns);

/* Adds members to the object that is open. */
void view_task_json(struct json *json, const struct task *task);
void view_object_json(struct json *json, const struct object *object);

/* The string with its spaces escaped, for layouts that awk splits. To be freed. */
char *view_word(const char *text);

static inline double to_ms(total_t ns)
{
	return (double)ns / NSEC_PER_MSEC;
}

#endif /* SP_VIEW_H */
