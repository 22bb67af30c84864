// SPDX-License-Identifier: GPL-2.0
/* Built twice, with two names for the same code. */

static __attribute__((noipa)) void NAME(void (*callback)(void))
{
	callback();
}

void enter(void (*callback)(void))
{
	NAME(callback);
}
