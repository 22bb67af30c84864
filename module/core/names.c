// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>
#include <linux/slab.h>

#include "../functions.h"
#include "../lib/memory.h"
#include "../lib/symbol.h"
#include "../lib/worker.h"
#include "names.h"
#include "unload.h"

/* Makes a lock's id from its address, with no way back. */
static siphash_key_t lock_secret;

/* Keys are addresses, and stack ids in a place where no address is. */
static u64 sp_names_stack_key(u32 id)
{
	return BIT_ULL(32) | id;
}

static void *sp_names_find_name(const struct sp_snapshot *snap, u64 key)
{
	const struct sp_map_slot *slot = sp_map_find(&snap->names, key);

	return slot ? sp_payload(snap->data + slot->value) : NULL;
}

/* Note that the record for @key was just added, at @at. */
static void sp_names_note_name(struct sp_snapshot *snap, u64 key, size_t at)
{
	struct sp_map_slot *slot = snap->error ? NULL : sp_map_add(&snap->names, key);

	if (slot)
		slot->value = at;
	else if (!snap->error)
		snap->error = -ENOMEM;
}

const struct sp_stack *sp_names_stack(const struct sp_snapshot *snap, u32 id)
{
	return sp_names_find_name(snap, sp_names_stack_key(id));
}

const struct sp_symbol *sp_names_symbol(const struct sp_snapshot *snap,
					u64 address)
{
	return sp_names_find_name(snap, address);
}

/* The work of one sp_names_add(). */
struct sp_namer {
	struct sp_snapshot *snap;
	struct sp_name name;
};

/* Whether @module is sure to have been at an address when that was recorded. */
static bool sp_module_is_trusted(struct sp_snapshot *snap, const char *module)
{
	if (!*module || sp_unload_count() == snap->unloads)
		return true;
	snap->unnamed = true;
	return false;
}

/* Add namer->name for @address. */
static void sp_names_add_symbol(struct sp_namer *namer, u64 address)
{
	const struct sp_name *name = &namer->name;
	const struct sp_symbol symbol = {
		.address = address, .kinds = name->kinds, .offset = name->offset
	};
	struct sp_snapshot *snap = namer->snap;
	size_t at = snap->len;

	sp_snapshot_add_text(snap, SP_REC_SYMBOL, &symbol, offsetof(struct sp_symbol, text),
			     name->text, name->module);
	sp_names_note_name(snap, address, at);
}

static __printf(2, 3) void sp_names_make_up(struct sp_name *name, const char *format, ...)
{
	va_list args;

	name->kinds = 0;
	name->offset = 0;
	name->module = "";
	va_start(args, format);
	vsnprintf(name->text, sizeof(name->text), format, args);
	va_end(args);
}

static void sp_names_name_frame(struct sp_namer *namer, u64 address)
{
	/* The tool has the table too, and needs only its stacks trimmed. */
	u64 kinds = namer->snap->inst->settings->private ? SP_FN(TRACEPOINT) | SP_FN(LOCKING) :
							   SP_FN_ALL;
	struct sp_name *name = &namer->name;
	bool found;

	if (namer->snap->error || sp_names_find_name(namer->snap, address))
		return;

	found = sp_symbol_find(name, address, kinds);
	/* A call that never returns can be the last thing in its function. */
	if (found && !name->offset && sp_follows_call(address)) {
		found = sp_symbol_find(name, address - 1, kinds);
		name->offset++;
	}
	if (!found || !sp_module_is_trusted(namer->snap, name->module))
		sp_names_make_up(name, address == SP_FRAME_UNLOADED ? "[unloaded]" : "[unknown]");
	sp_names_add_symbol(namer, address);
}

static void sp_names_name_lock(struct sp_namer *namer, u64 address)
{
	static const char *const types[SP_LOCK_TYPE_MASK + 1] = {
		"mutex", "rwsem", "percpu_rwsem", "semaphore", "rt_mutex"
	};
	struct sp_name *name = &namer->name;

	if (!address || sp_names_find_name(namer->snap, address))
		return;

	/*
	 * Without all symbols, a module's data is named after its last function.
	 * Without lockdep its keys have no size, and share what follows them.
	 */
	if (!IS_ENABLED(CONFIG_KALLSYMS_ALL) ||
	    !sp_symbol_find(name, address & ~(u64)SP_LOCK_TYPE_MASK, 0) ||
	    strstarts(name->text, "__key.") || strstr(name->text, ".__key") ||
	    !sp_module_is_trusted(namer->snap, name->module))
		sp_names_make_up(name, "%s#%012llx", types[address & SP_LOCK_TYPE_MASK] ?: "lock",
				 siphash_1u64(address, &lock_secret) >> 16);
	sp_names_add_symbol(namer, address);
}

