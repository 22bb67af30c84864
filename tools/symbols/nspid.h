/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYM_NSPID_H
#define SYM_NSPID_H

#include <sys/types.h>

/*
 * A process's id in its own PID namespace, or 0. @proc is its directory in our
 * /proc, and @root its root.
 */
pid_t sym_find_inner_tgid(int proc, int root);

#endif /* SYM_NSPID_H */
