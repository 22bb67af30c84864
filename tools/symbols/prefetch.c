// SPDX-License-Identifier: GPL-2.0
/*
 * Gets what only a traced process has: its mappings, files, /tmp and memory.
 * The prefetcher does so ahead of need, without making the tool wait. What it has
 * not brought by the time a stack needs it, the fetcher gets at once.
 */
#include "state.h"
#include "proc.h"
#include "../../module/uapi.h"

#include <dirent.h>
#include <sys/epoll.h>

#define MAX_JOBS	8192
#define MAX_FILE_STALLS	2
#define MAX_ORIGINS	64
#define HUGE_PAGE	(2 * MIB)
#define STUCK_NS	(30 * NSEC_PER_SEC)

struct sym_job {
	struct sym_job *next;
	enum sym_question question;
	struct sym_space *space;
	struct sym_mapping mapping;
	u64 asked_ns;	/* CLOCK_REALTIME */
};

static bool is_stuck(const struct sym_space *space)
{
	return space->stuck_until_ns && monotonic_ns() < space->stuck_until_ns;
}

static bool is_reachable(const struct sp_symbols *s, const struct sym_space *space)
{
	return s->has_proc && !(space->flags & SYM_SPACE_OVER) && !is_stuck(space);
}

static bool is_needed(const struct sp_symbols *s, const struct sym_job *job)
{
	const struct sym_file *file = job->mapping.file;
	const struct sym_space *space = job->space;

	if (job->question == SYM_ASK_FILE)
		return !file->image && file->path[0] == '/' && file->stalls < MAX_FILE_STALLS &&
		       file->missed_by != space->serial;
	if (!is_reachable(s, space))
		return false;
	if (job->question == SYM_ASK_ORIGIN)
		return space->origins.nr < MAX_ORIGINS && !sym_space_origin(space, &job->mapping);
	if (job->question == SYM_ASK_JIT)
		return !space->jit && space->jit_drain != s->drain;
	return !(space->flags & SYM_SPACE_COMPLETE) && space->listed_drain != s->drain;
}

static void prepare(const struct sp_symbols *s, struct sym_job *job,
		    struct sym_request *request)
{
	const struct sym_mapping *mapping = &job->mapping;
	const struct sym_space *space = job->space;

	memset(request, 0, sizeof(*request));
	request->question = job->question;
	request->address = mapping->start;
	request->size = mapping->end - mapping->start;
	job->asked_ns = clock_ns(CLOCK_REALTIME);
	if (job->question != SYM_ASK_FILE) {
		request->tgid = space->tgid;
		return;
	}
	/* A process that has gone on to another program still has the right root. */
	if (s->has_proc && !is_stuck(space)) {
		request->tgid = space->tgid;
		request->parent = space->parent_tgid;
	}
	request->mapped_ns = mapping->realtime_ns;
	request->id = mapping->file->id;
	snprintf(request->path, sizeof(request->path), "%s", mapping->file->path);
}

static void finish_file(struct sp_symbols *s, const struct sym_job *job, int err,
			struct sym_answer *answer)
{
	struct sym_file *file = job->mapping.file;

	if (file->image)
		return;
	if (!err)
		sym_file_set_image(file, sym_image_of_file(s, answer));
	file->valid_until_ns = job->asked_ns;
	if (!file->image)
		file->missed_by = job->space->serial;
	if (err == -ETIME || err == -ECHILD)
		file->stalls++;
}

static void finish(struct sp_symbols *s, const struct sym_job *job, int err,
		   struct sym_answer *answer)
{
	struct sym_space *space = job->space;

	if (job->question == SYM_ASK_FILE) {
		finish_file(s, job, err, answer);
		sym_answer_close(answer);
		return;
	}
	if (err == -ETIME)
		space->stuck_until_ns = monotonic_ns() + STUCK_NS;
	/* After an exec or a reuse of the id, the answer is about somebody else. */
	sym_catch_up(s);
	if (space->newer)
		err = -ESRCH;
	if (job->question == SYM_ASK_MAPS) {
		space->listed_drain = s->drain;
		if (!err)
			sym_space_set_listed(s, space, answer);
	} else if (job->question == SYM_ASK_ORIGIN) {
		struct sym_origin origin;
		bool found = !err && sym_answer_take(answer, &origin, sizeof(origin));

		sym_space_set_origin(s, space, &job->mapping, found ? &origin : NULL);
	} else if (!space->jit) {
		space->jit_drain = s->drain;
		space->jit = err ? NULL : sym_image_of_jit(s, answer);
		if (space->jit) {
			space->jit->refs++;
			space->jit->tgid = space->tgid;
		}
	}
	sym_answer_close(answer);
}

