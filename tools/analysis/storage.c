// SPDX-License-Identifier: GPL-2.0
/*
 * Waits for a disk, a journal or a file server. What ends them is an interrupt, a timer or
 * a worker, none of which is the cause.
 */
#include "analysis/follow.h"

static const char *const remote_types[] = { "nfs", "cifs", "smb", "ceph", "9p", "fuse", "lustre" };

static bool is_remote(const struct follower *f, const struct hop *hop)
{
	const char *type = profile_string(f->profile, hop->object.fs_type);

	if (hop->kinds & (SP_FN(RPC) | SP_FN(FUSE)))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(remote_types); i++) {
		if (starts_with(type, remote_types[i]))
			return hop->object.kind == SP_OBJECT_FILE && hop->part == PART_IO;
	}
	return false;
}

bool is_hung(const struct device_row *device)
{
	return device->suspended || (device->in_flight && !device->requests);
}

static bool is_part_of(const struct profile *profile, const struct device_row *part,
		       const struct device_row *disk)
{
	const char *name = profile_string(profile, part->name);
	const char *rest = name + strlen(profile_string(profile, disk->name));

	return starts_with(name, profile_string(profile, disk->name)) &&
	       !rest[strspn(rest, "p0123456789")];
}

static total_t load_of(const struct follower *f, const struct device_row *device)
{
	return is_hung(device) ? profile_window_ns(f->profile) : device->request_ns;
}

/* The disk that had nearly all of the host's I/O, or NULL. */
static const struct device_row *find_sole_device(const struct follower *f)
{
	const struct table *rows = &f->profile->tables[TABLE_DEVICES];
	const struct device_row *row, *best = NULL;

	table_for_each(row, rows) {
		if (!best ||
		    (load_of(f, row) > load_of(f, best) && !is_part_of(f->profile, row, best)))
			best = row;
	}
	table_for_each(row, rows) {
		if (!is_part_of(f->profile, row, best) && load_of(f, row) > load_of(f, best) / 10)
			return NULL;
	}
	return best;
}

static struct device_row find_device(const struct follower *f, u32 name)
{
	const struct device_row *row;

	table_for_each(row, &f->profile->tables[TABLE_DEVICES]) {
		if (row->name == name)
			return *row;
	}
	return (struct device_row){ name };
}

/* In how many looks @task waited for the chain's disk, and for another. */
static void count_looks(const struct follower *f, const struct task *task, u64 *here,
			u64 *elsewhere)
{
	const struct awaited_row *row;

	*here = 0;
	*elsewhere = 0;
	task_for_each_awaited(row, task) {
		if (row->object.kind == SP_OBJECT_FILE && row->object.device && !row->rank)
			*(row->object.device == f->chain->device.name ? here : elsewhere) +=
				row->count;
	}
}

/* The kernel counts a task's bytes, but not for each disk. */
static void find_loader(struct follower *f, const struct hop *hop, bool dirtier)
{
	const struct device_row *sole = find_sole_device(f);
	const struct task *task, *own = tasks_find(f->tasks, hop->task.tid);
	struct chain *chain = f->chain;
	struct tally loads = {};

	tasks_for_each(task, f->tasks) {
		u64 bytes = task->written_bytes + (dirtier ? 0 : task->read_bytes), here, elsewhere;
		struct task_family family = family_of_name(f->profile, task->comm);

		if (!bytes || task->kthread || (!dirtier && role_of(f, task)->in_chain))
			continue;
		count_looks(f, task, &here, &elsewhere);
		if (here <= elsewhere && (elsewhere || !sole || sole->name != chain->device.name))
			continue;
		if (tally_add(&loads, &family, sizeof(family), bytes)) {
			chain->culprit = (struct party){ task->comm, task->tid, task->tgid };
			chain->culprit_amount = loads.best->total;
		}
	}
	tally_free(&loads);
	if (!dirtier && chain->culprit_amount < chain->device.bytes / 4 &&
	    chain->culprit_amount <= own->read_bytes + own->written_bytes)
		chain->culprit = (struct party){};
}

void end_at_device(struct follower *f, const struct hop *hop, enum cause_kind cause)
{
	const struct device_row *sole = find_sole_device(f);
	struct chain *chain = f->chain;

	if (hop->object.device) {
		chain->device = find_device(f, hop->object.device);
	} else if (sole && !hop->object.kind && load_of(f, sole) >= hop->ns / hop->nr_threads / 2) {
		chain->device = *sole;
		chain->inference = INFERRED_SOLE_DEVICE;
	}
	if (chain->device.name && !is_hung(&chain->device))
		find_loader(f, hop, cause == CAUSE_DIRTY);
	end(f, cause);
}

bool ends_at_hung_device(struct follower *f, const struct hop *hop)
{
	struct device_row device = find_device(f, hop->object.device);

	if (hop->object.kind != SP_OBJECT_FILE || hop->part != PART_IO || !hop->ongoing ||
	    !is_hung(&device))
		return false;
	end_at_device(f, hop, hop->kinds & SP_FN(JOURNAL) ? CAUSE_JOURNAL : CAUSE_DISK);
	return true;
}

/* A page's lock is awaited like its I/O, but it is another task that lets go of it. */
static bool is_ended_by_users(struct follower *f, const struct hop *hop)
{
	const struct wait_kind *wait;
	const struct task *task, *waker;
	total_t ns = 0, most_ns = 0;

	group_for_each_wait(wait, task, f) {
		if (!is_of_hop(f, wait, hop) || is_unwoken(wait))
			continue;
		waker = waker_of(f, wait);
		if (waker && !waker->kthread) {
			ns += wait->blocked_ns;
		} else if (!waker && wait->blocked_ns > most_ns) {
			most_ns = wait->blocked_ns;
			f->chain->source = source_of(f->profile, wait->row.waker.kstack);
		}
	}
	if (ns > hop->ns / 2 || most_ns < hop->ns / 10)
		f->chain->source = (struct source){};
	return ns > hop->ns / 2;
}

bool ends_at_storage(struct follower *f, const struct hop *hop)
{
	bool is_fuse = starts_with(profile_string(f->profile, hop->object.fs_type), "fuse") ||
		       (hop->kinds & SP_FN(FUSE));

	if ((hop->kinds & SP_FN_KERNEL_LOCKS) || (hop->traits & WAIT_FOR_WORK))
		return false;
	if (hop->kinds & SP_FN(DIRTY))
		end_at_device(f, hop, CAUSE_DIRTY);
	else if (hop->kinds & SP_FN(IO_LIMIT))
		end_at_device(f, hop, CAUSE_IO_LIMIT);
	else if (hop->kinds & SP_FN(JOURNAL))
		end_at_device(f, hop, CAUSE_JOURNAL);
	else if (is_remote(f, hop) && (hop->ongoing || !is_fuse))
		end(f, CAUSE_SERVER);
	else if ((hop->kinds & SP_FN(IO)) && !is_fuse && !is_ended_by_users(f, hop))
		end_at_device(f, hop, CAUSE_DISK);
	else
		return false;
	return true;
}
