// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/cputime.h>
