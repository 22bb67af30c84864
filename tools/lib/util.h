/* SPDX-License-Identifier: GPL-2.0 */
/* Basic types, messages and memory. Running out of memory ends the program. */
#ifndef SP_UTIL_H
#define SP_UTIL_H

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef uint32_t u32;
typedef uint64_t u64;
/* Time summed over threads. In 64 bits, 100,000 of them would wrap it in two days. */
typedef unsigned __int128 __attribute__((aligned(8))) total_t;

#define __printf(a, b)	__attribute__((__format__(printf, a, b)))
#define __noreturn	__attribute__((__noreturn__))

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(n)			(1U << (n))

#define NSEC_PER_USEC	UINT64_C(1000)
#define NSEC_PER_MSEC	UINT64_C(1000000)
#define NSEC_PER_SEC	UINT64_C(1000000000)
#define NSEC_PER_DAY	(86400 * NSEC_PER_SEC)

#define MIB		(UINT64_C(1) << 20)

#define EXIT_USAGE	2

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* @a - @b, or 0 if that is negative. */
static inline u64 excess(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static inline int compare_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static inline total_t min_total(total_t a, total_t b)
{
	return a < b ? a : b;
}

static inline total_t max_total(total_t a, total_t b)
{
	return a > b ? a : b;
}

static inline total_t excess_total(total_t a, total_t b)
{
	return a > b ? a - b : 0;
}

static inline int compare_total(total_t a, total_t b)
{
	return (a > b) - (a < b);
}

struct digits {
	char text[40];
};

/* In decimal. The text lasts to the end of the caller's statement. */
struct digits total_text(total_t total);

/* NULL equals nothing. */
static inline bool streq(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static inline bool ends_with(const char *text, const char *end)
{
	return streq(text + excess(strlen(text), strlen(end)), end);
}

/* Each prints one line on stderr, with control codes escaped. */
__printf(1, 2) void notice(const char *fmt, ...);
__printf(1, 2) __noreturn void die(const char *fmt, ...);
__printf(1, 2) __noreturn void die_usage(const char *fmt, ...);

void *xzalloc(size_t size);
void *xreallocarray(void *old, size_t nr, size_t size);
__printf(1, 2) char *xasprintf(const char *fmt, ...);
__printf(1, 0) char *xvasprintf(const char *fmt, va_list args);
/* Adds to the end of *@text, which is allocated memory and can move. */
__printf(2, 3) void append(char **text, const char *fmt, ...);

/* Returns @array, moved if need be, with room for @nr items. */
void *grow(void *array, size_t *room, size_t nr, size_t size);
/* The same, or NULL, and then @array stays. */
void *try_grow(void *array, size_t *room, size_t nr, size_t size);

/*
 * Returns @size bytes as printable UTF-8, to be freed. Other bytes, and any of
 * @also, become \xNN.
 */
char *escape(const char *bytes, size_t size, const char *also);

/* What may stand between the items of any list. */
#define LIST_SEPARATORS	", \t\n\v\f\r"

/* Returns the next item of *@list, which it cuts up, or NULL at the end. */
char *list_next(char **list);

/* Reads hexadecimal digits at *@text, and moves past them. */
bool parse_hex(const char **text, u64 *value);

/* Closes *@fd unless it is -1, which it then is. */
void close_fd(int *fd);

/* As open_memstream(). */
FILE *xmemstream(char **text, size_t *size);

/* Reads the first line of a small file, without its newline. */
bool read_line(const char *path, char *line, size_t size);

static inline u64 timespec_ns(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

u64 clock_ns(clockid_t clock);

static inline u64 monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif /* SP_UTIL_H */
