// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <time.h>

#include "lib/util.h"

static __printf(1, 0) void vnotice(const char *fmt, va_list args)
{
	char line[4096], *safe;

	vsnprintf(line, sizeof(line), fmt, args);
	safe = escape(line, strlen(line), "");
	fprintf(stderr, "schedprobe: %s\n", safe);
	free(safe);
}

void notice(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vnotice(fmt, args);
	va_end(args);
}

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vnotice(fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vnotice(fmt, args);
	va_end(args);
	exit(EXIT_USAGE);
}

static __noreturn void out_of_memory(void)
{
	fputs("schedprobe: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *xzalloc(size_t size)
{
	void *memory = calloc(1, size ? size : 1);

	if (!memory)
		out_of_memory();
	return memory;
}

void *xreallocarray(void *old, size_t nr, size_t size)
{
	size_t bytes = nr * size;
	void *memory;

	if (size && nr > SIZE_MAX / size)
		out_of_memory();
	memory = realloc(old, bytes ? bytes : 1);
	if (!memory)
		out_of_memory();
	return memory;
}

char *xvasprintf(const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	return text;
}

void append(char **text, const char *fmt, ...)
{
	char *old = *text, *more;
	va_list args;

	va_start(args, fmt);
	more = xvasprintf(fmt, args);
	va_end(args);
	*text = xasprintf("%s%s", old, more);
	free(old);
	free(more);
}

void *grow(void *array, size_t *room, size_t nr, size_t size)
{
	if (array && nr <= *room)
		return array;
	*room = nr + nr / 2 + 16;
	return xreallocarray(array, *room, size);
}

/* Control codes, line separators and changes of the writing direction are not. */
static bool is_printable(u32 c)
{
	if (c < 0xa0)
		return c >= 0x20 && c < 0x7f;
	return !(c >= 0x2028 && c <= 0x202e) && !(c >= 0x2066 && c <= 0x2069) &&
	       !(c >= 0xd800 && c <= 0xdfff) && c != 0xfffe && c != 0xffff && c <= 0x10ffff;
}

/* The length of the printable UTF-8 character at @s, or 0 if there is none. */
static size_t printable_length(const unsigned char *s, size_t size)
{
	static const u32 lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length;
	u32 c = s[0];

	if (c < 0x80)
		return is_printable(c);
	if (c < 0xc0 || c >= 0xf8)
		return 0;
	length = 2 + (c >= 0xe0) + (c >= 0xf0);
	if (length > size)
		return 0;
	c &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (s[i] & 0x3f);
	}
	return c >= lowest[length] && is_printable(c) ? length : 0;
}

char *escape(const char *bytes, size_t size, const char *also)
{
	char *text = xreallocarray(NULL, size + 1, 4), *to = text;
	const unsigned char *from = (const unsigned char *)bytes;

	for (size_t i = 0; i < size;) {
		size_t length = printable_length(from + i, size - i);

		if (!length || (*also && strchr(also, from[i]))) {
			to += snprintf(to, 5, "\\x%02x", from[i++]);
			continue;
		}
		while (length--)
			*to++ = bytes[i++];
	}
	*to = '\0';
	return text;
}

bool read_line(const char *path, char *line, size_t size)
{
	FILE *file = fopen(path, "re");
	bool found;

	if (!file)
		return false;
	found = fgets(line, (int)size, file);
	fclose(file);
	if (found)
		line[strcspn(line, "\n")] = '\0';
	return found;
}

struct digits total_text(total_t total)
{
	const u64 unit = UINT64_C(1000000000000000000);
	struct digits digits;
	int length = 0;

	if (total / unit / unit)
		length = sprintf(digits.text, "%" PRIu64 "%018" PRIu64, (u64)(total / unit / unit),
				 (u64)(total / unit % unit));
	else if (total >= unit)
		length = sprintf(digits.text, "%" PRIu64, (u64)(total / unit));
	sprintf(digits.text + length, "%0*" PRIu64, length ? 18 : 1, (u64)(total % unit));
	return digits;
}

u64 monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
