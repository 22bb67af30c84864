/* SPDX-License-Identifier: GPL-2.0 */
/* Text that grows, is broken into lines, and can be taken back. */
#ifndef SP_TEXT_H
#define SP_TEXT_H

#include "analysis/place.h"

struct text {
	const struct profile *profile;
	char *bytes;		/* to be freed */
	size_t length;
	size_t room;
	u64 whole_ns;		/* what percentages are of; 0 for the window */
};

__printf(2, 3) void say(struct text *text, const char *fmt, ...);
void say_task(struct text *text, const struct party *task);
/* These two say nothing, not even @before, if the strings are empty. */
void say_place(struct text *text, const char *before, struct place place);
/* Of a long path, the end. */
void say_path(struct text *text, const char *before, u32 path);

/* Ends the last line, and breaks it into lines of up to 79 columns. */
void text_wrap(struct text *text, int indent);
size_t text_lines(const struct text *text);

static inline u64 text_whole_ns(const struct text *text)
{
	return text->whole_ns ?: profile_window_ns(text->profile);
}

static inline void say_name(struct text *text, const char *before, u32 name)
{
	say_place(text, before, (struct place){ name });
}

#endif /* SP_TEXT_H */
