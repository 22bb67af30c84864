/* SPDX-License-Identifier: GPL-2.0 */
/* Which object each wait was for, by the looks that met it. */
#ifndef SP_OBJECTS_H
#define SP_OBJECTS_H

#include "analysis/tasks.h"

/* Gives each task its rows of TABLE_AWAITED, and each wait its object and what that implies. */
void objects_attach(struct tasks *tasks);

static inline bool same_object(const struct object *a, const struct object *b)
{
	return a->kind == b->kind && a->name == b->name && a->id == b->id;
}

static inline bool is_lock(const struct object *object)
{
	return object->kind == SP_OBJECT_KERNEL_LOCK || object->kind == SP_OBJECT_FILE_LOCK ||
	       object->kind == SP_OBJECT_FUTEX || object->kind == SP_OBJECT_SEMAPHORE;
}

static inline bool awaits_lock(const struct wait_kind *wait)
{
	return (wait->traits & (WAIT_USER_LOCK | WAIT_MUTEX)) ||
	       (is_lock(&wait->object) && (wait->traits & WAIT_FORCED));
}

#endif /* SP_OBJECTS_H */
