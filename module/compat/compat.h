/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Comes before every source file. It supplies today's kernel API where that is
 * missing, and under names with "sp_" what no kernel exports. have.h has the
 * results of the compile tests in tests/.
 */
#ifndef SP_COMPAT_H
#define SP_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "have.h"
#include "required.h"

#include "library.h"
#include "files.h"
#include "kernel.h"
#include "task.h"
#include "arch.h"
#include "cgroup.h"
#include "tracepoint.h"

/* Before anything else of the module runs. */
void sp_compat_init(void);

#endif /* SP_COMPAT_H */
