/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel thread's name can be longer than its comm, which filters go by. */
#ifndef SP_COMM_H
#define SP_COMM_H

#include "model/rows.h"

/* Whether @name is that of a worker which any workqueue can have: "kworker/u8:2-flush-8:0". */
bool is_kworker(const char *name);

/* Whether @comm is the whole comm of the task @name. Both are escaped. */
bool has_comm(const char *name, const char *comm);

/* The length of @name without a kworker's workqueue. */
size_t length_without_queue(const char *name);

#endif /* SP_COMM_H */
