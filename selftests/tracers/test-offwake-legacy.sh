#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# test-offwake.sh with the waker taken by kprobe, as on old kernels.

MODULE_PARAMETERS=legacy=1
. "$(dirname "$0")/test-offwake.sh"
