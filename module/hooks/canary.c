// SPDX-License-Identifier: GPL-2.0
/*
 * This is compiled apart from the core, with the function tracer's flags. A kprobe
 * on it thus goes through ftrace wherever one on a kernel function does.
 */
#include "canary.h"

noinline void sp_canary(void)
{
	barrier();
}
