/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel's API as the code under test needs. */
#ifndef UNIT_KERNEL_H
#define UNIT_KERNEL_H

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <linux/types.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

#define S64_MAX			LLONG_MAX
#define U64_MAX		ULLONG_MAX
#define NSEC_PER_USEC	1000ULL
#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL
#define BUILD_BUG_ON_ZERO(x)	(0 * sizeof(char[(x) ? -1 : 1]))
#define BIT(n)			(1UL << (n))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define round_up(n, step)	(DIV_ROUND_UP(n, step) * (step))
#define BUILD_BUG_ON(wrong)	_Static_assert(!(wrong), #wrong)
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define noinline
#define ____cacheline_aligned
#define likely(x)		(x)
#define unlikely(x)		(x)
#define cond_resched()		((void)0)

#define min(a, b)		({ __auto_type x_ = (a); __auto_type y_ = (b); x_ < y_ ? x_ : y_; })
#define max(a, b)		({ __auto_type v_ = (a); __auto_type w_ = (b); v_ > w_ ? v_ : w_; })
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define swap(a, b)		({ __auto_type t_ = (a); (a) = (b); (b) = t_; })
#define fls64(word)		((word) ? 64 - __builtin_clzl(word) : 0)
#define __fls(word)		(63 - __builtin_clzl(word))
#define swab64(word)		__builtin_bswap64(word)
#define rol64(word, bits)	({ u64 w_ = (word); w_ << (bits) | w_ >> (64 - (bits)); })
#define roundup_pow_of_two(n)	(1UL << __fls(2UL * (n) - 1))

#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define smp_load_acquire(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE)	/* as the kernel's */
#define smp_store_release(p, v)	__atomic_store_n(p, v, __ATOMIC_RELEASE) /* likewise */

#define raw_spinlock_t				pthread_mutex_t
#define raw_spin_lock_init(lock)		pthread_mutex_init(lock, NULL)
#define raw_spin_lock_irqsave(lock, flags)	((flags) = pthread_mutex_lock(lock))
#define raw_spin_unlock_irqrestore(lock, flags)	((void)(flags), pthread_mutex_unlock(lock))
#define lockdep_assert_held(lock)		(pthread_mutex_trylock(lock) ? (void)0 : abort())
#define rcu_read_lock()				((void)0)
#define rcu_read_unlock()			((void)0)

#define BITS_TO_LONGS(n)	DIV_ROUND_UP(n, 64)
#define bitmap_zero(map, n)	memset(map, 0, BITS_TO_LONGS(n) * sizeof(long))
#define test_bit(n, map)	((map)[(n) / 64] >> (n) % 64 & 1)
#define __set_bit(n, map)	((map)[(n) / 64] |= BIT((n) % 64))
#define __clear_bit(n, map)	((map)[(n) / 64] &= ~BIT((n) % 64))
#define for_each_set_bit(n, map, size) \
	for ((n) = 0; ((n) = next_set_bit(map, size, n)) < (size); (n)++)

unsigned int bitmap_weight(const unsigned long *map, unsigned int size);
unsigned long next_set_bit(const unsigned long *map, unsigned long size, unsigned long from);

#define GFP_KERNEL		0
#define __GFP_NORETRY		0
#define __GFP_NOWARN		0
#define kzalloc(size, gfp)	((void)(gfp), calloc(1, size))
#define kfree(p)		free(p)
#define IS_ERR(p)		((unsigned long)(p) > -4096UL)
#define PTR_ERR(p)		((long)(p))

void *kmemdup(const void *from, size_t size, int gfp);

char *strim(char *text);
int hex_to_bin(unsigned char c);
int kstrtou64(const char *text, unsigned int base, u64 *result);
int kstrtouint(const char *text, unsigned int base, unsigned int *result);
int kstrtoint(const char *text, unsigned int base, int *result);
int scnprintf(char *to, size_t size, const char *format, ...);

struct seq_file {
	size_t count;
	char buf[8192];
};

void seq_printf(struct seq_file *m, const char *format, ...);
#define seq_puts(m, text)	seq_printf(m, "%s", text)
#define seq_putc(m, c)		seq_printf(m, "%c", c)

extern struct seq_file kernel_log;
#define pr_info_ratelimited(...) seq_printf(&kernel_log, __VA_ARGS__)

/* The machine has CPUs 0 to 7, without 5. */
#define nr_cpu_ids		8
#define cpu_possible(cpu)	((cpu) != 5)
#define cpumask_set_cpu(n, m)	__set_bit(n, (m)->bits)
#define for_each_cpu(n, m)	for_each_set_bit(n, (m)->bits, nr_cpu_ids)

struct cpumask {
	unsigned long bits[BITS_TO_LONGS(nr_cpu_ids)];
};

/* Its tasks have the ids 1 to 199. Those from 100 are threads of process 1. */
struct task_struct {
	int pid;
	int tgid;
};

struct pid {
	struct task_struct task;
	int references;
};

#define pid_task(id, type)	((id) ? &(id)->task : NULL)
#define pid_vnr(id)		((id)->task.pid)

struct pid *find_vpid(int nr);
struct pid *get_pid(struct pid *pid);
void put_pid(struct pid *pid);

/* Its directories are /tmp, and the cgroups /cg/a and /cg/b. */
struct dentry {
	unsigned long name;
};

struct path {
	struct dentry *dentry;
};

#define LOOKUP_FOLLOW		1
#define LOOKUP_DIRECTORY	2

int kern_path(const char *name, unsigned int flags, struct path *path);
void path_put(const struct path *path);

#include "../../../module/compat/cgroup.h"

/* All that are held to pids and paths. */
extern int kernel_references;

#endif /* UNIT_KERNEL_H */
