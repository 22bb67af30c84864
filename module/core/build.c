// SPDX-License-Identifier: GPL-2.0
/*
 * Each directory is compiled as one unit, as kernel/sched/ is. The kernel's
 * headers are read once and not for every file, which makes a build on a host
 * that needs it now several times faster, and a probe's path can be inlined.
 */
#include "capture.c"
#include "collect.c"
#include "copy.c"
#include "detour.c"
#include "filter.c"
#include "hist.c"
#include "hook_lock.c"
#include "hook_sched.c"
#include "hooks.c"
#include "instance.c"
#include "kprobe_set.c"
#include "locals.c"
#include "names.c"
#include "pool.c"
#include "probe.c"
#include "reclaim.c"
#include "ring.c"
#include "rows.c"
#include "sched.c"
#include "settings.c"
#include "snapshot.c"
#include "stacks.c"
#include "table.c"
#include "tasks.c"
#include "untracked.c"
#include "unwind.c"
#ifdef CONFIG_UNWINDER_ORC
#include "unwind_cache.c"
#endif
#include "user.c"
#include "values.c"
