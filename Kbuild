# SPDX-License-Identifier: GPL-2.0
obj-m := schedprobe.o

compat-y := cgroup files kernel library task tracepoint
compat-$(CONFIG_X86_64) += x86 x86_frames
compat-$(CONFIG_ARM64) += arm64

schedprobe-y := module/main.o module/build.o module/fs/build.o \
	$(compat-y:%=module/compat/%.o)

# A function tracer must not come between a probe and its return address. Older
# kernels go by the object's base name.
CFLAGS_REMOVE_module/build.o := $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_build.o := $(CC_FLAGS_FTRACE) -pg -mfentry

ccflags-y := -include $(src)/module/compat/compat.h

include $(src)/module/compat/Kbuild.tests
