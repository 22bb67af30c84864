# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] [CC=...] [STATIC=1] [WERROR=1] [all|tidy|clean]

O ?= .
CFLAGS ?= -O2 -g
CLANG_TIDY ?= clang-tidy

# Tables leave their last members out, and callbacks ignore arguments.
warnings := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wformat=2 \
	    -Wno-missing-field-initializers -Wno-unused-parameter
flags := -std=gnu11 -D_GNU_SOURCE -I. $(warnings)
# SUSE keeps seccomp.h in a directory of its own.
flags += $(shell pkg-config --cflags libseccomp 2>/dev/null)
libs := -ldw -lelf -liberty -llzma -lseccomp -lz -lncursesw -ltinfo

ifeq ($(WERROR),1)
flags += -Werror
endif
ifeq ($(STATIC),1)
# What elfutils needs in turn depends on how it was built.
has_library = $(filter /%,$(shell $(CC) $(LDFLAGS) -print-file-name=lib$(1).a))
libs := -static $(libs) $(foreach l,bz2 zstd dl pthread,$(if $(call has_library,$(l)),-l$(l)))
endif

sources := $(wildcard */*.c)
objects := $(sources:%.c=$(O)/%.o)

all: $(O)/schedprobe

$(O)/schedprobe: $(objects) $(O)/.flags
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(objects) $(libs) $(LDLIBS)

$(O)/%.o: %.c $(O)/.flags
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The assembler includes it.
$(O)/formats/flamegraph.o: formats/flamegraph.html

# Another compiler or other flags rebuild everything.
command := $(CC) $(flags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(libs) $(LDLIBS)
$(O)/.flags: FORCE
	@mkdir -p $(@D)
	@echo '$(command)' | cmp -s - $@ || echo '$(command)' >$@

tidy: $(sources:%.c=$(O)/%.tidy)

$(O)/%.tidy: %.c $(O)/%.o .clang-tidy
	$(CLANG_TIDY) --quiet $< -- $(flags) -Werror $(CPPFLAGS) >$@.log 2>&1 || \
		{ cat $@.log; rm $@.log; false; }
	@mv $@.log $@

clean:
	rm -f $(O)/schedprobe $(O)/.flags
	rm -f $(objects) $(objects:.o=.d) $(objects:.o=.tidy)

-include $(wildcard $(objects:.o=.d))

.PHONY: all tidy clean FORCE
.DELETE_ON_ERROR:
