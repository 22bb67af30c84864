/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading kernel objects that nothing keeps alive, at addresses that may be no
 * object's. So an address is a number here, and never a pointer.
 */
#ifndef SP_PEEK_H
#define SP_PEEK_H

#include <linux/stddef.h>
#include <linux/types.h>

/* Fails unless all of it is ordinary memory: to read a device's register can do harm. */
bool sp_peek(void *to, unsigned long address, size_t bytes);

/* A number of up to 8 @bytes, or 0 if it cannot be read. */
unsigned long sp_peek_number(unsigned long address, size_t bytes);

static inline unsigned long sp_peek_word(unsigned long address)
{
	return sp_peek_number(address, sizeof(long));
}

/* A number or a pointer in the @type at @address. With an address of 0 it is 0. */
#define sp_peek_member(address, type, member)				\
	sp_peek_number((address) + offsetof(type, member), sizeof(((type *)0)->member))

/* As much of a string as fits, or "". */
void sp_peek_text(char *to, unsigned long address, size_t size);

#endif /* SP_PEEK_H */