static bool run_now(struct sp_symbols *s, struct sym_job *job)
{
	struct sym_request request;
	struct sym_answer answer;
	int err;

	if (!is_needed(s, job))
		return false;
	prepare(s, job, &request);
	err = sym_call(s, &s->fetcher, &request, NULL, &answer);
	finish(s, job, err, &answer);
	return !err;
}

/* Returns whether more may be known now. */
bool sym_fetch_listing(struct sp_symbols *s, struct sym_space *space)
{
	return run_now(s, &(struct sym_job){ .question = SYM_ASK_MAPS, .space = space });
}

struct sym_image *sym_fetch_jit(struct sp_symbols *s, struct sym_space *space)
{
	run_now(s, &(struct sym_job){ .question = SYM_ASK_JIT, .space = space });
	return space->jit;
}

void sym_fetch_origin(struct sp_symbols *s, struct sym_space *space, struct sym_mapping *mapping)
{
	struct sym_job job = { .question = SYM_ASK_ORIGIN, .space = space, .mapping = *mapping };
	const struct sym_mapping *origin;

	if (mapping->file || mapping->end - mapping->start < HUGE_PAGE)
		return;
	run_now(s, &job);
	origin = sym_space_origin(space, mapping);
	if (origin)
		*mapping = *origin;
}

/* A later mapping of an inode may be of other contents. */
static void check_version(struct sp_symbols *s, struct sym_file *file)
{
	struct sym_request request = { .question = SYM_ASK_VERSION };
	struct sym_version version;
	struct sym_answer answer;
	int err;

	file->valid_until_ns = clock_ns(CLOCK_REALTIME);
	err = sym_call(s, &s->fetcher, &request, file->image->fds, &answer);
	if (err == -ETIME)
		file->image->broken = true;
	if (err || !sym_answer_take(&answer, &version, sizeof(version)) ||
	    !memcmp(&version, &file->image->version, sizeof(version)))
		return;
	file->image->rewritten = true;
}

struct sym_image *sym_fetch_image(struct sp_symbols *s, struct sym_space *space,
				  const struct sym_mapping *mapping)
{
	struct sym_job job = { .question = SYM_ASK_FILE, .space = space, .mapping = *mapping };
	struct sym_file *file = mapping->file;

	if (file->image && file->image->kind == SYM_IMAGE_VDSO)
		return file->image;
	if (file->image && !file->image->broken && mapping->realtime_ns > file->valid_until_ns)
		check_version(s, file);
	if (file->image && file->image->rewritten) {
		sym_file_set_image(file, NULL);
		file->missed_by = 0;
		file->was_rewritten = true;
	}
	run_now(s, &job);
	if (file->image && file->was_rewritten &&
	    mapping->realtime_ns < file->image->version.mtime_ns)
		return NULL;
	return file->image;
}

/* Returns how many bytes from @address on were read. */
size_t sym_fetch_memory(struct sp_symbols *s, struct sym_space *space,
			const struct sp_sleeper_id *sleeper, u64 address, void *to, size_t size)
{
	struct sym_request request = {
		.question = SYM_ASK_MEMORY, .tgid = sleeper->tgid, .tid = sleeper->tid,
		.address = address, .size = size, .switches = sleeper->switches,
	};
	struct sym_answer answer;
	int err = -ESRCH;

	if (s->has_proc && !is_stuck(space))
		err = sym_call(s, &s->fetcher, &request, NULL, &answer);
	if (err == -ETIME)
		space->stuck_until_ns = monotonic_ns() + STUCK_NS;
	if (err || answer.size > size)
		return 0;
	memcpy(to, answer.bytes, answer.size);
	return answer.size;
}

static bool enqueue(struct sp_symbols *s, const struct sym_job *template)
{
	struct sym_prefetcher *prefetcher = &s->prefetcher;
	struct sym_job *job;

	if (prefetcher->nr_jobs == MAX_JOBS || !is_needed(s, template))
		return false;
	job = xzalloc(sizeof(*job));
	*job = *template;
	job->space->refs++;
	if (job->mapping.file) {
		job->mapping.file->refs++;
		job->mapping.file->queued = true;
	}
	if (prefetcher->first)
		prefetcher->last->next = job;
	else
		prefetcher->first = job;
	prefetcher->last = job;
	prefetcher->nr_jobs++;
	return true;
}

