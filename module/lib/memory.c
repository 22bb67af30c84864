// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "memory.h"

/* Only a small instance takes from the last 32nd of the host's memory, or this much of it. */
#define MAX_HOST_RESERVE	SZ_64M
#define SMALL_INSTANCE		SZ_8M
/* A small report can be tried even when nothing is available. */
#define SMALL_BUFFER		SZ_256K

static atomic_long_t claimed_bytes;

size_t sp_memory_total(void)
{
	struct sysinfo info;

	si_meminfo(&info);
	return info.totalram * PAGE_SIZE;
}

static long sp_available_bytes(void)
{
	return si_mem_available() * PAGE_SIZE;
}

static long sp_host_reserve(void)
{
	return min_t(size_t, sp_memory_total() / 32, MAX_HOST_RESERVE);
}

size_t sp_memory_spare(void)
{
	return max(sp_available_bytes() - sp_host_reserve() -
		   atomic_long_read(&claimed_bytes), 0L);
}

static bool sp_claim_half_of(long room, long bytes)
{
	long others = atomic_long_add_return(bytes, &claimed_bytes) - bytes;

	if (bytes <= (room - others) / 2)
		return true;
	sp_memory_unclaim(bytes);
	return false;
}

bool sp_memory_claim(size_t bytes)
{
	long available = sp_available_bytes(), reserve = sp_host_reserve();

	/* A host that thrashes has little but its reserve, and is just where a trace is wanted. */
	if (bytes <= SMALL_INSTANCE)
		reserve = min(reserve, available / 2);
	return !bytes || sp_claim_half_of(available - reserve, bytes);
}

void sp_memory_unclaim(size_t bytes)
{
	atomic_long_sub(bytes, &claimed_bytes);
}

void *sp_vzalloc(size_t bytes)
{
	return sp_vmalloc_gfp(bytes, SP_GFP | __GFP_ZERO);
}

void *sp_buffer_alloc(size_t bytes)
{
	void *block;

	if (bytes <= SMALL_BUFFER)
		return sp_vzalloc(bytes);
	/* It is soon given back, so it may come out of the host's reserve. */
	if (!sp_claim_half_of(sp_available_bytes(), bytes))
		return NULL;
	block = sp_vzalloc(bytes);
	sp_memory_unclaim(bytes);
	return block;
}

/* No exported form of vmalloc() takes both flags and a node. */
void *sp_cpu_alloc(size_t bytes, unsigned int cpu)
{
	unsigned int nr = PFN_UP(bytes), got;
	struct page **pages = sp_vzalloc(nr * sizeof(*pages));
	void *block;

	if (!pages)
		return NULL;
	for (got = 0; got < nr; got++) {
		pages[got] = alloc_pages_node(cpu_to_node(cpu), SP_GFP | __GFP_ZERO, 0);
		if (!pages[got])
			break;
		cond_resched();
	}
	block = got == nr ? vmap(pages, nr, VM_MAP, PAGE_KERNEL) : NULL;
	while (!block && got)
		__free_page(pages[--got]);
	vfree(pages);
	return block;
}

void sp_cpu_free(void *block, size_t bytes)
{
	struct page *page, *next;
	LIST_HEAD(pages);
	size_t at;

	if (!block)
		return;
	for (at = 0; at < bytes; at += PAGE_SIZE)
		list_add(&vmalloc_to_page(block + at)->lru, &pages);
	vunmap(block);
	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		__free_page(page);
		cond_resched();
	}
}
