// SPDX-License-Identifier: GPL-2.0
/* One unit, for a quick build: see ../build.c. No probe runs any of it. */
#include "channels.c"
#include "files.c"
#include "locks.c"
#include "lookup.c"
#include "peek.c"
#include "peers.c"
#include "storage.c"
#include "syscalls.c"
