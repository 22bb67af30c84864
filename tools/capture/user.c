// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "capture/instance.h"
#include "capture/user.h"
#include "lib/memory.h"

/* A command has less than 4 KiB. */
#define RULES_AT_ONCE	128

static void tell_of_buffers(struct sp_symbols_buffers buffers)
{
	if (!buffers.bytes)
		notice("memory is short, so the trace goes without buffers for mapping records");
	else if (buffers.bytes < buffers.usual_bytes)
		notice("memory is short, so mapping records get %zu KiB for each CPU, not %zu",
		       buffers.bytes / 1024, buffers.usual_bytes / 1024);
}

struct sp_symbols *user_symbols_create(const struct query *query)
{
	const struct ids *pids = &query->pids, *tids = &query->tids;
	static pid_t ids[2 * SP_MAX_IDS];
	struct sp_symbols_options wishes = {
		.pids = ids,
		.nr_pids = pids->nr + tids->nr,
		.no_read_ahead = query->program,
		.no_demangle = query->no_demangle,
		.debuginfod = query->debuginfod,
		.max_depth = (unsigned int)query->stack_depth,
		.spare_memory = memory_spare,
	};
	struct sp_symbols *symbols;

	memcpy(ids, pids->ids, pids->nr * sizeof(*ids));
	memcpy(ids + pids->nr, tids->ids, tids->nr * sizeof(*ids));
	symbols = sp_symbols_create(&wishes);
	if (!symbols)
		die("cannot prepare for user stacks: %s; try --kernel-stacks-only",
		    strerror(errno));
	tell_of_buffers(sp_symbols_buffers(symbols));
	return symbols;
}

static u32 add_name(struct profile *profile, const char *name)
{
	return profile_add_name(profile, name, strlen(name));
}

static u32 add_frame(struct profile *profile, const struct sp_user_frame *from)
{
	static const u32 flags[] = {
		[SP_USER_FRAME_UNNAMED] = FRAME_UNNAMED,
		[SP_USER_FRAME_GAP] = FRAME_MARK,
	};
	struct frame frame = {
		.file_offset = *from->file ? from->file_offset : 0,
		.name = add_name(profile, from->name),
		.module = add_name(profile, from->file),
		.build_id = add_name(profile, from->build_id),
		/* Until user_name_late(), an unnamed frame keeps its ticket here. */
		.offset = from->kind == SP_USER_FRAME_NAMED ? (u32)from->offset : from->ticket,
		.flags = FRAME_USER | flags[from->kind],
	};

	return profile_add_frame(profile, &frame);
}

static void send_rules(const struct sp_user_copy *copy, struct sp_user_frames found)
{
	for (size_t first = 0; first < found.nr; first += RULES_AT_ONCE) {
		char *command = xasprintf("rules %x %x", copy->tgid, copy->exec_id);

		for (size_t i = first; i < min_u64(found.nr, first + RULES_AT_ONCE); i++)
			append(&command, " %" PRIx64 " %x", found.frames[i].address,
			       found.frames[i].rule);
		instance_command(command);
		free(command);
	}
}

u32 user_add_stack(struct profile *profile, struct sp_symbols *symbols, struct dict *taught,
		   const struct sp_rec *record)
{
	const struct sp_user_copy *copy = record_payload(record);
	u32 *frames, nr, id, nr_taught = taught->nr;
	struct sp_user_frames found;

	if (record->type == SP_REC_STACK)
		found = sp_symbols_stack(symbols, record_payload(record));
	else
		found = sp_symbols_copy(symbols, copy);

	frames = xreallocarray(NULL, found.nr + 1, sizeof(*frames));
	for (nr = 0; nr < found.nr; nr++)
		frames[nr] = add_frame(profile, &found.frames[nr]);
	if (found.cut_short)
		frames[nr++] = profile_add_mark(profile, TRUNCATED_NAME, FRAME_USER);
	id = profile_add_stack(profile, frames, nr);
	free(frames);
	if (found.stale)
		instance_command("rules");
	if (found.has_rules)
		dict_add(taught, (u32[]){ copy->tgid, copy->exec_id, id }, 3 * sizeof(u32));
	if (taught->nr > nr_taught)
		send_rules(copy, found);
	return id;
}

static void redeem(struct profile *profile, struct frame *frame, void *symbols)
{
	const u32 unnamed = FRAME_USER | FRAME_UNNAMED;
	const char *name;
	u64 offset = 0;

	if ((frame->flags & unnamed) != unnamed || !frame->offset)
		return;
	name = sp_symbols_late_name(symbols, frame->offset, &offset);
	frame->offset = (u32)offset;
	if (name) {
		frame->name = add_name(profile, name);
		frame->flags = FRAME_USER;
	}
}

void user_name_late(struct reader *reader, struct sp_symbols *symbols)
{
	bool is_last = !reader->profile->partial;

	if (!symbols)
		return;
	if (sp_symbols_late_begin(symbols, is_last)) {
		reader_revise(reader, redeem, symbols);
		sp_symbols_late_end(symbols);
		user_add_counters(reader->profile, symbols);
	}
	if (is_last)
		sp_symbols_advise(symbols);
}

void user_add_counters(struct profile *profile, struct sp_symbols *symbols)
{
	size_t nr;
	const struct sp_symbols_counter *counters = sp_symbols_counters(symbols, &nr);

	for (size_t i = 0; i < nr; i++) {
		const char *warning = counters[i].warning;

		profile_set_counter(profile, counters[i].name,
				    warning ? SP_COUNTER_LOSS : SP_COUNTER_TOTAL,
				    warning ? warning : "", counters[i].value);
	}
}
