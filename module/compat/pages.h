/* SPDX-License-Identifier: GPL-2.0 */
/* Pages that are mapped, and yet not to be touched. */
#ifndef SP_COMPAT_PAGES_H
#define SP_COMPAT_PAGES_H

#include <linux/memory_hotplug.h>
#include <linux/mm.h>

#if !defined(EXPORTED_PFN_TO_ONLINE_PAGE) && !defined(pfn_to_online_page)
#define pfn_to_online_page(pfn)	pfn_to_page(pfn)
#endif

#ifndef HAVE_PAGE_OFFLINE
#define PageOffline(page)	((void)(page), false)
#endif

#endif /* SP_COMPAT_PAGES_H */
