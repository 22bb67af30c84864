# SPDX-License-Identifier: GPL-2.0
obj-m := schedprobe.o

# Without libelf, older kernels leave out a module's ORC data and say nothing.
# Every stack would then end in the probe.
ifeq ($(CONFIG_UNWINDER_ORC)$(SKIP_STACK_VALIDATION),y1)
$(error schedprobe needs libelf on this kernel: install libelf-dev or elfutils-libelf-devel)
endif

compat-y := cgroup files kernel library task tracepoint
compat-$(CONFIG_X86_64) += x86 x86_frames
compat-$(CONFIG_ARM64) += arm64

schedprobe-y := module/main.o module/build.o module/fs/build.o module/lookup/build.o \
	module/hooks/canary.o $(compat-y:%=module/compat/%.o)

# A function tracer must not come between a probe and its return address. Older
# kernels go by the object's base name.
CFLAGS_REMOVE_module/build.o := $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_build.o := $(CC_FLAGS_FTRACE) -pg -mfentry

ccflags-y := -include $(src)/module/compat/compat.h

# CONFIG_WERROR is for the kernel's own code, which has met this compiler.
# KCFLAGS=-Werror asks for the same here.
ifeq ($(filter -Werror,$(KCFLAGS)),)
ccflags-y += -Wno-error
endif

include $(src)/module/compat/Kbuild.tests
