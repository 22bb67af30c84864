// SPDX-License-Identifier: GPL-2.0
/* Runs in a helper: everything that can block on a traced process. */
#include "locate.h"
#include "nspid.h"
#include "origin.h"
#include "proc.h"
#include "relay.h"

#include <fcntl.h>

static int fetch_maps(struct sym_exchange *exchange)
{
	int proc = sym_proc_open(exchange->request->tgid);
	FILE *maps = sym_proc_stream(proc, "maps");
	const char *rights;
	char *line = NULL;
	size_t room = 0;
	ssize_t length;

	close_fd(&proc);
	if (!maps)
		return -ESRCH;
	while ((length = getline(&line, &room, maps)) > 0) {
		rights = strchr(line, ' ');
		if (!rights || strnlen(rights, 4) < 4 || rights[3] != 'x' ||
		    exchange->size + length > SYM_MAX_REPLY)
			continue;
		memcpy((char *)exchange->reply + exchange->size, line, length);
		exchange->size += length;
	}
	free(line);
	fclose(maps);
	return exchange->size ? 0 : -ESRCH;
}

/* A thread that has not run by the end of the read had not run before it either. */
static int fetch_memory(struct sym_exchange *exchange)
{
	const struct sym_request *request = exchange->request;
	ssize_t size = sym_proc_read(request->tgid, request->tid, request->address, exchange->reply,
				     request->size);
	struct sym_status status;

	if (size <= 0 || sym_proc_status(request->tgid, request->tid, &status))
		return -ESRCH;
	if (status.state == 'R' || status.switches != request->switches)
		return -ESTALE;
	exchange->size = size;
	return 0;
}

static int fetch_version(struct sym_exchange *exchange)
{
	struct sym_version *version = exchange->reply;
	struct stat info;

	if (fstat(exchange->request_fds[0], &info))
		return -errno;
	*version = sym_version_of(&info);
	exchange->size = sizeof(*version);
	return 0;
}

static u64 start_time(int proc)
{
	u64 fields[SYM_STAT_FIELDS];

	if (!sym_proc_stat(proc, fields))
		return 0;
	return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
	       fields[SYM_STAT_STARTED] * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

static int fetch_jit(struct sym_exchange *exchange)
{
	struct sym_jit_owner *owner = exchange->reply;
	pid_t tgid = exchange->request->tgid, inner;
	struct sym_status status;
	int proc, root;

	if (sym_proc_status(tgid, tgid, &status))
		return -ESRCH;
	proc = sym_proc_open(tgid);
	if (proc < 0)
		return proc;
	root = openat(proc, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	inner = status.inner_tgid ?: sym_find_inner_tgid(proc, root);
	*owner = (struct sym_jit_owner){ start_time(proc), inner ?: status.tgid, status.uid };
	exchange->size = sizeof(*owner);
	exchange->reply_fds[0] = sym_open_in_root(root, "/tmp");
	close_fd(&root);
	close(proc);
	return exchange->reply_fds[0] < 0 ? -ENOENT : 0;
}

int sym_fetch(struct sym_exchange *exchange)
{
	switch (exchange->request->question) {
	case SYM_ASK_MAPS:
		return fetch_maps(exchange);
	case SYM_ASK_MEMORY:
		return fetch_memory(exchange);
	case SYM_ASK_FILE:
		return sym_locate_file(exchange);
	case SYM_ASK_VERSION:
		return fetch_version(exchange);
	case SYM_ASK_JIT:
		return fetch_jit(exchange);
	case SYM_ASK_ORIGIN:
		return sym_find_origin(exchange);
	case SYM_ASK_DEBUGINFOD:
		return sym_locate_debuginfod(exchange);
	case SYM_ASK_SITE:
		return sym_relay_site(exchange);
	case SYM_ASK_FORGET:
		return sym_relay_forget(exchange);
	default:
		return -EINVAL;
	}
}
