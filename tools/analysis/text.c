// SPDX-License-Identifier: GPL-2.0
#include "analysis/text.h"

#define COLUMNS		79
#define MAX_PATH	120
/* What is kept of the start of a long path, which can be words about it. */
#define PATH_START	30

void say(struct text *text, const char *fmt, ...)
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

void say_task(struct text *text, const struct party *task)
{
	say(text, "%s (%u)", profile_string(text->profile, task->comm), task->tid);
}

void say_place(struct text *text, const char *before, struct place place)
{
	char *name = place_text(text->profile, place);

	if (*name)
		say(text, "%s%s", before, name);
	free(name);
}

/* The start of the character that has the byte at @at. */
static size_t character_at(const char *bytes, size_t at)
{
	while (at && (bytes[at] & 0xc0) == 0x80)
		at--;
	return at;
}

void say_path(struct text *text, const char *before, u32 path)
{
	const char *bytes = profile_string(text->profile, path);
	size_t length = strlen(bytes);

	if (length > MAX_PATH)
		say(text, "%s%.*s...%s", before, (int)character_at(bytes, PATH_START), bytes,
		    bytes + character_at(bytes, length - (MAX_PATH - PATH_START)));
	else if (length)
		say(text, "%s%s", before, bytes);
}

size_t text_lines(const struct text *text)
{
	size_t lines = 0;

	for (size_t i = 0; i < text->length; i++)
		lines += text->bytes[i] == '\n';
	return lines;
}

/* A task stays with its id, and a word whole if it fits a line of its own. */
static int find_break(const char *line, int most, int next_most)
{
	for (int at = most; at > (int)strspn(line, " "); at--) {
		if (line[at] != ' ' || line[at + 1] == '(')
			continue;
		if (at > most / 3 || (int)strcspn(line + at + 1, " ") <= next_most)
			return at;
		break;
	}
	return (int)character_at(line, most);
}

/* No character is wider than its bytes. */
void text_wrap(struct text *text, int indent)
{
	const char *newline = memrchr(text->bytes, '\n', text->length);
	size_t start = newline ? newline - text->bytes + 1 : 0;
	char *line = xasprintf("%s", text->bytes + start);
	const char *rest = line;
	int margin = 0;

	text->length = start;
	while (strlen(rest) > (size_t)(COLUMNS - margin)) {
		int length = find_break(rest, COLUMNS - margin, COLUMNS - indent);

		say(text, "%*s%.*s\n", margin, "", length, rest);
		rest += length + (rest[length] == ' ');
		margin = indent;
	}
	say(text, "%*s%s\n", margin, "", rest);
	free(line);
}
