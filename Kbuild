# SPDX-License-Identifier: GPL-2.0
obj-m := schedprobe.o

core-y := capture collect copy detour filter hist hook_lock hook_sched hooks instance \
	kprobe_set locals names pool probe reclaim ring rows sched settings snapshot stacks \
	table tasks untracked unwind user values
core-$(CONFIG_UNWINDER_ORC) += unwind_cache

tracers-y := holders holds longrun mutex offcpu offwake runqlat runqslower samples threads \
	ticker tracers waits

files-y := control default files params print private report report_events report_mutex \
	report_runqlat report_stats report_waits

compat-y := cgroup kernel task tracepoint
compat-$(CONFIG_X86_64) += x86
compat-$(CONFIG_ARM64) += arm64

schedprobe-y := module/main.o $(core-y:%=module/core/%.o) $(tracers-y:%=module/tracers/%.o) \
	$(files-y:%=module/fs/%.o) $(compat-y:%=module/compat/%.o)

ccflags-y := -include $(src)/module/compat/compat.h

include $(src)/module/compat/Kbuild.tests
