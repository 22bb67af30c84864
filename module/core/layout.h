/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes of an instance's tables, and the memory that they take. */
#ifndef SP_LAYOUT_H
#define SP_LAYOUT_H

struct sp_instance;

/*
 * Choose the sizes that the settings leave open, and allocate the whole
 * instance. -ENOMEM comes before anything is allocated if the host cannot spare
 * the whole. sp_layout_free() is due either way.
 */
int sp_layout_alloc(struct sp_instance *inst);
void sp_layout_free(struct sp_instance *inst);

#endif /* SP_LAYOUT_H */
