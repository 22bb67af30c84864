# SPDX-License-Identifier: GPL-2.0
# The module's data structures and its settings parser, built for user space
# with ASan and UBSan. "make check SEED=7 ROUNDS=100" is another, longer run.

O ?= build
CORE ?= ../../module/core
SEED ?= 1
ROUNDS ?= 1

core := pool table hist ring stacks settings total values
own := main kernel $(basename $(wildcard test-*.c))

# kernel.h stands in for all of the kernel's headers but this one.
stubs := $(filter-out linux/types.h,$(sort $(shell \
	sed -n 's/^.include <\(linux.*\)>/\1/p' $(core:%=$(CORE)/%.[ch]) $(CORE)/memory.h)))
headers := $(stubs:%=$(O)/include/%) $(wildcard *.h) $(core:%=$(CORE)/%.h) $(CORE)/../uapi.h \
	   $(CORE)/../tracers/history.h

CFLAGS := -O1 -g -Wall -Wextra -Werror -Wno-unused-parameter -Wno-sign-compare \
	  -Wno-missing-field-initializers -fno-strict-aliasing -pthread -D_GNU_SOURCE \
	  -fsanitize=address,undefined -fno-sanitize-recover=all
CPPFLAGS := -I$(O)/include -iquote $(CORE) -include kernel.h

vpath %.c $(CORE) $(CORE)/../tracers

check: $(O)/unit
	$(O)/unit $(SEED) $(ROUNDS)

$(O)/unit: $(core:%=$(O)/%.o) $(O)/history.o $(own:%=$(O)/%.o)
	$(CC) $(CFLAGS) -o $@ $^

$(O)/%.o: %.c $(headers) Makefile
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(stubs:%=$(O)/include/%):
	mkdir -p $(@D)
	touch $@

.PHONY: check
