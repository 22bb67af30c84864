#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# test-mutex.sh with waits taken by kretprobe, as on old kernels.
# slow: 5.10 takes that path anyway

MODULE_PARAMETERS=legacy=1
. "$(dirname "$0")/test-mutex.sh"
