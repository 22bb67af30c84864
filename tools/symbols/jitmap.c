// SPDX-License-Identifier: GPL-2.0
#include "jitmap.h"

#include <zlib.h>

#define MAX_LINE	8192
#define MAX_UNSORTED	4096

static bool parse_field(const char **text, u64 *value)
{
	if (starts_with(*text, "0x"))
		*text += 2;
	if (!parse_hex(text, value) || (**text != ' ' && **text != '\t'))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

/* "START SIZE NAME" */
static void add_line(struct sym_jitmap *map, const char *line)
{
	struct sym_jit_entry *entries;
	u64 start, size;
	size_t length;
	char *names;

	if (!parse_field(&line, &start) || !parse_field(&line, &size) || start + size <= start)
		return;
	length = strcspn(line, "\r");
	if (!length)
		return;
	if (map->nr == SYM_JITMAP_MAX_ENTRIES) {
		map->overflowed = true;
		return;
	}
	entries = try_grow(map->entries, &map->room, map->nr + 1, sizeof(*entries));
	if (entries)
		map->entries = entries;
	names = try_grow(map->names, &map->names_room, map->names_size + length + 1, 1);
	if (names)
		map->names = names;
	if (!entries || !names) {
		map->overflowed = true;
		map->no_memory = true;
		return;
	}
	entries[map->nr++] = (struct sym_jit_entry){ start, start + size, 0, map->names_size };
	memcpy(names + map->names_size, line, length);
	names[map->names_size + length] = '\0';
	map->names_size += length + 1;
}

size_t sym_jitmap_parse(struct sym_jitmap *map, char *text, size_t size)
{
	size_t done = 0;
	char *end;

	while ((end = memchr(text + done, '\n', size - done))) {
		*end = '\0';
		if (!map->skipping && end - (text + done) < MAX_LINE)
			add_line(map, text + done);
		map->skipping = false;
		done = end + 1 - text;
	}
	if (size - done < MAX_LINE)
		return done;
	map->skipping = true;
	return size;
}

/* Of the first and the last lines before @end. A change between them would move the last. */
static u32 fingerprint(int fd, u64 end)
{
	static unsigned char text[2 * MAX_LINE];
	ssize_t size = (ssize_t)min_u64(end, MAX_LINE);

	if (pread(fd, text, size, 0) != size ||
	    pread(fd, text + size, size, (off_t)end - size) != size)
		return 0;
	return crc32(0, text, 2 * size);
}

bool sym_jitmap_is_continued(const struct sym_jitmap *map, int fd)
{
	return fingerprint(fd, map->position) == map->fingerprint;
}

void sym_jitmap_read(struct sym_jitmap *map, int fd)
{
	static char text[8 * MAX_LINE];
	ssize_t size;
	size_t done;

	while (!map->overflowed) {
		size = pread(fd, text, sizeof(text), (off_t)map->position);
		done = size > 0 ? sym_jitmap_parse(map, text, size) : 0;
		if (!done)
			break;
		map->position += done;
		if (map->position > SYM_JITMAP_MAX_BYTES)
			map->overflowed = true;
	}
	map->fingerprint = fingerprint(fd, map->position);
}

static int compare_entries(const void *left, const void *right)
{
	const struct sym_jit_entry *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static void sort(struct sym_jitmap *map)
{
	u64 reach = 0;
	size_t i;

	qsort(map->entries, map->nr, sizeof(*map->entries), compare_entries);
	for (i = 0; i < map->nr; i++) {
		if (map->entries[i].end > reach)
			reach = map->entries[i].end;
		map->entries[i].reach = reach;
	}
	map->nr_sorted = map->nr;
}

static const struct sym_jit_entry *find(const struct sym_jitmap *map, u64 address)
{
	const struct sym_jit_entry *entries = map->entries, *best = NULL;
	size_t low = 0, high = map->nr_sorted, i;

	for (i = map->nr; i-- > map->nr_sorted;)
		if (entries[i].start <= address && address < entries[i].end)
			return &entries[i];
	while (low < high) {
		i = low + (high - low) / 2;
		if (entries[i].start <= address)
			low = i + 1;
		else
			high = i;
	}
	for (i = low; i-- && entries[i].reach > address;)
		if (address < entries[i].end && (!best || entries[i].name > best->name))
			best = &entries[i];
	return best;
}

const char *sym_jitmap_find(struct sym_jitmap *map, u64 address, u64 *start)
{
	const struct sym_jit_entry *entry;

	/* What was not read may have replaced any entry. */
	if (map->overflowed)
		return NULL;
	if (map->nr - map->nr_sorted > MAX_UNSORTED)
		sort(map);
	entry = find(map, address);
	if (!entry)
		return NULL;
	*start = entry->start;
	return map->names + entry->name;
}

void sym_jitmap_free(struct sym_jitmap *map)
{
	free(map->entries);
	free(map->names);
	memset(map, 0, sizeof(*map));
}
