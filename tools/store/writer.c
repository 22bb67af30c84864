// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/memory.h"
#include "lib/replace.h"
#include "store/folder.h"
#include "store/member.h"
#include "store/writer.h"

#define MAX_QUEUE_BYTES	(2 * MIB)
/* How long the end of a trace waits for a folder's disk that does not move. */
#define PATIENCE_MS	10000

/* Returns the next member, to be freed, or NULL if no whole one comes. */
static char *receive(FILE *in, struct label *label)
{
	char header[MEMBER_HEADER_SIZE], *member;

	if (!fread(header, sizeof(header), 1, in) || !label_parse(label, header))
		return NULL;
	member = memcpy(xzalloc(label->size), header, sizeof(header));
	if (fread(member + sizeof(header), label->size - sizeof(header), 1, in))
		return member;
	free(member);
	return NULL;
}

/* It ends when its input does, so that whatever ends the trace, its last chunk is saved. */
static __noreturn void write_chunks(int socket, struct replacement *file, struct folder *folder,
				    u64 *dropped)
{
	static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ };
	FILE *in = fdopen(socket, "r");
	struct label label;
	char *member;

	for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
		signal(ignored[i], SIG_IGN);
	prctl(PR_SET_NAME, "schedprobe-save");
	memory_raise_oom_score();
	while (in && (member = receive(in, &label))) {
		if (folder) {
			*dropped += !folder_append(folder, member, label.size);
		} else {
			fwrite(member, 1, label.size, file->out);
			replace_commit(file);
			replace_sync(file);
		}
		free(member);
	}
	if (!folder)
		replace_abandon(file);
	_exit(!in);
}

void writer_start(struct writer *w, const struct destination *to)
{
	struct folder *folder = NULL;
	struct replacement file;
	int ends[2];

	if (to->folder)
		folder = folder_open(to->folder, to->max_bytes, to->keep_ns);
	else if (isatty(fileno(replace_open(&file, to->file, FILE_PRIVATE))))
		die_usage("a recording is binary; give -o FILE");

	*w = (struct writer){ { -1, POLLOUT }, .to = to };
	w->dropped = mmap(NULL, sizeof(*w->dropped), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	w->pid = w->dropped == MAP_FAILED ||
		 socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
	if (w->pid < 0)
		die("cannot start a process to save the recording: %s", strerror(errno));
	close(ends[!!w->pid]);
	if (!w->pid)
		write_chunks(ends[1], &file, folder, w->dropped);
	w->socket = ends[0];
	if (folder)
		folder_close(folder);
	else
		replace_abandon(&file);
}

/* Returns whether the process has ended. */
static bool reap(struct writer *w, int flags)
{
	int status;

	if (w->pid && waitpid(w->pid, &status, flags) == w->pid) {
		w->pid = 0;
		w->failed = status;
		if (WIFSIGNALED(status))
			notice("the process that saves the recording was killed");
	}
	return !w->pid;
}

bool writer_flush(struct writer *w)
{
	ssize_t sent = w->sent == w->size ? 0 :
		       send(w->socket, w->queue + w->sent, w->size - w->sent,
			    MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent > 0)
		w->sent += sent;
	w->poll.fd = w->sent < w->size ? w->socket : -1;
	return !reap(w, sent < 0 && errno != EAGAIN && errno != EINTR ? 0 : WNOHANG);
}

bool writer_add(struct writer *w, const struct profile *chunk)
{
	size_t size;
	char *member;

	if (w->size - w->sent > MAX_QUEUE_BYTES && chunk->partial) {
		w->overflows++;
		return writer_flush(w);
	}
	member = member_pack(chunk, &size);
	w->bytes += size;
	if (w->sent == w->size) {
		free(w->queue);
		w->queue = member;
		w->size = size;
	} else {
		w->size -= w->sent;
		memmove(w->queue, w->queue + w->sent, w->size);
		w->queue = xreallocarray(w->queue, w->size + size, 1);
		memcpy(w->queue + w->size, member, size);
		w->size += size;
		free(member);
	}
	w->sent = 0;
	return writer_flush(w);
}

/* Returns false if the disk of a folder keeps it waiting for too long. */
static bool await(const struct writer *w, short events)
{
	int ready;

	do
		ready = poll(&(struct pollfd){ w->socket, events }, 1,
			     w->to->folder ? PATIENCE_MS : -1);
	while (ready < 0 && errno == EINTR);
	return ready;
}

bool writer_finish(struct writer *w)
{
	bool moving = true;
	u64 dropped;

	while (moving && writer_flush(w) && w->sent < w->size)
		moving = await(w, POLLOUT);
	shutdown(w->socket, SHUT_WR);
	moving = moving && await(w, POLLIN) && reap(w, 0);
	dropped = w->overflows + *w->dropped;
	if (dropped)
		notice("warning: %" PRIu64 " chunk%s dropped, because the disk hung or was full",
		       dropped, dropped == 1 ? " was" : "s were");
	if (!moving)
		notice("the disk of %s hangs, so the last chunks are not saved yet, and some may be lost",
		       w->to->folder);
	close(w->socket);
	munmap(w->dropped, sizeof(*w->dropped));
	free(w->queue);
	return moving && !w->failed;
}
