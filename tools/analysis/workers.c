// SPDX-License-Identifier: GPL-2.0
/* Waits that a kernel thread has to end, and has not: for a work item, or for a loop device. */
#include "analysis/follow.h"
#include "model/comm.h"

static bool is_any_worker(const char *name, const char *unused)
{
	return is_kworker(name);
}

/* A loop device has a thread of its name, or from 5.14 on a workqueue. */
static bool serves_device(const char *name, const char *device)
{
	const char *queue = name + length_without_queue(name);

	return streq(*queue ? queue + 1 : name, device);
}

/* The only kernel thread that @fits, and that has not been idle while @hop waited. */
static const struct task *find_worker(const struct follower *f, const struct hop *hop,
				      bool (*fits)(const char *name, const char *device))
{
	const char *device = profile_string(f->profile, hop->object.device);
	const struct task *task, *found = NULL;

	tasks_for_each(task, f->tasks) {
		if (!task->kthread || task->exited || role_of(f, task)->in_chain ||
		    task->busy_ns < hop->ns / hop->nr_threads / 2 ||
		    !fits(profile_string(f->profile, task->comm), device))
			continue;
		if (found)
			return NULL;
		found = task;
	}
	return found;
}

bool enlist_worker(struct follower *f, const struct hop *hop)
{
	const struct task *worker = NULL;

	if (hop->ongoing && (hop->kinds & SP_FN(FLUSH)))
		worker = find_worker(f, hop, is_any_worker);
	else if (hop->ongoing && hop->part == PART_IO && hop->object.device)
		worker = find_worker(f, hop, serves_device);
	if (!worker)
		return false;
	add_to_next(f, worker, hop->ns);
	set_link(f, hop->ns / hop->nr_threads, 1, true);
	return true;
}
