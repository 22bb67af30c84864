// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/vmstat.h>

#ifndef EXPORTED_MEMDUP_USER_NUL
void *memdup_user_nul(const void __user *from, size_t len)
{
	char *text = kmalloc(len + 1, GFP_KERNEL);

	if (!text)
		return ERR_PTR(-ENOMEM);
	if (copy_from_user(text, from, len)) {
		kfree(text);
		return ERR_PTR(-EFAULT);
	}
	text[len] = '\0';
	return text;
}
#endif

#ifndef EXPORTED_SI_MEM_AVAILABLE
/* Half of the page cache is taken to be in use. */
long si_mem_available(void)
{
	return global_page_state(NR_FREE_PAGES) +
	       (global_page_state(NR_ACTIVE_FILE) +
		global_page_state(NR_INACTIVE_FILE)) / 2;
}
#endif

#ifndef EXPORTED_SIPHASH_1U64
#include <linux/cryptohash.h>

u64 siphash_1u64(u64 value, const siphash_key_t *key)
{
	const u64 block[8] = { key->key[0], key->key[1], value };
	u32 digest[SHA_DIGEST_WORDS], workspace[SHA_WORKSPACE_WORDS];

	sha_init(digest);
	sha_transform(digest, (const char *)block, workspace);
	return (u64)digest[0] << 32 | digest[1];
}
#endif
