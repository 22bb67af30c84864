/* SPDX-License-Identifier: GPL-2.0 */
/* Lengths and points of time, as people write them. */
#ifndef SP_TIMES_H
#define SP_TIMES_H

#include <time.h>

#include "lib/util.h"

#define LENGTH_UNITS	"us, ms, s, m, h or d"

/* Takes "300ms", "1.5s" or "1h30m", or a bare number of @unit_ns. Too long is UINT64_MAX. */
bool length_parse(const char *text, u64 unit_ns, u64 *ns);

struct length_text {
	char text[24];
};

/* Exact, in the largest unit that allows that. */
struct length_text length_text(u64 ns);

enum moment_kind {
	MOMENT_NONE,
	MOMENT_AGO,		/* @ns before some end */
	MOMENT_TIME_OF_DAY,	/* the local time in @tm, plus @ns */
	MOMENT_LOCAL,		/* the same with the date */
	MOMENT_EXACT,		/* @ns since 1970 */
};

struct moment {
	enum moment_kind kind;
	struct tm tm;
	u64 ns;
};

/* Takes a length, "03:12", "03:12:30", or an ISO 8601 date with or without a time and a zone. */
bool moment_parse(const char *text, struct moment *moment);
/*
 * In nanoseconds since 1970. A time of day is taken on the day of @day_ns. Where
 * summer time ends, a local time comes twice, and @later chooses.
 */
u64 moment_realtime_ns(const struct moment *moment, u64 day_ns, bool later);

struct date_text {
	char text[64];
};

/* "2026-03-29 03:12:30 CEST", for nanoseconds since 1970. */
struct date_text date_text(u64 realtime_ns);

#endif /* SP_TIMES_H */
