// SPDX-License-Identifier: GPL-2.0
/* Waits for a file: its lock, its device or server, or its frozen file system. */
#include <linux/magic.h>

#include "../compat/layouts.h"
#include "lookup.h"
#include "peek.h"

#define FUSE_MAGIC		0x65735546
/* Requests for a file lock that wait behind each other, as far as they are followed. */
#define MAX_BLOCKERS		65536

static bool sp_is_frozen(const struct sp_file *file)
{
	return sp_peek_member(file->sb, struct super_block, s_writers.frozen) != SB_UNFROZEN;
}

static bool sp_find_freeze_lock(const struct sp_sleeper *sleeper, struct sp_file *file)
{
	const unsigned long *word;
	unsigned int level;

	sp_for_each_word(word, sleeper) {
		for (level = 0; level < SB_FREEZE_LEVELS; level++) {
			if (sp_file_of_sb(*word - SP_FREEZE_LOCK_AT(level), file) &&
			    sp_is_frozen(file))
				return true;
		}
	}
	return false;
}

bool sp_find_frozen_fs(struct sp_lookup *lookup, unsigned long given)
{
	const struct sp_sleeper *sleeper = &lookup->sleeper;
	struct sp_file file;

	if (!(sleeper->kinds & SP_FN(PERCPU_RWSEM)))
		return false;
	if (!(sp_file_of_file(given, &file) && sp_is_frozen(&file)) &&
	    !sp_find_freeze_lock(sleeper, &file) && !sp_file_on_stack(sleeper, &file, sp_is_frozen))
		return false;
	lookup->found.row.kind = SP_OBJECT_FROZEN_FS;
	sp_file_describe(&file, &lookup->found);
	return true;
}

/* The granted lock that @request waits for. Each step is taken once in a round. */
static unsigned long sp_granted_lock(struct sp_lookup *lookup, unsigned long request)
{
	unsigned long lock = sp_peek_member(request, SP_FILE_LOCK, SP_FL_BLOCKER), next;
	struct sp_map_slot *slot;
	unsigned int steps;

	for (steps = 0; SP_FL_NESTS && lock && steps < MAX_BLOCKERS; steps++, lock = next) {
		slot = sp_map_find(&lookup->blockers, lock);
		next = slot ? slot->value : sp_peek_member(lock, SP_FILE_LOCK, SP_FL_BLOCKER);
		if (!next || !sp_lookup_goes_on(lookup))
			break;
	}
	for (next = request; steps-- && next && next != lock;
	     next = sp_peek_member(next, SP_FILE_LOCK, SP_FL_BLOCKER)) {
		slot = sp_lookup_note(lookup, &lookup->blockers, next);
		if (!slot || slot->value == lock)
			break;
		slot->value = lock;
	}
	return lock;
}

bool sp_find_file_lock(struct sp_lookup *lookup)
{
	const struct sp_sleeper *sleeper = &lookup->sleeper;
	struct sp_found *found = &lookup->found;
	unsigned long lock, flags;
	const unsigned long *word;
	struct sp_file file;

	if (!(sleeper->kinds & SP_FN(FILE_LOCK)))
		return false;
	sp_for_each_word(word, sleeper) {
		if (sp_peek_member(*word, SP_FILE_LOCK, SP_FL(pid)) != sleeper->p->tgid)
			continue;
		lock = sp_granted_lock(lookup, *word);
		if (!sp_file_of_file(sp_peek_member(lock, SP_FILE_LOCK, SP_FL(file)), &file))
			continue;

		/* A POSIX lock is that of a table of open files. The others are a file's. */
		flags = sp_peek_member(lock, SP_FILE_LOCK, SP_FL(flags));
		found->open_as[0] = flags & FL_POSIX ?
				    sp_peek_member(lock, SP_FILE_LOCK, SP_FL(owner)) : file.file;
		found->object = lock;
		found->row.kind = SP_OBJECT_FILE_LOCK;
		strscpy(found->row.name, flags & FL_LEASE ? "lease" : "lock",
			sizeof(found->row.name));
		sp_file_describe(&file, found);
		return true;
	}
	return false;
}

static bool sp_is_fuse(const struct sp_file *file)
{
	return sp_peek_member(file->sb, struct super_block, s_magic) == FUSE_MAGIC;
}

static bool sp_is_nfs(const struct sp_file *file)
{
	return sp_peek_member(file->sb, struct super_block, s_magic) == NFS_SUPER_MAGIC;
}

/* Whether something other than memory has its data. */
static bool sp_is_stored(const struct sp_file *file)
{
	return S_ISBLK(sp_file_type(file)) ||
	       sp_peek_member(file->sb, struct super_block, s_bdev) ||
	       sp_peek_member(file->sb, struct super_block, s_magic) == BTRFS_SUPER_MAGIC ||
	       sp_is_fuse(file) || sp_is_nfs(file);
}

bool sp_find_storage(struct sp_lookup *lookup, unsigned long given)
{
	bool (*fits)(const struct sp_file *file) = sp_is_stored;
	const struct sp_sleeper *sleeper = &lookup->sleeper;
	struct sp_found *found = &lookup->found;
	struct sp_file file, other;
	bool known;

	if (sleeper->kinds & SP_FN(SWAP_IN))
		return false;
	/* A terminal, say, is no more than a place to wait for work. */
	if (!(sleeper->kinds & SP_FN_STORAGE) &&
	    (sp_task_state(sleeper->p) & TASK_INTERRUPTIBLE || sleeper->kinds & SP_FN_KERNEL_LOCKS))
		return false;
	if (sleeper->kinds & SP_FN(FUSE))
		fits = sp_is_fuse;
	else if (sleeper->kinds & SP_FN(RPC))
		fits = sp_is_nfs;

	/* A fault on the caller's buffer is for another file than the call's. */
	known = !(sleeper->kinds & SP_FN(FAULT)) && sp_file_of_file(given, &file);
	if (!(known && fits(&file)) && (sleeper->kinds & SP_FN_STORAGE) &&
	    sp_file_on_stack(sleeper, &other, fits)) {
		file = other;
		found->row.flags |= SP_AWAITED_INFERRED;
	} else if (!known) {
		return false;
	}

	found->row.kind = SP_OBJECT_FILE;
	found->row.flags |= sp_is_stored(&file) ? SP_AWAITED_STORED : 0;
	sp_file_describe(&file, found);
	/* Some kernels have the connection there, and others a struct that starts with it. */
	if (sp_is_fuse(&file)) {
		found->object = file.sb;
		found->open_as[0] = sp_peek_member(file.sb, struct super_block, s_fs_info);
		found->open_as[1] = sp_peek_word(found->open_as[0]);
		if ((long)found->open_as[1] >= 0)
			found->open_as[1] = 0;
	}
	return true;
}
