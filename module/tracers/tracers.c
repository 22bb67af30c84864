// SPDX-License-Identifier: GPL-2.0
#include "tracers.h"

const struct sp_tracer *const sp_tracers[SP_NR_TRACERS] = {
	[SP_TRACER_OFFCPU] = &sp_tracer_offcpu,
	[SP_TRACER_OFFWAKE] = &sp_tracer_offwake,
	[SP_TRACER_RUNQLAT] = &sp_tracer_runqlat,
	[SP_TRACER_RUNQSLOWER] = &sp_tracer_runqslower,
	[SP_TRACER_LONGRUN] = &sp_tracer_longrun,
	[SP_TRACER_MUTEX] = &sp_tracer_mutex,
	[SP_TRACER_THREADS] = &sp_tracer_threads,
};