static struct sym_job *dequeue(struct sym_prefetcher *prefetcher)
{
	struct sym_job *job = prefetcher->first;

	if (job) {
		prefetcher->first = job->next;
		prefetcher->nr_jobs--;
	}
	return job;
}

static void free_job(struct sym_job *job)
{
	if (job->mapping.file) {
		job->mapping.file->refs--;
		job->mapping.file->queued = false;
	}
	sym_space_put(job->space);
	free(job);
}

void sym_prefetch_mapping(struct sp_symbols *s, struct sym_space *space,
			  const struct sym_mapping *mapping)
{
	struct sym_job job = { .question = SYM_ASK_FILE, .space = space, .mapping = *mapping };

	/* Half of the descriptors are kept for files that stacks turn out to need. */
	if (s->max_images && s->images.nr >= s->max_images / 2)
		return;
	if (mapping->file && !mapping->file->queued)
		enqueue(s, &job);
	if (sym_mapping_may_be_jit(mapping) && !(space->flags & SYM_SPACE_JIT_QUEUED)) {
		space->flags |= SYM_SPACE_JIT_QUEUED;
		enqueue(s, &(struct sym_job){ .question = SYM_ASK_JIT, .space = space });
	}
}

static void add_pid(struct sym_prefetcher *prefetcher, size_t *room, pid_t pid)
{
	prefetcher->pids = grow(prefetcher->pids, room, prefetcher->nr_pids + 1, sizeof(pid));
	prefetcher->pids[prefetcher->nr_pids++] = pid;
}

/* The highest ids are taken first: the young are the likeliest to exit soon. */
static void plan_sweep(struct sp_symbols *s)
{
	struct sym_prefetcher *prefetcher = &s->prefetcher;
	struct sym_status status;
	struct dirent *entry;
	size_t room = 0, i;
	DIR *proc;

	prefetcher->wants_sweep = false;
	prefetcher->sweep_drain = s->drain;
	if (s->options.no_read_ahead || !s->has_proc)
		return;
	for (i = 0; i < s->options.nr_pids; i++)
		if (!sym_proc_status(s->options.pids[i], s->options.pids[i], &status))
			add_pid(prefetcher, &room, status.tgid);
	proc = s->options.nr_pids ? NULL : opendir("/proc");
	if (!proc)
		return;
	while ((entry = readdir(proc)))
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			add_pid(prefetcher, &room, (pid_t)strtol(entry->d_name, NULL, 10));
	closedir(proc);
}

static struct sym_job *next_job(struct sp_symbols *s)
{
	struct sym_job listing = { .question = SYM_ASK_MAPS };
	struct sym_prefetcher *prefetcher = &s->prefetcher;

	if (prefetcher->wants_sweep && !prefetcher->nr_pids && prefetcher->sweep_drain != s->drain)
		plan_sweep(s);
	while (!prefetcher->first && prefetcher->nr_pids) {
		listing.space = sym_space_at(s, prefetcher->pids[--prefetcher->nr_pids], SYM_NOW);
		if (listing.space)
			enqueue(s, &listing);
	}
	return dequeue(prefetcher);
}

void sym_prefetch_run(struct sp_symbols *s)
{
	struct epoll_event interest = { .events = EPOLLIN };
	struct sym_prefetcher *prefetcher = &s->prefetcher;
	struct sym_job *job = prefetcher->current;
	struct sym_request request;
	struct sym_answer answer;
	int err;

	prefetcher->ran_ns = monotonic_ns();
	if (job) {
		epoll_ctl(s->poll_fd, EPOLL_CTL_DEL, prefetcher->helper.socket, NULL);
		err = sym_helper_poll(&prefetcher->helper, 0, &answer);
		if (err != -EINPROGRESS) {
			finish(s, job, err, &answer);
			free_job(job);
			prefetcher->current = NULL;
		}
	}
	while (!prefetcher->current && (job = next_job(s))) {
		prepare(s, job, &request);
		if (is_needed(s, job) && !sym_helper_ask(&prefetcher->helper, &request, NULL))
			prefetcher->current = job;
		else
			free_job(job);
	}
	if (prefetcher->current)
		epoll_ctl(s->poll_fd, EPOLL_CTL_ADD, prefetcher->helper.socket, &interest);
}

void sym_prefetch_free(struct sp_symbols *s)
{
	struct sym_job *job;

	sym_helper_stop(&s->prefetcher.helper);
	if (s->prefetcher.current)
		free_job(s->prefetcher.current);
	while ((job = dequeue(&s->prefetcher)))
		free_job(job);
	free(s->prefetcher.pids);
}
