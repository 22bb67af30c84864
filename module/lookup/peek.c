// SPDX-License-Identifier: GPL-2.0
#include "../compat/pages.h"
#include "peek.h"

/* The linear map keeps pages that have since gone bad, or back to the hypervisor. */
static bool sp_page_is_gone(unsigned long address)
{
	struct page *page;

	if (!virt_addr_valid((void *)address))
		return false;
	page = pfn_to_online_page(__pa(address) >> PAGE_SHIFT);
	return !page || PageHWPoison(page) || PageOffline(page);
}

bool sp_peek(void *to, unsigned long address, size_t bytes)
{
	unsigned long flags;
	bool done = true;
	size_t part;

	for (; bytes && done; to += part, address += part, bytes -= part) {
		part = min_t(size_t, bytes, PAGE_SIZE - address % PAGE_SIZE);
		/* The page cannot be mapped anew until this CPU has flushed its TLB. */
		local_irq_save(flags);
		done = sp_is_memory(address) && !sp_page_is_gone(address) &&
		       !copy_from_kernel_nofault(to, (const void *)address, part);
		local_irq_restore(flags);
	}
	return done;
}

unsigned long sp_peek_number(unsigned long address, size_t bytes)
{
	unsigned long number = 0;

	/* Most words of a stack are turned away here. */
	if ((long)address >= 0 || address % bytes)
		return 0;
	return sp_peek(&number, address, bytes) ? number : 0;
}

void sp_peek_text(char *to, unsigned long address, size_t size)
{
	size_t len = 0;

	while (len + 1 < size && sp_peek(to + len, address + len, 1) && to[len])
		len++;
	to[len] = '\0';
}
