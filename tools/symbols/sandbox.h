/* SPDX-License-Identifier: GPL-2.0 */
/* Confines the process that parses other users' files. */
#ifndef SYM_SANDBOX_H
#define SYM_SANDBOX_H

#include "base.h"

/*
 * Gives up root and every capability, and limits further allocations to
 * @max_bytes. This and sym_sandbox_filter() return false if any step failed.
 * The caller must then parse nothing.
 */
bool sym_sandbox_drop_privileges(uint64_t max_bytes);

/* From here on the process can only compute, read what it is handed, and use @socket. */
bool sym_sandbox_filter(int socket);

#endif /* SYM_SANDBOX_H */
