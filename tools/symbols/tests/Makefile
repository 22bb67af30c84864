# SPDX-License-Identifier: GPL-2.0
# "make check" tests the naming of user stacks, without the module, under ASan
# and UBSan. "make fuzz" runs the parsers under libFuzzer for FUZZ_SECONDS.

O ?= ../..
OUT := $(abspath $(O))/symbols-tests
FUZZ_SECONDS ?= 60

FLAGS := -O1 -g -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all
LIBS := -ldw -lelf -liberty -llzma -lz
HEADERS := $(wildcard ../*.h) ../../../module/uapi.h
OBJECTS := $(patsubst ../%.c,$(OUT)/%.o,$(wildcard ../*.c))
TESTS := $(OUT)/snap $(OUT)/unit $(OUT)/fuzz

check: $(TESTS)
	$(MAKE) -C ../../../selftests O=$(OUT) ustack-programs
	SP_HOST=1 SP_TOOLS=$(OUT):$(OUT)/bin sh ./test-symbols.sh

fuzz: | $(OUT)
	clang $(FLAGS) -fsanitize=fuzzer -DLIBFUZZER -o $(OUT)/libfuzzer fuzz.c \
		../jitmap.c ../mapline.c ../site.c ../code.c
	cd $(OUT) && ./libfuzzer -max_total_time=$(FUZZ_SECONDS)

$(TESTS): $(OUT)/%: %.c $(OBJECTS)
	$(CC) $(FLAGS) -o $@ $^ $(LIBS)

$(OUT)/%.o: ../%.c $(HEADERS) | $(OUT)
	$(CC) $(FLAGS) -c -o $@ $<

$(OUT):
	mkdir -p $@

clean:
	rm -rf $(OUT)

.PHONY: check fuzz clean
