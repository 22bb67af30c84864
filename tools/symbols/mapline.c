// SPDX-License-Identifier: GPL-2.0
#include "mapline.h"

void sym_path_strip_deleted(char *path)
{
	static const char suffix[] = " (deleted)";
	size_t length = strlen(path), tail = sizeof(suffix) - 1;

	if (length > tail && !strcmp(path + length - tail, suffix))
		path[length - tail] = '\0';
}

void sym_build_id_hex(const struct sym_build_id *id, char hex[2 * SYM_MAX_BUILD_ID + 1])
{
	static const char digits[] = "0123456789abcdef";
	size_t i;

	for (i = 0; i < id->size && i < SYM_MAX_BUILD_ID; i++) {
		*hex++ = digits[id->bytes[i] >> 4];
		*hex++ = digits[id->bytes[i] & 15];
	}
	*hex = '\0';
}

static bool parse_field(const char **text, u64 *value, char separator)
{
	return parse_hex(text, value) && *(*text)++ == separator;
}

/* A newline is the one byte that the kernel escapes here. */
static void unescape(char *path)
{
	const char *from = path;

	while (*from) {
		if (starts_with(from, "\\012")) {
			*path++ = '\n';
			from += 4;
		} else {
			*path++ = *from++;
		}
	}
	*path = '\0';
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
bool sym_mapline_parse(char *line, struct sym_mapline *map)
{
	const char *p = line;
	u64 major, minor;
	char *path;

	memset(map, 0, sizeof(*map));
	if (!parse_field(&p, &map->start, '-') || !parse_field(&p, &map->end, ' ') ||
	    map->start >= map->end || strnlen(p, 5) < 5 || p[4] != ' ')
		return false;
	map->executable = p[2] == 'x';
	p += 5;
	if (!parse_field(&p, &map->offset, ' ') || !parse_field(&p, &major, ':') ||
	    !parse_field(&p, &minor, ' ') || *p < '0' || *p > '9')
		return false;
	map->id.device = major << 32 | minor;
	map->id.inode = strtoull(p, &path, 10);
	if (*path && *path != ' ')
		return false;
	path += strspn(path, " ");
	unescape(path);
	sym_path_strip_deleted(path);
	map->path = path;
	return true;
}
