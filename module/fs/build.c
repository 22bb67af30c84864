// SPDX-License-Identifier: GPL-2.0
/* One unit, for a quick build: see ../build.c. */
#include "control.c"
#include "default.c"
#include "files.c"
#include "params.c"
#include "print.c"
#include "private.c"
#include "report.c"
#include "report_events.c"
#include "report_mutex.c"
#include "report_runqlat.c"
#include "report_stats.c"
#include "report_waits.c"
