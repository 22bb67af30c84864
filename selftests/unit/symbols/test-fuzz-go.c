// SPDX-License-Identifier: GPL-2.0
/* Feeds the readers of Go's table and of relocations. The input is a file's only segment. */
#include "symbols/goframe.h"
#include "unit.h"

#include <fcntl.h>

#define BASE		0x1000
#define FUNCTION_BYTES	32

/* One function, in the format of Go 1.20, with a relocation for the pointer to the header. */
struct sample {
	Elf64_Dyn dynamic[3];
	Elf64_Rela rela;
	u64 module[23];
	struct {
		u32 magic;
		uint8_t pad[2], quantum, width;
		u64 nr, files, text, names, units, file_names, values, functions;
	} header;
	u32 index[4];
	u32 record[11];
	char name[20];
	uint8_t values[8];
	uint8_t code[FUNCTION_BYTES];
};

#define AT(member)		(BASE + offsetof(struct sample, member))
#define IN_TABLE(member)	(AT(member) - AT(header))

static const struct sample sample = {
	.dynamic = { { DT_RELA, { AT(rela) } }, { DT_RELASZ, { sizeof(Elf64_Rela) } } },
	.rela = {
		AT(module), SYM_CALL_PUSHES ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE, AT(header)
	},
	.module = { [20] = AT(code), AT(code) + FUNCTION_BYTES, AT(code) },
	.header = {
		.magic = 0xfffffff1, .quantum = 1, .width = 8, .nr = 1, .names = IN_TABLE(name),
		.values = IN_TABLE(values), .functions = IN_TABLE(index),
	},
	.index = { 0, sizeof(sample.index), FUNCTION_BYTES },
	.record = { [4] = 1 },
	.name = "runtime.asmcgocall",
	.values = { 0, 2, 1, 16, FUNCTION_BYTES - 1 },
	.code = {
		0x55, 0x48, 0x89, 0xe5, 0xff, 0xd0, 0x48, 0x8b, 0x7c, 0x24, 0x08,
		0x48, 0x8b, 0x77, 0x08, 0x48, 0x2b, 0x34, 0x24, 0x5d, 0xc3,
	},
};

/* Returns how many sites were described. */
static unsigned int describe_all(const uint8_t *data, size_t size)
{
	struct sym_segments segments = { { { data, size, 0, BASE, PF_W | PF_X } }, 1, BASE };
	static struct sym_site_reply reply;
	struct sym_go_table table;
	unsigned int nr = 0;

	sym_go_load(&table, &segments);
	for (size_t at = excess(size, 2 * FUNCTION_BYTES); at <= size; at++) {
		for (int is_return = 0; is_return < 2; is_return++) {
			reply.site = (struct sym_site){};
			nr += sym_go_describe(&table, BASE + at, is_return, &reply);
		}
	}
	sym_go_free(&table);
	return nr;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	int fd = creat("corpus/sample", 0644);

	expect(write(fd, &sample, sizeof(sample)) > 0);
	return close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	describe_all(data, size);
	return 0;
}

TEST(sound_table)
{
	expect(describe_all((const uint8_t *)&sample, sizeof(sample)) == 2 * FUNCTION_BYTES);
}

TEST(changed_table, 5000)
{
	static const uint8_t likely[] = { 0, 1, 2, 0x7f, 0x80, 0xf0, 0xfa, 0xfb, 0xff };
	size_t size = rand() % 8 ? sizeof(sample) : 1 + rand() % sizeof(sample);
	uint8_t *data = memcpy(malloc(size), &sample, size);

	for (int changes = 1 + rand() % 6; changes; changes--)
		data[rand() % size] = rand() % 2 ? rand() : likely[rand() % sizeof(likely)];
	describe_all(data, size);
	free(data);
}
