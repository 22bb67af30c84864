/* SPDX-License-Identifier: GPL-2.0 */
/* A function of our own, to find out whether kprobes fire. */
#ifndef SP_CANARY_H
#define SP_CANARY_H

/* Does nothing. */
void sp_canary(void);

#endif /* SP_CANARY_H */
