# SPDX-License-Identifier: GPL-2.0
obj-m := schedprobe.o

compat-y := cgroup files kernel library task tracepoint
compat-$(CONFIG_X86_64) += x86 x86_frames
compat-$(CONFIG_ARM64) += arm64

schedprobe-y := module/main.o module/build.o module/fs/build.o \
	$(compat-y:%=module/compat/%.o)

ccflags-y := -include $(src)/module/compat/compat.h

include $(src)/module/compat/Kbuild.tests
