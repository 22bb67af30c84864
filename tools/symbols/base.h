/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of this directory needs. It is included first. */
#ifndef SYM_BASE_H
#define SYM_BASE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#define SYM_COUNT(array)	(sizeof(array) / sizeof(*(array)))
#define SYM_MS			1000000ULL
#define SYM_SECOND		1000000000ULL

static inline uint64_t sym_ns(struct timespec time)
{
	return time.tv_sec * SYM_SECOND + time.tv_nsec;
}

static inline uint64_t sym_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return sym_ns(time);
}

static inline uint64_t sym_now(void)
{
	return sym_clock(CLOCK_MONOTONIC);
}

static inline bool sym_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline void sym_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Returns @array with room for @needed items, or NULL and leaves it alone. */
static inline void *sym_grow(void *array, size_t *room, size_t needed, size_t size)
{
	size_t more = *room ? *room : 4;

	if (array && needed <= *room)
		return array;
	while (more < needed)
		more *= 2;
	array = realloc(array, more * size);
	if (array)
		*room = more;
	return array;
}

/* Reads hexadecimal digits at *@text and moves past them. */
static inline bool sym_parse_hex(const char **text, uint64_t *value)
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

#endif /* SYM_BASE_H */
