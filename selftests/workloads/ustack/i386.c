// SPDX-License-Identifier: GPL-2.0
/* A 32-bit sleeper that needs no 32-bit C library. */

void _start(void)
{
	static const int length[] = { 0, 20000000 };
	int result;

	for (int nap = 0; nap < 10; nap++)
		asm volatile("int $0x80" : "=a"(result) : "a"(162), "b"(length), "c"(0));
	asm volatile("int $0x80" : : "a"(1), "b"(0));
}
