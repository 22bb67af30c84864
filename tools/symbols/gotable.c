// SPDX-License-Identifier: GPL-2.0
/*
 * Runs in a worker. Which section holds Go's table depends on the version, the build
 * mode and the linker, and a program can embed another. So it is found as the runtime
 * finds it: by the record of the module, among the variables.
 */
#include "gotable.h"

#define MAX_SEARCH_BYTES	(64 << 20)	/* of variables */
#define MAX_NAME		16384
#define MAX_DEPTHS		(1 << 20)

#define FLAG_TOP		1
#define FLAG_WRITES_SP		2

/* Offsets are in bytes. */
struct sym_go_format {
	u32 magic;
	uint8_t width;		/* of an address: 8, or 4 if it counts from the text's start */
	uint8_t parts_at;	/* in the header; 0 if all counts from the header */
	uint8_t flags_at;	/* in a function's record; 0 if it has none */
	uint8_t range_at;	/* in the module's record: first and last address, and the text */
};

static const struct sym_go_format formats[] = {
	{ 0xfffffffb, 8, 0, 0, 80 },	/* Go 1.2 */
	{ 0xfffffffa, 8, 24, 41, 160 },	/* 1.16, whose flags are 0 before 1.17 */
	{ 0xfffffff0, 4, 32, 37, 160 },	/* 1.18 */
	{ 0xfffffff1, 4, 32, 41, 160 },	/* 1.20 */
};

/* What lies outside the table reads as 0. */
static u64 number_at(const struct sym_go_table *table, u64 at, size_t width)
{
	u64 value = 0;

	if (at <= table->size && width <= table->size - at)
		memcpy(&value, table->bytes + at, width);
	return value;
}

static u64 code_address_at(const struct sym_go_table *table, u64 at)
{
	if (table->format->width == 8)
		return sym_pointer_at(&table->relocs, table->address + at);
	return table->text + number_at(table, at, 4);
}

/* The index has two numbers for each function, and then the end of the last. */
static u64 index_at(const struct sym_go_table *table, u64 i)
{
	return table->index + i * 2 * table->format->width;
}

static u64 start_of(const struct sym_go_table *table, u64 i)
{
	return code_address_at(table, index_at(table, i));
}

static bool read_header(struct sym_go_table *table, const struct sym_go_format *format, u64 address)
{
	const struct sym_segment *segment = sym_segment_at(table->relocs.segments, address, 0);
	u64 parts = format->parts_at;

	if (!segment)
		return false;
	table->address = address;
	table->bytes = segment->bytes + (address - segment->address);
	table->size = segment->size - (address - segment->address);
	table->quantum = number_at(table, 6, 1);
	table->nr = number_at(table, 8, 8);
	table->names = parts ? number_at(table, parts, 8) : 0;
	table->values = parts ? number_at(table, parts + 24, 8) : 0;
	table->functions = parts ? number_at(table, parts + 32, 8) : 0;
	table->index = parts ? table->functions : 16;
	return number_at(table, 0, 6) == format->magic && number_at(table, 7, 1) == 8 &&
	       table->quantum && table->nr && table->nr < table->size / 8;
}

static bool take_module(struct sym_go_table *table, const struct sym_go_format *format, u64 module,
			u64 header)
{
	const struct sym_relocs *relocs = &table->relocs;
	u64 first = sym_pointer_at(relocs, module + format->range_at), last;

	/* This comes first, since following every pointer would read the whole file. */
	if (!sym_segment_at(relocs->segments, first, PF_X))
		return false;
	last = sym_pointer_at(relocs, module + format->range_at + 8);
	if (last <= first || !read_header(table, format, header))
		return false;
	table->format = format;
	table->text = sym_pointer_at(relocs, module + format->range_at + 16);
	/* The end differs if the linker has split the text, and moved some of it. */
	if (start_of(table, 0) == first && last - start_of(table, table->nr) <= 1)
		return true;
	table->format = NULL;
	return false;
}

static bool search(struct sym_go_table *table, const struct sym_segment *data, u64 size)
{
	for (u64 at = -data->address % 8; at < size; at += 8) {
		u64 header = sym_pointer_at(&table->relocs, data->address + at);

		if (!header || !sym_segment_at(table->relocs.segments, header, 0))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
			if (take_module(table, &formats[i], data->address + at, header))
				return true;
	}
	return false;
}

void sym_go_load(struct sym_go_table *table, const struct sym_segments *segments)
{
	u64 left = MAX_SEARCH_BYTES;

	*table = (struct sym_go_table){};
	table->no_memory = !sym_relocs_load(&table->relocs, segments);
	/* The last are the likeliest: before them come those that only the loader writes. */
	for (size_t i = segments->nr; i--;) {
		const struct sym_segment *data = &segments->items[i];
		u64 size = data->flags & PF_W ? min_u64(data->size, left) : 0;

		if (search(table, data, size))
			break;
		left -= size;
	}
	if (!table->format || table->format->width != 8)
		sym_relocs_free(&table->relocs);
}

void sym_go_free(struct sym_go_table *table)
{
	sym_relocs_free(&table->relocs);
}

static const char *name_at(const struct sym_go_table *table, u64 at)
{
	if (at >= table->size || !memchr(table->bytes + at, 0, min_u64(table->size - at, MAX_NAME)))
		return "";
	return (const char *)table->bytes + at;
}

bool sym_go_find(const struct sym_go_table *table, u64 address, struct sym_go_function *function)
{
	const struct sym_go_format *format = table->format;
	u64 low = 0, high = table->nr, record, depths, flags;

	if (!format)
		return false;
	while (high - low > 1) {
		u64 middle = low + (high - low) / 2;

		if (start_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	record = table->functions +
		 number_at(table, index_at(table, low) + format->width, format->width);
	depths = number_at(table, record + format->width + 12, 4);
	flags = format->flags_at ? number_at(table, record + format->flags_at, 1) : 0;
	*function = (struct sym_go_function){
		.start = start_of(table, low),
		.end = start_of(table, high),
		.name = name_at(table, table->names + number_at(table, record + format->width, 4)),
		.depths = depths ? table->values + depths : 0,
		.is_top = flags & FLAG_TOP,
		.writes_sp = flags & FLAG_WRITES_SP,
		.has_flags = format->width == 4,
	};
	return function->start <= address && address < function->end &&
	       code_address_at(table, record) == function->start;
}

/* Seven bits in each byte, the lowest first. */
static u32 take_varint(const struct sym_go_table *table, u64 *at)
{
	u32 value = 0, byte = 0x80;

	for (unsigned int shift = 0; shift < 32 && (byte & 0x80); shift += 7) {
		byte = number_at(table, (*at)++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Each step is a change, whose sign is its lowest bit, and the length of code that it is for. */
bool sym_go_depth(const struct sym_go_table *table, const struct sym_go_function *function,
		  u64 address, struct sym_go_depth *depth)
{
	u64 at = function->depths, end = function->start;
	u32 bytes = UINT32_MAX;

	for (unsigned int i = 0; function->depths && i < MAX_DEPTHS; i++) {
		u32 change = take_varint(table, &at);

		if (i && !change)
			break;
		bytes += change & 1 ? ~(change >> 1) : change >> 1;
		end += (u64)take_varint(table, &at) * table->quantum;
		if (address < end) {
			*depth = (struct sym_go_depth){ (int32_t)bytes, end };
			return true;
		}
	}
	return false;
}
