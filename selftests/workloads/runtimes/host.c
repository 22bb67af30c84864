// SPDX-License-Identifier: GPL-2.0
/* A C program around a Go library. */
void enter(void);

int main(void)
{
	enter();
	return 0;
}
