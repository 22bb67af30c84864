/* SPDX-License-Identifier: GPL-2.0 */
/* Accesses, strings, hashes and memory. */
#ifndef SP_COMPAT_LIBRARY_H
#define SP_COMPAT_LIBRARY_H

#include <linux/atomic.h>
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#ifdef HAVE_HEX_H
#include <linux/hex.h>
#endif

#ifndef READ_ONCE_NOCHECK
#define READ_ONCE_NOCHECK READ_ONCE
#endif

#ifndef HAVE_CONST_ATOMIC_LONG
#undef atomic_long_read
#define atomic_long_read(value) ((long)atomic64_read(value))
#endif

#if !defined(EXPORTED_COPY_FROM_KERNEL_NOFAULT) && !defined(copy_from_kernel_nofault)
#define copy_from_kernel_nofault probe_kernel_read
#endif

#if !defined(EXPORTED_STRSCPY) && !defined(EXPORTED_SIZED_STRSCPY)
#define strscpy sp_strscpy
static inline ssize_t strscpy(char *to, const char *from, size_t size)
{
	size_t len = snprintf(to, size, "%s", from);

	return len < size ? len : -E2BIG;
}
#endif

#ifndef EXPORTED_MEMDUP_USER_NUL
#define memdup_user_nul sp_memdup_user_nul
void *memdup_user_nul(const void __user *from, size_t len);
#endif

#ifndef EXPORTED_SI_MEM_AVAILABLE
#define si_mem_available sp_si_mem_available
long si_mem_available(void);
#endif

#ifndef EXPORTED_TIME64_TO_TM
#define time64_to_tm time_to_tm
#endif

#ifdef HAVE_VMALLOC_PROT
#define sp_vmalloc_gfp(bytes, gfp)	__vmalloc(bytes, gfp, PAGE_KERNEL)
#else
#define sp_vmalloc_gfp(bytes, gfp)	__vmalloc(bytes, gfp)
#endif

#ifdef EXPORTED_SIPHASH_1U64
#include <linux/siphash.h>
#else
#define siphash_key_t struct sp_hash_key
struct sp_hash_key {
	u64 key[2];
};

/* Another keyed hash, which hides its input as well. */
#define siphash_1u64 sp_keyed_hash
u64 siphash_1u64(u64 value, const siphash_key_t *key);
#endif

#endif /* SP_COMPAT_LIBRARY_H */
