// SPDX-License-Identifier: GPL-2.0
/* A C program around a Go library. */
#include "library.h"

int main(void)
{
	enter();
	return 0;
}
