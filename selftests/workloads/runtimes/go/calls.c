// SPDX-License-Identifier: GPL-2.0
//go:build cgo
// +build cgo

#include <unistd.h>

#include "_cgo_export.h"

void c_sleeps(void)
{
	for (;;)
		pause();
}

void c_naps(void)
{
	usleep(30000);
}

void c_calls_back(void)
{
	for (;;)
		calledBack();
}
