/* SPDX-License-Identifier: GPL-2.0 */
/* What every unit test is written with. Each test-*.c becomes a program. */
#ifndef UNIT_H
#define UNIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NR_THREADS		4

/*
 * TEST(name) defines a case, which runs in a process and an empty directory of
 * its own. One with random input is TEST(name, times), and is called that many
 * times in each round.
 */
#define TEST(name, ...)							\
	static void name(void);						\
	static void __attribute__((constructor)) add_##name(void)	\
	{								\
		add_case(#name, name, __VA_ARGS__ + 0);			\
	}								\
	static void name(void)

/* A file may define these, to run before and after each of its cases. */
void case_setup(void);
void case_teardown(void);

#define SECOND(first, second, ...)	((void)(first), (second))

/* expect(truth) or expect(truth, what): a failure ends the case. */
#define expect(truth, ...)						\
	((truth) ? (void)0 : expect_failed(__FILE__, __LINE__, #truth,	\
					   SECOND(0, ##__VA_ARGS__, NULL, 0)))

/* Frees @got. A difference fails the case, which goes on. */
void expect_text(char *got, const char *wanted, const char *what);

/* Each thread has a generator of its own, which follows from the seed. So does rand(). */
unsigned long long random_word(void);
unsigned long long random_below(unsigned long long limit);

/* Run @fn in NR_THREADS threads at once, each with its number. */
void in_threads(void (*fn)(unsigned int thread));

/* A test-fuzz-*.c defines the first, and may write files into "corpus" in the second. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* For the macros above, and for main(). */

struct unit_case {
	const char *name;
	void (*run)(void);
	unsigned int times;
	struct unit_case *next;
};

extern struct unit_case *unit_cases;
extern bool unit_text_differed;

void add_case(const char *name, void (*run)(void), unsigned int times);
void expect_failed(const char *file, int line, const char *truth, const char *what)
	__attribute__((noreturn));
void random_seed(unsigned long long seed);

#endif /* UNIT_H */
