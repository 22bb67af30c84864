// SPDX-License-Identifier: GPL-2.0
/* Frames whose names can still come: in a perf map that is written later, or by a download. */
#include "state.h"

#define MAX_LATE	(1 << 17)

struct late_key {
	struct sym_image *image;
	u64 offset;
	u64 is_return;
};

u32 sym_late_ticket(struct sp_symbols *s, struct sym_image *image, u64 offset, bool is_return)
{
	const struct late_key key = { image, offset, is_return };
	struct sym_late *late = &s->late;

	if (late->frames.nr == MAX_LATE)
		return 0;
	if (!image->is_late) {
		if (late->nr_images >= s->max_images / 4)
			return 0;
		image->is_late = true;
		image->refs++;
		late->nr_images++;
	}
	return dict_add(&late->frames, &key, sizeof(key))->id + 1;
}

bool sp_symbols_late_begin(struct sp_symbols *s, bool wait)
{
	if (wait && s->late.frames.nr)
		sym_download_wait(s);
	sym_files_refresh(s);
	return s->late.frames.nr;
}

const char *sp_symbols_late_name(struct sp_symbols *s, u32 ticket, u64 *offset)
{
	const struct late_key *key = dict_key(&s->late.frames, ticket - 1);
	const struct sym_known_site *known;
	struct sym_image *image = key->image;

	known = sym_image_site(s, image, key->offset, key->is_return);
	if (!known)
		return NULL;
	if (known->site.flags & SYM_SITE_NO_MAP)
		s->late.unmapped = image->tgid;
	else if (s->late.unmapped == image->tgid)
		s->late.unmapped = 0;
	if (!known->name[0])
		return NULL;
	if (image->kind == SYM_IMAGE_JIT)
		sym_count(s, SYM_JIT_NAMED_LATE);
	*offset = known->site.offset;
	return known->name;
}

void sp_symbols_late_end(struct sp_symbols *s)
{
	for (u32 i = 0; i < s->late.frames.nr; i++) {
		const struct late_key *key = dict_key(&s->late.frames, i);

		key->image->refs -= key->image->is_late;
		key->image->is_late = false;
	}
	dict_clear(&s->late.frames);
	s->late.nr_images = 0;
}

void sp_symbols_advise(const struct sp_symbols *s)
{
	if (s->late.unmapped)
		notice("process %d has no perf map to name its [jit] frames: for Java, run \"jcmd %d Compiler.perfmap\" before the trace ends; start Node with --perf-basic-prof",
		       s->late.unmapped, s->late.unmapped);
	if (s->counters[SYM_JIT_NAMED_LATE].value)
		notice("some generated code was named from a perf map that was written after it ran: code that was replaced in between has its successor's name");
}
