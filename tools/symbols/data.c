// SPDX-License-Identifier: GPL-2.0
/* The variables of a traced process: their values, and their names. */
#include "state.h"

static struct sym_space *present_space(struct sp_symbols *s, pid_t tgid)
{
	sym_catch_up(s);
	return sym_space_at(s, tgid, SYM_NOW);
}

bool sp_symbols_read(struct sp_symbols *s, const struct sp_sleeper_id *sleeper, u64 address,
		     void *to, size_t size)
{
	struct sym_space *space = present_space(s, sleeper->tgid);

	return space && sym_fetch_memory(s, space, sleeper, address, to, size) == size;
}

char *sp_symbols_variable(struct sp_symbols *s, pid_t tgid, u64 address)
{
	struct sym_space *space = present_space(s, tgid);
	struct sym_mapping code;
	struct sym_image *image;

	if (!space)
		return NULL;
	sym_fetch_listing(s, space);
	image = sym_space_find_below(space, address, &code) ? sym_fetch_image(s, space, &code) :
							      NULL;
	if (!image)
		return NULL;
	return sym_image_variable(s, image, address - code.start + code.offset,
				  code.offset + (code.end - code.start));
}
