/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a module's code or data is freed, another module can come to the same
 * addresses, and would lend its names to the frames and locks that were stored.
 */
#ifndef SP_UNLOAD_H
#define SP_UNLOAD_H

/* Changes whenever addresses that were copied out of an instance may be stale. */
unsigned int sp_unload_count(void);

int sp_unload_init(void);
void sp_unload_uninit(void);

#endif /* SP_UNLOAD_H */
