# SPDX-License-Identifier: GPL-2.0
# Builds each workloads/NAME.c and bench/NAME.c into $(O)/bin/NAME.
# "make run_tests" tests the RUNNING kernel: use it only on a machine that may crash.

O ?= .
BIN := $(O)/bin
KDIR ?= /lib/modules/$(shell uname -r)/build

CFLAGS := -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread \
	  -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls
PROGRAMS := $(patsubst %.c,$(BIN)/%,$(notdir $(wildcard workloads/*.c bench/*.c)))

vpath %.c workloads bench

.DEFAULT_GOAL := all

# These may set flags for one program, or add to PROGRAMS and give rules.
include $(wildcard workloads/*.mk)

all: $(PROGRAMS) | $(BIN)

$(BIN)/%: %.c $(wildcard workloads/*.h workloads/*.mk) ../module/uapi.h \
	  ../module/functions.h Makefile | $(BIN)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

$(BIN):
	mkdir -p $@

fixture:
	$(if $(wildcard fixture),$(MAKE) -C $(KDIR) M=$(CURDIR)/fixture modules)

run_tests: all fixture
	./run.sh

clean:
	rm -rf $(BIN)

.PHONY: all fixture run_tests clean
