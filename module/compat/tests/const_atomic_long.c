// SPDX-License-Identifier: GPL-2.0
#include <linux/atomic.h>

_Static_assert(__builtin_types_compatible_p(typeof(atomic_long_read),
					    long (const atomic_long_t *)), "");
