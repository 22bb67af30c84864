# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] [CC=...] [STATIC=1] [WERROR=1] [all|check|tidy|clean]

O ?= .
CFLAGS ?= -O2 -g
CLANG_TIDY ?= clang-tidy

# Tables leave their last members out, and callbacks ignore arguments.
warnings := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wformat=2 \
	    -Wno-missing-field-initializers -Wno-unused-parameter
flags := -std=gnu11 -D_GNU_SOURCE -I. $(warnings)
libs := -ldw -lelf -liberty -llzma -lseccomp -lz -lncursesw -ltinfo

ifeq ($(WERROR),1)
flags += -Werror
endif
ifeq ($(STATIC),1)
# What elfutils needs in turn depends on how it was built.
has_library = $(filter /%,$(shell $(CC) $(LDFLAGS) -print-file-name=lib$(1).a))
libs := -static $(libs) $(foreach l,bz2 zstd dl pthread,$(if $(call has_library,$(l)),-l$(l)))
endif

sources := $(filter-out tests/%,$(wildcard */*.c))
objects := $(sources:%.c=$(O)/%.o)
tests := $(patsubst %.c,$(O)/%,$(wildcard tests/test-*.c))

# The tests get a build of their own, with sanitizers.
sanitize := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
test_sources := $(filter-out cli/main.c tests/test-%,$(sources) $(wildcard tests/*.c))
test_objects := $(test_sources:%.c=$(O)/tests/obj/%.o)

all: $(O)/schedprobe

$(O)/schedprobe: $(objects) $(O)/.flags
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(objects) $(libs) $(LDLIBS)

$(O)/%.o: %.c $(O)/.flags
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The assembler includes it.
$(O)/formats/flamegraph.o $(O)/tests/obj/formats/flamegraph.o: formats/flamegraph.html

# Another compiler or other flags rebuild everything.
command := $(CC) $(flags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(libs) $(LDLIBS)
$(O)/.flags: FORCE
	@mkdir -p $(@D)
	@echo '$(command)' | cmp -s - $@ || echo '$(command)' >$@

$(O)/tests/obj/%.o: %.c $(O)/.flags
	@mkdir -p $(@D)
	$(CC) $(flags) -Werror $(CPPFLAGS) $(CFLAGS) $(sanitize) -MMD -MP -c -o $@ $<

$(tests): $(O)/%: $(O)/tests/obj/%.o $(test_objects)
	$(CC) $(CFLAGS) $(sanitize) $(LDFLAGS) -o $@ $^ $(libs) $(LDLIBS)

# With an O of its own, CC=clang and CFLAGS="-g -fsanitize=fuzzer-no-link".
$(O)/tests/libfuzzer: $(test_objects)
	$(CC) $(CFLAGS) $(sanitize) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(libs) $(LDLIBS)

check: $(tests)
	@for test in $(tests); do $$test || failed=1; done; [ -z "$$failed" ]
	$(MAKE) -C symbols/tests O=$(abspath $(O)) check

tidy: $(sources:%.c=$(O)/%.tidy)

$(O)/%.tidy: %.c $(O)/%.o .clang-tidy
	$(CLANG_TIDY) --quiet $< -- $(flags) -Werror $(CPPFLAGS) >$@.log 2>&1 || \
		{ cat $@.log; rm $@.log; false; }
	@mv $@.log $@

clean:
	rm -f $(O)/schedprobe $(O)/.flags $(tests)
	rm -f $(objects) $(objects:.o=.d) $(objects:.o=.tidy)
	rm -rf $(O)/tests/obj $(O)/symbols-tests

-include $(wildcard $(objects:.o=.d) $(O)/tests/obj/*/*.d)

.PHONY: all check tidy clean FORCE
.DELETE_ON_ERROR:
