/* SPDX-License-Identifier: GPL-2.0 */
/* Confines the process that parses other users' files. */
#ifndef SYM_SANDBOX_H
#define SYM_SANDBOX_H

#include <errno.h>
#include <sys/types.h>
#include <unistd.h>

#include "lib/util.h"

/*
 * Gives up root and every capability, and limits further allocations to
 * @max_bytes. This and sym_sandbox_filter() return false if any step failed.
 * The caller must then parse nothing.
 */
bool sym_sandbox_drop_privileges(u64 max_bytes);

/* From here on the process can only compute, read what it is handed, and use @socket. */
bool sym_sandbox_filter(int socket);

#endif /* SYM_SANDBOX_H */
