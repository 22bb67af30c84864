// SPDX-License-Identifier: GPL-2.0
/* Without the sources of symbols/, every user stack is "[unknown]". */
#include "trace/user.h"

#define __weak	__attribute__((__weak__))

static const struct sp_user_frame unknown = { SP_USER_FRAME_UNNAMED, "[unknown]", "", "" };

__weak struct sp_symbols *sp_symbols_create(const struct sp_symbols_options *options)
{
	return xzalloc(1);
}

__weak void sp_symbols_destroy(struct sp_symbols *symbols)
{
	free(symbols);
}

__weak int sp_symbols_fd(const struct sp_symbols *symbols)
{
	return -1;
}

__weak void sp_symbols_service(struct sp_symbols *symbols)
{
}

__weak struct sp_user_frames sp_symbols_stack(struct sp_symbols *s, const struct sp_stack *stack)
{
	return (struct sp_user_frames){ &unknown, 1 };
}

__weak struct sp_user_frames sp_symbols_copy(struct sp_symbols *s, const struct sp_user_copy *copy)
{
	return (struct sp_user_frames){ &unknown, 1 };
}

__weak void sp_symbols_drained(struct sp_symbols *symbols)
{
}

__weak const struct sp_symbols_counter *sp_symbols_counters(struct sp_symbols *s, size_t *nr)
{
	*nr = 0;
	return NULL;
}
