// SPDX-License-Identifier: GPL-2.0
/*
 * The layers below fs/ are compiled as one unit, as kernel/sched/ is. A
 * probe's whole path can be inlined, and the kernel's headers are read once and
 * not for every file, which makes a build several times faster.
 */
#include "lib/hist.c"
#include "lib/memory.c"
#include "lib/pool.c"
#include "lib/ring.c"
#include "lib/table.c"
#include "lib/total.c"

#include "stacks/kretprobe.c"
#include "stacks/store.c"
#include "stacks/unwind.c"
#ifdef CONFIG_UNWINDER_ORC
#include "stacks/unwind_cache.c"
#endif
#include "stacks/user.c"

#include "hooks/hooks.c"
#include "hooks/kprobe_check.c"
#include "hooks/kprobe_set.c"
#include "hooks/lock.c"
#include "hooks/probe.c"
#include "hooks/sched.c"

#include "core/capture.c"
#include "core/collect.c"
#include "core/copier.c"
#include "core/filter.c"
#include "core/instance.c"
#include "core/layout.c"
#include "core/locals.c"
#include "core/names.c"
#include "core/outage.c"
#include "core/reclaim.c"
#include "core/rows.c"
#include "core/sched.c"
#include "core/settings.c"
#include "core/snapshot.c"
#include "core/tasks.c"
#include "core/unload.c"
#include "core/untracked.c"
#include "core/values.c"

#include "tracers/history.c"
#include "tracers/holders.c"
#include "tracers/holds.c"
#include "tracers/longrun.c"
#include "tracers/mutex.c"
#include "tracers/offcpu.c"
#include "tracers/offwake.c"
#include "tracers/runqlat.c"
#include "tracers/runqslower.c"
#include "tracers/samples.c"
#include "tracers/stuck.c"
#include "tracers/threads.c"
#include "tracers/ticker.c"
#include "tracers/waits.c"
#include "tracers/tracers.c"
