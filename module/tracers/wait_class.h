/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells stalls from idle sleeps by a task's state and system call, since a probe
 * cannot afford the names of its stack.
 */
#ifndef SP_WAIT_CLASS_H
#define SP_WAIT_CLASS_H

#include "../core/tasks.h"

/* For the probe of the switch to @p. */
enum sp_wait_class sp_class_of_ended(const struct sp_task *task, struct task_struct *p,
				     const struct sp_wait *wait);

/* For a copy of a record whose task may run or exit meanwhile. @p can be NULL. */
enum sp_wait_class sp_class_of_ongoing(const struct sp_task *view, struct task_struct *p,
				       const struct sp_wait *wait);

#endif /* SP_WAIT_CLASS_H */
