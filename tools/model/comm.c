// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "model/comm.h"

bool is_kworker(const char *name)
{
	if (!starts_with(name, SP_WORKER_PREFIX))
		return false;
	name += strlen(SP_WORKER_PREFIX);
	return isdigit((unsigned char)name[*name == 'u']);
}

/* ps has a plus in place of the minus while the worker is busy. */
size_t length_without_queue(const char *name)
{
	return is_kworker(name) ? strcspn(name, "-+") : strlen(name);
}

bool has_comm(const char *name, const char *comm)
{
	size_t length = strlen(comm);

	/* An escape makes a comm longer, and the kernel's own names have none. */
	return starts_with(name, comm) &&
	       (length == length_without_queue(name) ||
		(length == SP_COMM_LEN - 1 && !strchr(name, '\\')));
}
