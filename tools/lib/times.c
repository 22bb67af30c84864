// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "lib/times.h"

#define DIGITS	"0123456789"
#define LETTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ\xc2\xb5"

/* Largest first. */
static const struct {
	const char *name;
	u64 ns;
} units[] = {
	{ "d", NSEC_PER_DAY }, { "h", 3600 * NSEC_PER_SEC },
	{ "m", 60 * NSEC_PER_SEC }, { "min", 60 * NSEC_PER_SEC },
	{ "s", NSEC_PER_SEC }, { "sec", NSEC_PER_SEC }, { "ms", NSEC_PER_MSEC },
	{ "us", NSEC_PER_USEC }, { "\xc2\xb5s", NSEC_PER_USEC }, { "ns", 1 },
};

struct length_text length_text(u64 ns)
{
	struct length_text length;
	size_t i = 0;

	while (ns % units[i].ns)
		i++;
	snprintf(length.text, sizeof(length.text), "%" PRIu64 "%s", ns / units[i].ns,
		 ns ? units[i].name : "");
	return length;
}

static u64 find_unit(const char *word, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strlen(units[i].name) == length &&
		    strncasecmp(units[i].name, word, length) == 0)
			return units[i].ns;
	}
	return 0;
}

bool length_parse(const char *text, u64 unit_ns, u64 *ns)
{
	long double sum = 0;

	do {
		long double number;
		size_t digits = strspn(text, DIGITS "."), letters;
		char *end;

		number = strtold(text, &end);
		if (!digits || end != text + digits)
			return false;
		text = end + strspn(end, " ");
		letters = strspn(text, LETTERS);
		if (letters || *text)
			unit_ns = find_unit(text, letters);
		if (!unit_ns)
			return false;
		sum += number * unit_ns;
		text += letters + strspn(text + letters, " ");
		/* In "1h30" the unit of the 30 would be a guess. */
		unit_ns = 0;
	} while (*text);
	*ns = sum < UINT64_MAX ? (u64)(sum + 0.5) : UINT64_MAX;
	return true;
}

/* These two return where they stopped, or NULL. */
static const char *parse_time_of_day(const char *text, struct moment *moment)
{
	text = strptime(text, "%H:%M", &moment->tm);
	if (text && *text == ':')
		text = strptime(text, ":%S", &moment->tm);
	if (!text || (*text != '.' && *text != ','))
		return text;
	for (u64 worth = NSEC_PER_SEC / 10; isdigit((unsigned char)*++text); worth /= 10)
		moment->ns += (u64)(*text - '0') * worth;
	return text;
}

static const char *parse_zone(const char *text, struct moment *moment)
{
	struct tm zone = {};

	text += strspn(text, " ");
	if (strcasecmp(text, "Z") == 0 || strcasecmp(text, "UTC") == 0)
		text += strlen(text);
	else if (strlen(text) == strlen("+01:00") && text[3] == ':')
		text = strptime((char[]){ text[0], text[1], text[2], text[4], text[5], 0 }, "%z",
				&zone) ? "" : NULL;
	else
		text = strptime(text, "%z", &zone);
	moment->kind = MOMENT_EXACT;
	moment->ns += (u64)(timegm(&moment->tm) - zone.tm_gmtoff) * NSEC_PER_SEC;
	return text;
}

/* strptime() takes February 31, and 64 bits of nanoseconds end in 2554. */
static bool is_real_date(const struct tm *date)
{
	struct tm normal = *date;

	timegm(&normal);
	return date->tm_year >= 70 && date->tm_year < 650 && normal.tm_mday == date->tm_mday;
}

bool moment_parse(const char *text, struct moment *moment)
{
	const char *rest;

	*moment = (struct moment){ MOMENT_AGO };
	if (length_parse(text, NSEC_PER_SEC, &moment->ns))
		return true;
	moment->kind = MOMENT_TIME_OF_DAY;
	rest = strptime(text, "%Y-%m-%d", &moment->tm);
	if (!rest) {
		rest = parse_time_of_day(text, moment);
		return rest && !*rest;
	}
	if (!is_real_date(&moment->tm))
		return false;
	moment->kind = MOMENT_LOCAL;
	if (*rest)
		rest = strchr("Tt ", *rest) ? parse_time_of_day(rest + 1, moment) : NULL;
	if (rest && *rest)
		rest = parse_zone(rest, moment);
	return rest && !*rest;
}

static struct tm local_time(u64 realtime_ns)
{
	time_t seconds = (time_t)(realtime_ns / NSEC_PER_SEC);
	struct tm tm = {};

	localtime_r(&seconds, &tm);
	return tm;
}

u64 moment_realtime_ns(const struct moment *moment, u64 day_ns, bool later)
{
	struct tm wanted = moment->kind == MOMENT_LOCAL ? moment->tm : local_time(day_ns), tm;
	time_t best;

	if (moment->kind == MOMENT_EXACT)
		return moment->ns;
	wanted.tm_hour = moment->tm.tm_hour;
	wanted.tm_min = moment->tm.tm_min;
	wanted.tm_sec = moment->tm.tm_sec;
	wanted.tm_isdst = -1;
	tm = wanted;
	best = mktime(&tm);
	for (wanted.tm_isdst = 0; wanted.tm_isdst <= 1; wanted.tm_isdst++) {
		time_t other;

		tm = wanted;
		other = mktime(&tm);
		if (tm.tm_hour == wanted.tm_hour && tm.tm_min == wanted.tm_min &&
		    (later ? other > best : other < best))
			best = other;
	}
	return best < 0 ? 0 : (u64)best * NSEC_PER_SEC + moment->ns;
}

struct date_text date_text(u64 realtime_ns)
{
	struct tm tm = local_time(realtime_ns);
	struct date_text date;

	if (!strftime(date.text, sizeof(date.text), "%Y-%m-%d %H:%M:%S %Z", &tm))
		*date.text = '\0';
	return date;
}
