// SPDX-License-Identifier: GPL-2.0
/* Gets debug files from debuginfod, one at a time, while the trace goes on. */
#include "state.h"

#include <sys/epoll.h>

static void finish(struct sp_symbols *s, int err, struct sym_answer *answer)
{
	struct sym_image *image = s->downloader.first;

	s->downloader.first = image->next_download;
	s->downloader.busy = false;
	image->refs--;
	image->download = err ? SYM_DOWNLOAD_OVER : SYM_DOWNLOAD_ARRIVED;
	if (!err) {
		image->fds[1] = answer->fds[0];
	} else if (err == -ENOEXEC || err == -ETIME || err == -EDESTADDRREQ) {
		s->options.debuginfod = false;
		sym_count(s, SYM_NO_DEBUGINFOD);
	}
}

static void run(struct sp_symbols *s, int wait_ms)
{
	struct sym_request request = { .question = SYM_ASK_DEBUGINFOD };
	struct epoll_event interest = { .events = EPOLLIN };
	struct sym_downloader *downloader = &s->downloader;
	struct sym_answer answer;
	int err;

	if (downloader->busy) {
		epoll_ctl(s->poll_fd, EPOLL_CTL_DEL, downloader->helper.socket, NULL);
		err = sym_helper_poll(&downloader->helper, wait_ms, &answer);
		if (err != -EINPROGRESS)
			finish(s, err, &answer);
	}
	while (!downloader->busy && downloader->first) {
		request.build_id = downloader->first->build_id;
		downloader->busy = s->options.debuginfod &&
				   !sym_helper_ask(&downloader->helper, &request, NULL);
		if (!downloader->busy)
			finish(s, -ECANCELED, NULL);
	}
	if (downloader->busy)
		epoll_ctl(s->poll_fd, EPOLL_CTL_ADD, downloader->helper.socket, &interest);
}

void sym_download_run(struct sp_symbols *s)
{
	if (s->downloader.first)
		run(s, 0);
}

void sym_download_wait(struct sp_symbols *s)
{
	while (s->downloader.first)
		run(s, SYM_HELPER_TICK_MS);
}

bool sym_download(struct sp_symbols *s, struct sym_image *image)
{
	struct sym_image **end = &s->downloader.first;

	if (s->options.debuginfod && image->download == SYM_DOWNLOAD_NONE &&
	    image->kind == SYM_IMAGE_ELF && image->build_id.size && image->fds[1] < 0) {
		while (*end)
			end = &(*end)->next_download;
		*end = image;
		image->next_download = NULL;
		image->download = SYM_DOWNLOAD_QUEUED;
		image->refs++;
		run(s, 0);
	}
	return image->download == SYM_DOWNLOAD_QUEUED || image->download == SYM_DOWNLOAD_ARRIVED;
}
