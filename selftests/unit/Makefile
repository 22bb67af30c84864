# SPDX-License-Identifier: GPL-2.0
# The unit tests, under ASan and UBSan. Each FOLDER/test-NAME.c becomes a program.
#
# make [O=DIR] [TESTS='tool/why module/*'] [CASE=PATTERN] [SEED=7] [ROUNDS=100] [check]
# make [O=DIR] [TESTS=tool/fuzz-recording] [FUZZ_SECONDS=600] fuzz

O ?= build
TESTS ?= */*
CASE ?= *
SEED ?= 1
ROUNDS ?= 1
FUZZ_SECONDS ?= 60
CFLAGS ?= -O1 -g

top := ../..
out := $(abspath $(O))
tests := $(sort $(wildcard $(foreach test,$(TESTS),$(dir $(test))test-$(notdir $(test)).c)))
all_tests := $(wildcard */test-*.c)

flags := -std=gnu11 -D_GNU_SOURCE -pthread -iquote . -Wall -Wextra -Werror \
	 -Wno-missing-field-initializers -Wno-unused-parameter \
	 -fsanitize=address,undefined -fno-sanitize-recover=all

# A test links with its folder's other files, and with the code that the folder is about.
helpers = $(patsubst %.c,$(out)/%.o,$(filter-out $(all_tests),$(wildcard $(1)/*.c)))
# It stands in front of a function by defining __wrap_FUNCTION.
wraps = $(shell sed -n 's/^[^ \t].*\<__wrap_\([a-z0-9_]*\)[^a-z0-9_].*/-Wl,--wrap=\1/p' $(1))

check: $(tests:%.c=$(out)/%)
	@for test in $^; do $$test '$(CASE)' $(SEED) $(ROUNDS) 2>&1 || echo "# $$test failed"; done | \
		awk '{ print; fflush() } /^ok / { good++ } /^not ok / { bad++ } \
		     /^# .* failed$$/ && bad == seen { bad++ } /^# .* failed$$/ { seen = bad } \
		     END { printf "%d passed, %d failed\n", good, bad; exit bad || !good }'

# module/: those of the module's files that can do with module/kernel.h for a kernel.

module_names := hist history pool recent ring settings store table text total values
module_sources := $(wildcard $(module_names:%=$(top)/module/*/%.c))
module_objects := $(module_sources:$(top)/%.c=$(out)/product/%.o)
module_flags := -Wno-sign-compare -fno-strict-aliasing -include module/kernel.h -I$(out)/include \
		$(addprefix -iquote ,$(top)/module $(sort $(dir $(module_sources))))
# The kernel's headers are empty files, but for this one.
stubs := $(addprefix $(out)/include/,$(filter-out linux/types.h,$(sort $(shell \
	sed -n 's/^.include <\(linux.*\)>/\1/p' $(module_sources) \
	    $(wildcard $(module_sources:.c=.h) $(top)/module/*/memory.h)))))

$(out)/module/%.o: code_flags := $(module_flags)
$(out)/product/module/%.o: code_flags := $(module_flags)
$(out)/module.a: $(module_objects) $(call helpers,module)
$(module_objects) $(patsubst %.c,$(out)/%.o,$(wildcard module/*.c)): | $(stubs)

$(stubs):
	@mkdir -p $(@D)
	touch $@

# tool/: the whole tool. symbols/: only its naming of user stacks.

tool_sources := $(filter-out %/main.c,$(wildcard $(top)/tools/*/*.c))
tool_objects := $(tool_sources:$(top)/%.c=$(out)/product/%.o)
libs := $(shell sed -n 's/^libs := -l/-l/p' $(top)/tools/Makefile)
code_flags := -iquote $(top)/tools -iquote $(top) -Wa,-I$(top)/tools -DWORKLOADS='"$(out)/bin"'

$(out)/tool.a: $(tool_objects) $(call helpers,tool)
$(out)/symbols.a: $(filter $(addprefix $(out)/product/tools/,symbols/% lib/%),$(tool_objects))
# The assembler includes it.
$(filter %/flamegraph.o,$(tool_objects)): $(wildcard $(top)/tools/*/flamegraph.html)
$(patsubst %.c,$(out)/%,$(wildcard symbols/test-*.c)): | workloads

# For host/test-symbols.sh.
snap: $(out)/bin/snap

$(out)/bin/snap: $(call helpers,symbols) $(out)/symbols.a | workloads
	$(CC) $(flags) $(CFLAGS) $(call wraps,symbols/guard.c) -o $@ $^ $(libs)

workloads:
	MAKEFLAGS= $(MAKE) -s -C .. O=$(out) ustack-programs

# Rules for every folder

compile = $(CC) $(flags) $(code_flags) $(CFLAGS) -MMD -MP -c -o $@ $<

$(out)/product/%.o: $(top)/%.c $(out)/.flags
	@mkdir -p $(@D)
	$(compile)

$(out)/%.o: %.c $(out)/.flags
	@mkdir -p $(@D)
	$(compile)

# Another compiler or other flags rebuild everything.
$(out)/.flags: FORCE
	@mkdir -p $(@D)
	@echo '$(CC) $(flags) $(CFLAGS)' | cmp -s - $@ || echo '$(CC) $(flags) $(CFLAGS)' >$@

$(out)/%.a:
	rm -f $@
	$(AR) qcsT $@ $^

.SECONDEXPANSION:
$(all_tests:%.c=$(out)/%): $(out)/%: $(out)/%.o $(out)/main.o $(out)/unit.o $(out)/$$(*D).a
	$(CC) $(flags) $(CFLAGS) $(call wraps,$*.c) -o $@ $^ $(libs)

# libFuzzer takes the place of main.c, in a build of its own.

fuzzers := $(filter $(wildcard */test-fuzz-*.c),$(tests))

fuzz:
	$(MAKE) O=$(out)/fuzz CC=clang CFLAGS='$(CFLAGS) -fsanitize=fuzzer-no-link' run-fuzzers

run-fuzzers: $(fuzzers:%.c=$(out)/%.fuzzer)
	for fuzzer in $^; do \
		mkdir -p $$fuzzer.run/corpus && cd $$fuzzer.run && \
		$$fuzzer -close_fd_mask=2 -max_total_time=$(FUZZ_SECONDS) corpus || exit; \
	done

$(fuzzers:%.c=$(out)/%.fuzzer): $(out)/%.fuzzer: $(out)/%.o $(out)/unit.o $(out)/$$(*D).a
	$(CC) $(flags) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(libs)

clean:
	rm -rf $(out)

-include $(wildcard $(out)/*.d $(out)/*/*.d $(out)/product/*/*/*.d)

.PHONY: check snap workloads fuzz run-fuzzers clean FORCE
.DELETE_ON_ERROR:
