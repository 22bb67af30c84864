#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# test-mutex.sh with waits taken by kretprobe, as on old kernels.

MODULE_PARAMETERS=legacy=1
. "$(dirname "$0")/test-mutex.sh"