static bool sp_symbol_is_of(const struct sp_symbol *symbol, u64 kinds)
{
	return symbol && (symbol->kinds & kinds) && !*sp_symbol_module(symbol);
}

void sp_names_skip_frames(const struct sp_snapshot *snap, struct sp_stack *stack, u64 kinds)
{
	u32 skip = 0;

	while (skip + 1 < stack->nr &&
	       sp_symbol_is_of(sp_names_find_name(snap, stack->frames[skip]), kinds))
		skip++;
	stack->nr -= skip;
	memmove(stack->frames, stack->frames + skip, stack->nr * sizeof(u64));
}

static void sp_names_name_stack(struct sp_namer *namer, const struct sp_record_type *type, u32 id)
{
	struct sp_snapshot *snap = namer->snap;
	struct sp_stack *stack = snap->stack;
	size_t at;
	u32 i;

	if (!sp_stack_is_stored(id) || sp_names_find_name(snap, sp_names_stack_key(id)))
		return;

	sp_stacks_read(&snap->inst->stacks, id, stack);
	if (!(stack->flags & SP_STACK_USER)) {
		for (i = 0; i < stack->nr; i++)
			sp_names_name_frame(namer, stack->frames[i]);
		sp_names_skip_frames(snap, stack, SP_FN(TRACEPOINT));
		if (type->trim_stack)
			type->trim_stack(snap, stack);
	}
	at = snap->len;
	sp_snapshot_add(snap, SP_REC_STACK, 0, stack,
			sizeof(*stack) + stack->nr * sizeof(u64));
	sp_names_note_name(snap, sp_names_stack_key(id), at);
}

/* Adding a name can move the snapshot, so the rest take offsets into it. */

const void *sp_namer_data(const struct sp_namer *namer, size_t at)
{
	return namer->snap->data + at;
}

void sp_names_add_frame(struct sp_namer *namer, size_t at)
{
	sp_names_name_frame(namer, *(const u64 *)sp_namer_data(namer, at));
}

static void sp_names_name_record(struct sp_namer *namer, const struct sp_record_type *type,
				 size_t at, size_t end)
{
	struct sp_party party;
	u32 i;

	for (i = 0; i < type->nr_parties; i++) {
		party = *(const struct sp_party *)sp_namer_data(namer, at + i * sizeof(party));
		sp_names_name_stack(namer, type, party.kstack);
		sp_names_name_stack(namer, type, party.ustack);
	}
	if (type->lock_at)
		sp_names_name_lock(namer, *(const u64 *)sp_namer_data(namer, at + type->lock_at));
	if (type->name_frames)
		type->name_frames(namer, at, end);
}

static void sp_names_add_queues(struct sp_snapshot *snap)
{
	struct sp_workqueue queue;
	const char *name;

	for (queue.id = 1; queue.id <= SP_MAX_QUEUES; queue.id++) {
		name = sp_worker_queue(queue.id);
		if (!name)
			continue;
		memcpy(queue.name, name, sizeof(queue.name));
		sp_snapshot_add(snap, SP_REC_WORKQUEUE, 0, &queue, sizeof(queue));
	}
}

void sp_names_add(struct sp_snapshot *snap)
{
	struct sp_namer *namer = kmalloc(sizeof(*namer), SP_GFP);
	size_t at, len = snap->len;
	const struct sp_record_type *type;
	struct sp_rec rec;

	sp_map_clear(&snap->names);
	if (!namer) {
		snap->error = -ENOMEM;
		return;
	}

	namer->snap = snap;
	for (at = 0; at < len && sp_snapshot_goes_on(snap); at += rec.size) {
		rec = *sp_snapshot_at(snap, at);
		type = sp_record_type_of(rec.type);
		if (type)
			sp_names_name_record(namer, type, at + sizeof(rec), at + rec.size);
	}
	kfree(namer);
	sp_names_add_queues(snap);
}

void sp_names_init(void)
{
	get_random_bytes(&lock_secret, sizeof(lock_secret));
}
