/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of value that settings have. */
#ifndef SP_VALUES_H
#define SP_VALUES_H

#include "settings.h"

extern const struct sp_value_type sp_value_number;
extern const struct sp_value_type sp_value_length;	/* of time, kept in microseconds */
extern const struct sp_value_type sp_value_flag;
extern const struct sp_value_type sp_value_choice;
extern const struct sp_value_type sp_value_set;
extern const struct sp_value_type sp_value_processes;
extern const struct sp_value_type sp_value_threads;
extern const struct sp_value_type sp_value_comm;
extern const struct sp_value_type sp_value_cgroup;
extern const struct sp_value_type sp_value_cpus;

void sp_ids_get(const struct sp_ids *ids);
void sp_ids_put(const struct sp_ids *ids);

#endif /* SP_VALUES_H */
