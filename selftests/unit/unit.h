/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UNIT_H
#define UNIT_H

#define NR_THREADS		4

/* Define a test, which is called @times times in each round. */
#define TEST(name, times)						\
	static void name(void);						\
	static void __attribute__((constructor)) add_##name(void)	\
	{								\
		add_test(#name, name, times);				\
	}								\
	static void name(void)

#define expect(truth)	((truth) ? (void)0 : failed(__FILE__, __LINE__, #truth))

void add_test(const char *name, void (*run)(void), unsigned int times);
void failed(const char *file, int line, const char *truth) __attribute__((noreturn));

/* Each thread has a generator of its own, which follows from the seed. */
u64 random_word(void);
u64 random_below(u64 limit);

/* Run @fn in NR_THREADS threads at once, each with its number. */
void in_threads(void (*fn)(unsigned int thread));

#endif /* UNIT_H */
