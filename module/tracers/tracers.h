/* SPDX-License-Identifier: GPL-2.0 */
/* The list of tracers. */
#ifndef SP_TRACERS_H
#define SP_TRACERS_H

/* Register each with the core, before any instance or setting is made. */
void sp_tracers_init(void);

#endif /* SP_TRACERS_H */
