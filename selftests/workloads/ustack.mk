# SPDX-License-Identifier: GPL-2.0
# The forms in which a program's symbols and CFI come.

USTACK_CC = $(CC) $(CFLAGS) -fomit-frame-pointer -momit-leaf-frame-pointer -Wl,--build-id
USTACK_OBJCOPY = $(shell $(CC) -print-prog-name=objcopy)
USTACK_BUILT := $(addprefix $(BIN)/ustack,-fp -other -frame -noid -segments -large)

USTACK_PROGRAMS := $(BIN)/ustack $(USTACK_BUILT) $(addprefix $(BIN)/ustack,-split -noid-split -mini) \
		   $(BIN)/libustack-first.so $(BIN)/libustack-second.so $(BIN)/ustack.id
PROGRAMS += $(USTACK_PROGRAMS)
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
PROGRAMS += $(BIN)/ustack-i386
endif

ustack-programs: $(USTACK_PROGRAMS)
.PHONY: ustack-programs

$(BIN)/ustack-fp: USTACK_FLAGS := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -no-pie
$(BIN)/ustack-other: USTACK_FLAGS := -DINNER=other
$(BIN)/ustack-frame: USTACK_FLAGS := -fno-asynchronous-unwind-tables -fno-unwind-tables
$(BIN)/ustack-noid: USTACK_FLAGS := -Wl,--build-id=none
$(BIN)/ustack-segments: USTACK_FLAGS := -no-pie -Wl,--section-start=.text=0x600000
$(BIN)/ustack-large: USTACK_FLAGS := -DPADDING='"2 << 20"'

$(BIN)/ustack $(USTACK_BUILT): workloads/ustack.c workloads/ustack/machine.h workloads/ustack.mk | $(BIN)
	$(USTACK_CC) $(USTACK_FLAGS) -o $@ $< -ldl

# Stripped, with a link to NAME.dbg. That is built as NAME.syms, where it is not found.
$(BIN)/ustack-split $(BIN)/ustack-noid-split: %-split: %
	$(USTACK_OBJCOPY) --only-keep-debug $< $@.dbg
	$(USTACK_OBJCOPY) --strip-all --add-gnu-debuglink=$@.dbg $< $@
	mv $@.dbg $@.syms

$(BIN)/ustack.id: $(BIN)/ustack
	readelf -n $< | sed -n 's/.*Build ID: //p' >$@

$(BIN)/ustack-mini: $(BIN)/ustack
	$(USTACK_OBJCOPY) --only-keep-debug $< $@.syms
	xz -f $@.syms
	$(USTACK_OBJCOPY) --strip-all --add-section .gnu_debugdata=$@.syms.xz $< $@
	rm $@.syms.xz

$(BIN)/libustack-%.so: workloads/ustack/library.c workloads/ustack.mk | $(BIN)
	$(USTACK_CC) -shared -fPIC -DNAME=in_$* -o $@ $<

$(BIN)/ustack-i386: workloads/ustack/i386.c | $(BIN)
	$(CC) -m32 -O2 -Wall -Werror -static -nostdlib -fno-stack-protector -o $@ $<
