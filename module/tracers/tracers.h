/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SP_TRACERS_H
#define SP_TRACERS_H

#include "../core/tracer.h"

extern const struct sp_tracer sp_tracer_offcpu;
extern const struct sp_tracer sp_tracer_offwake;
extern const struct sp_tracer sp_tracer_runqlat;
extern const struct sp_tracer sp_tracer_runqslower;
extern const struct sp_tracer sp_tracer_longrun;
extern const struct sp_tracer sp_tracer_mutex;
extern const struct sp_tracer sp_tracer_threads;

#endif /* SP_TRACERS_H */
