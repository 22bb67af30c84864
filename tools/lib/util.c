// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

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

void *try_grow(void *array, size_t *room, size_t nr, size_t size)
{
	size_t more = nr + nr / 2 + 4;

	if (array && nr <= *room)
		return array;
	array = more > SIZE_MAX / size ? NULL : realloc(array, more * size);
	if (array)
		*room = more;
	return array;
}

void *grow(void *array, size_t *room, size_t nr, size_t size)
{
	array = try_grow(array, room, nr, size);
	if (!array)
		die("out of memory");
	return array;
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

char *list_next(char **list)
{
	char *item;

	do
		item = strsep(list, LIST_SEPARATORS);
	while (item && !*item);
	return item;
}

bool parse_hex(const char **text, u64 *value)
{
	const char *p = *text;

	for (*value = 0;; p++) {
		int lower = *p | 0x20, digit;

		if (*p >= '0' && *p <= '9')
			digit = *p - '0';
		else if (lower >= 'a' && lower <= 'f')
			digit = lower - 'a' + 10;
		else
			break;
		if (*value >> 60)
			return false;
		*value = *value << 4 | digit;
	}
	if (p == *text)
		return false;
	*text = p;
	return true;
}

void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

FILE *xmemstream(char **text, size_t *size)
{
	FILE *out = open_memstream(text, size);

	if (!out)
		out_of_memory();
	return out;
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
	struct digits digits;
	char backwards[sizeof(digits.text)], *to = digits.text;
	size_t nr = 0;
	u64 rest;

	/* Dividing 128 bits is slow, and next to no number needs it. */
	for (; total > UINT64_MAX; total /= 10)
		backwards[nr++] = (char)('0' + total % 10);
	for (rest = (u64)total; rest || !nr; rest /= 10)
		backwards[nr++] = (char)('0' + rest % 10);
	while (nr)
		*to++ = backwards[--nr];
	*to = '\0';
	return digits;
}

u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_ns(now);
}
