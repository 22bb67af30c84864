/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SP_SYMBOL_H
#define SP_SYMBOL_H

#include <linux/kallsyms.h>
#include <linux/preempt.h>

/* As sprint_symbol(), which reads a module's name when nothing else holds the module. */
static inline void sp_sprint_symbol(char *text, unsigned long address)
{
	preempt_disable();
	sprint_symbol(text, address);
	preempt_enable();
}

#endif /* SP_SYMBOL_H */
