// SPDX-License-Identifier: GPL-2.0
#include "x86.h"

#define MAX_LENGTH	15
#define REX_B		1
#define REX_X		2
#define REX_R		4
#define REX_W		8

/*
 * What follows each opcode:
 *
 *   .  nothing                m  ModRM               x  not decoded
 *   b  1 byte                 B  ModRM and 1 byte
 *   z  2 or 4 bytes           Z  ModRM and 2 or 4    t  ModRM, and more if it is a test
 *   w, d, q  2, 4, 8 bytes    v  2, 4 or 8 bytes
 */
static const char forms[][17] = {
	"mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx",
	"xxxxxxxxxxxxxxxx", "................", "xxxmxxxxzZbBxxxx", "bbbbbbbbbbbbbbbb",
	"BZxBmmmmmmmmmmmx", "..........x.xx..", "qqqq....bz......", "bbbbbbbbvvvvvvvv",
	"BBw.xxBZx.xxxxxx", "mmmmxxx.mmmmmmmm", "bbbbxxxxddxbxxxx", "xxxxx.tt..xx..mm",
	/* X86_0F */
	"mmmmx.xxxxxxxmxx", "mmmmmmmmmmmmmmmm", "xxxxxxxxmmmmmmmm", "x.x.xxxxxxxxxxxx",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.xxxxmmmm",
	"dddddddddddddddd", "mmmmmmmmmmmmmmmm", "xx.mBmxxxxxmBmmm", "mmmmmmmmmxBmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmx",
};

struct reader {
	const unsigned char *code;
	size_t size;
	size_t at;	/* can pass @size, and what is read there is 0 */
	unsigned int rex;
	bool flat;	/* no prefix changes what an address means */
};

static unsigned int take(struct reader *r)
{
	return r->at++ < r->size ? r->code[r->at - 1] : 0;
}

static int64_t take_signed(struct reader *r, unsigned int bytes)
{
	u64 value = 0, sign;

	if (!bytes)
		return 0;
	for (unsigned int i = 0; i < bytes; i++)
		value |= (u64)take(r) << 8 * i;
	sign = 1ULL << (8 * bytes - 1);
	return (int64_t)((value ^ sign) - sign);
}

/* Returns the first byte that is no prefix. */
static unsigned int take_prefixes(struct reader *r, struct x86_instruction *insn)
{
	for (;;) {
		unsigned int byte = take(r);

		if (byte >> 4 == 4) {
			r->rex = byte;
			continue;
		}
		if (byte == 0x66)
			insn->narrow = true;
		else if (byte == 0x64 || byte == 0x65 || byte == 0x67)
			r->flat = false;
		else if ((byte & 0xe7) != 0x26 && byte != 0xf0 && byte != 0xf2 && byte != 0xf3)
			return byte;
		r->rex = 0;
	}
}

static char form_of(unsigned int opcode)
{
	return forms[opcode >> 4][opcode & 15];
}

/* After a VEX or EVEX prefix that starts with @first. */
static char take_vector_opcode(struct reader *r, unsigned int first)
{
	unsigned int map = take(r) & (first == 0x62 ? 7 : 31), opcode;

	if (first == 0xc5)
		map = 1;
	else
		r->at += first == 0x62 ? 2 : 1;
	opcode = take(r);
	if (map == 1)
		return form_of(X86_0F | opcode);
	if (map == 2)
		return 'm';
	return map == 3 ? 'B' : 'x';
}

static char take_opcode(struct reader *r, struct x86_instruction *insn)
{
	unsigned int byte = take_prefixes(r, insn);

	insn->opcode = X86_OTHER;
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62)
		return take_vector_opcode(r, byte);
	if (byte == 0x0f)
		byte = X86_0F | take(r);
	if (byte == (X86_0F | 0x38) || byte == (X86_0F | 0x3a)) {
		take(r);
		return byte & 2 ? 'B' : 'm';
	}
	insn->opcode = byte;
	insn->opcode_reg = (byte & 7) | (r->rex & REX_B ? 8 : 0);
	return form_of(byte);
}

static void take_operands(struct reader *r, struct x86_instruction *insn)
{
	unsigned int modrm = take(r), mode = modrm >> 6, low = modrm & 7;
	unsigned int high = r->rex & REX_B ? 8 : 0, bytes = mode == 2 ? 4 : mode;
	bool has_sib = low == 4, indexed = false;

	insn->reg = (modrm >> 3 & 7) | (r->rex & REX_R ? 8 : 0);
	if (mode == 3) {
		insn->rm = low | high;
		return;
	}
	if (has_sib) {
		unsigned int sib = take(r);

		indexed = (sib >> 3 & 7) != 4 || (r->rex & REX_X);
		low = sib & 7;
	}
	insn->base = low | high;
	if (!mode && low == 5) {
		insn->base = has_sib ? X86_NO_REG : X86_RIP;
		bytes = 4;
	}
	if (indexed || !r->flat)
		insn->base = X86_NO_REG;
	insn->displacement = take_signed(r, bytes);
}

static unsigned int immediate_bytes(const struct x86_instruction *insn, char form)
{
	unsigned int word = insn->narrow && !insn->wide ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'd':
		return 4;
	case 'q':
		return 8;
	case 'v':
		return insn->wide ? 8 : word;
	case 'z':
	case 'Z':
		return word;
	case 't':
		if (insn->reg & 6)
			return 0;
		return insn->opcode & 1 ? word : 1;
	default:
		return 0;
	}
}

bool x86_decode(const unsigned char *code, size_t size, struct x86_instruction *insn)
{
	struct reader r = { .code = code, .size = min_u64(size, MAX_LENGTH), .flat = true };
	char form;

	*insn = (struct x86_instruction){ .rm = X86_NO_REG, .base = X86_NO_REG };
	form = take_opcode(&r, insn);
	insn->has_rex = r.rex;
	insn->wide = r.rex & REX_W;
	if (strchr("mBZt", form))
		take_operands(&r, insn);
	insn->immediate = take_signed(&r, immediate_bytes(insn, form));
	insn->length = r.at;
	return form != 'x' && r.at <= r.size;
}
