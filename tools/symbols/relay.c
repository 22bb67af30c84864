// SPDX-License-Identifier: GPL-2.0
/* Runs in a helper: opens an image's files, and passes the question on to its worker. */
#include "relay.h"
#include "helper.h"
#include "jitmap.h"
#include "proc.h"
#include "site.h"

#include <fcntl.h>

#define CLOCK_SLACK_NS	(2 * NSEC_PER_SEC)

/* Closes @fds. */
static int ask_worker(struct sym_exchange *exchange, int *fds)
{
	int err = sym_worker_call(exchange->worker, exchange->request, fds, exchange->reply,
				  sizeof(struct sym_site_reply));

	exchange->size = sizeof(struct sym_site_reply);
	close_fd(&fds[0]);
	close_fd(&fds[1]);
	return err;
}

/* Anybody can write to /tmp, and the maps of earlier processes with this id stay there. */
static int open_jitmap(int tmp, const struct sym_jit_owner *owner)
{
	struct stat info;
	int path_fd, fd;
	char name[32];

	snprintf(name, sizeof(name), "perf-%d.map", owner->pid);
	path_fd = openat(tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	fd = sym_reopen(path_fd, &info);
	close_fd(&path_fd);
	if (fd >= 0 && ((info.st_uid && info.st_uid != owner->uid) ||
			info.st_size > SYM_JITMAP_MAX_BYTES ||
			timespec_ns(info.st_mtim) + CLOCK_SLACK_NS < owner->started_ns))
		close_fd(&fd);
	return fd;
}

static bool was_rewritten(const struct sym_exchange *exchange)
{
	struct sym_version version;
	struct stat info;

	if (fstat(exchange->request_fds[0], &info))
		return true;
	version = sym_version_of(&info);
	return memcmp(&version, &exchange->request->version, sizeof(version)) != 0;
}

int sym_relay_site(struct sym_exchange *exchange)
{
	const struct sym_request *request = exchange->request;
	int fds[SYM_MAX_FDS] = { -1, -1 }, err;
	struct stat info;

	if (request->kind == SYM_IMAGE_ELF && was_rewritten(exchange))
		return -ESTALE;
	if (request->kind == SYM_IMAGE_JIT)
		fds[0] = open_jitmap(exchange->request_fds[0], &request->owner);
	err = ask_worker(exchange, fds);
	if (err != -EBADF)
		return err;
	/* The worker does not have this image loaded. */
	fds[0] = sym_reopen(exchange->request_fds[0], &info);
	if (fds[0] < 0)
		return -ENOENT;
	fds[1] = sym_reopen(exchange->request_fds[1], &info);
	return ask_worker(exchange, fds);
}

int sym_relay_forget(struct sym_exchange *exchange)
{
	if (!exchange->worker->pid)
		return 0;
	return sym_worker_call(exchange->worker, exchange->request, NULL, exchange->reply, 0);
}
