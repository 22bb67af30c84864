/* SPDX-License-Identifier: GPL-2.0 */
/* The names of kernel addresses. */
#ifndef SP_SYMBOL_H
#define SP_SYMBOL_H

#include <linux/kallsyms.h>

struct sp_name {
	u64 kinds;		/* SP_FN() */
	u32 offset;
	const char *module;	/* "" for the kernel's own */
	char text[KSYM_SYMBOL_LEN];
};

/* Fill in @name, with those of the @wanted kinds that it is of. False if there is no symbol. */
bool sp_symbol_find(struct sp_name *name, unsigned long address, u64 wanted);

#endif /* SP_SYMBOL_H */
