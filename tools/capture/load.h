/* SPDX-License-Identifier: GPL-2.0 */
/* The host's own counters of its disks, CPUs and memory. */
#ifndef SP_LOAD_H
#define SP_LOAD_H

#include "model/profile.h"

struct load;

struct load *load_begin(struct profile *profile);
/* Adds what has happened since the last call to TABLE_DEVICES, TABLE_CPUS and the counters. */
void load_update(struct load *load);
/* @load can be NULL. */
void load_free(struct load *load);

#endif /* SP_LOAD_H */
