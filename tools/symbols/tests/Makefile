# SPDX-License-Identifier: GPL-2.0
# "make check" tests the naming of user stacks, without the module, under ASan
# and UBSan. "make fuzz" runs the parsers under libFuzzer for FUZZ_SECONDS.

O ?= ../..
OUT := $(abspath $(O))/symbols-tests
FUZZ_SECONDS ?= 60

FLAGS := -O1 -g -Wall -Wextra -Wno-missing-field-initializers -Werror \
	 -fsanitize=address,undefined -fno-sanitize-recover=all
LIBS := -ldw -lelf -liberty -llzma -lseccomp -lz
HEADERS := $(wildcard ../*.h) ../../../module/uapi.h
OBJECTS := $(patsubst ../%.c,$(OUT)/%.o,$(wildcard ../*.c))
TESTS := $(OUT)/snap $(OUT)/unit $(OUT)/records $(OUT)/fuzz

check: $(TESTS)
	$(MAKE) -C ../../../selftests O=$(OUT) ustack-programs
	SP_HOST=1 SP_TOOLS=$(OUT):$(OUT)/bin sh ./test-symbols.sh

fuzz: | $(OUT)
	clang $(FLAGS) -fsanitize=fuzzer -DLIBFUZZER -o $(OUT)/libfuzzer fuzz.c \
		../jitmap.c ../mapline.c ../site.c ../code.c
	cd $(OUT) && ./libfuzzer -max_total_time=$(FUZZ_SECONDS)

$(OUT)/snap: guard.c
$(OUT)/snap: WRAP := elf_begin elf_memory crc32 sym_jitmap_read seccomp_load
$(OUT)/records: WRAP := syscall fstatfs

$(TESTS): $(OUT)/%: %.c $(OBJECTS)
	$(CC) $(FLAGS) $(WRAP:%=-Wl,--wrap=%) -o $@ $^ $(LIBS)

$(OUT)/%.o: ../%.c $(HEADERS) | $(OUT)
	$(CC) $(FLAGS) -c -o $@ $<

$(OUT):
	mkdir -p $@

clean:
	rm -rf $(OUT)

.PHONY: check fuzz clean
