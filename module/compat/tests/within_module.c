// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

static inline bool test(const struct module *mod)
{
	return within_module(0, mod);
}
