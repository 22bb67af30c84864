// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds the parsers of /proc/PID/maps, of perf maps and of machine code, and the
 * machine that runs unwinding programs.
 */
#include "symbols/derive.h"
#include "symbols/jitmap.h"
#include "symbols/mapline.h"
#include "symbols/site.h"
#include "unit.h"

static void fuzz_maps(const uint8_t *data, size_t size)
{
	char *line = strndup((const char *)data, size);
	struct sym_mapline map;

	if (sym_mapline_parse(line, &map))
		expect(map.start < map.end && strlen(map.path) < size);
	free(line);
}

static void fuzz_jitmap(const uint8_t *data, size_t size)
{
	char *text = memcpy(malloc(size + 1), data, size);
	struct sym_jitmap map = { 0 };
	u64 start;

	expect(sym_jitmap_parse(&map, text, size) <= size);
	for (size_t i = 0; i < map.nr && i < 8; i++) {
		u64 address = map.entries[i].end - 1;
		const char *name = sym_jitmap_find(&map, address, &start);

		expect(name && *name && !strchr(name, '\n') && start <= address);
	}
	sym_jitmap_free(&map);
	free(text);
}

static void fuzz_site(const uint8_t *data, size_t size)
{
	struct sym_memory memory = { 64, size, data };
	struct sym_regs regs = { .known = ~0ULL };
	struct sym_site_reply reply = { 0 };

	for (size_t i = 0; i + 3 <= size; i += 3)
		sym_emit(&reply, data[i] % 16, data[i + 1] % 36, (int8_t)data[i + 2]);
	sym_site_run(&reply.site, reply.ops, &memory, &regs);
	for (size_t at = 0; at <= size + 1; at++) {
		sym_code_find_call(data, size, at, &reply.site);
		sym_code_find_sigreturn(data, size, at, &reply);
	}
}

static void fuzz_code(const uint8_t *data, size_t size)
{
	struct sym_memory memory = { 0, size, data };
	struct sym_regs regs = { .known = ~0ULL };
	size_t at = size ? data[0] % 8 : 0;
	static struct sym_site_reply reply;

	reply.site = (struct sym_site){};
	sym_code_find_call(data, size, at, &reply.site);
	if (sym_derive(data, size, at, at >= 4, &reply))
		sym_site_run(&reply.site, reply.ops, &memory, &regs);
	else
		expect(!reply.site.nr_ops);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_maps(data, size);
	fuzz_jitmap(data, size);
	fuzz_site(data, size);
	fuzz_code(data, size);
	return 0;
}

TEST(changed_lines, 50000)
{
	static const char *const seeds[] = {
		"7f0000001000-7f0000002000 r-xp 00001000 fe:01 1234    /a b\\012c (deleted)",
		"ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0",
		"7f00 40 one\n0x7f20 0x10 two words\r\nffffffffffffff00 ff top\n",
		"\x55\x48\x89\xe5\x53\x48\x83\xec\x18\x74\x02\xff\xd0\x48\x8b\x5d\xf8\xc9\xc3",
	};
	static const char likely[] = "0f -:\n\r\t\\x";
	const char *seed = seeds[rand() % ARRAY_SIZE(seeds)];
	size_t size = rand() % 2 ? strlen(seed) : 1 + rand() % strlen(seed);
	uint8_t *data = memcpy(malloc(size), seed, size);

	for (int changes = rand() % 6; changes; changes--)
		data[rand() % size] = rand() % 2 ? rand() : likely[rand() % sizeof(likely)];
	LLVMFuzzerTestOneInput(data, size);
	free(data);
}
