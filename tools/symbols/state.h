/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tool's side of naming stacks:
 *
 *   space -> mapping -> file -> image -> site
 *
 * A space is a process from its fork or exec to the next exec or its exit. A
 * file is what the kernel said was mapped, and an image a file that was found
 * and is held open. Objects are counted, and freed only by the _collect()
 * and _refresh() functions, which never run during a walk.
 */
#ifndef SYM_STATE_H
#define SYM_STATE_H

#include "events.h"
#include "helper.h"
#include "site.h"
#include "symbols.h"
#include "lib/dict.h"

/* Later than any event. */
#define SYM_NOW	(UINT64_MAX - 1)

/* The pieces of a waiting thread's memory that one walk may fetch. */
#define SYM_MAX_STACKS	8

struct sym_known_site {
	struct sym_site site;
	const char *name;
	struct sym_op ops[];
};

enum sym_download {
	SYM_DOWNLOAD_NONE,
	SYM_DOWNLOAD_QUEUED,
	SYM_DOWNLOAD_ARRIVED,	/* the image's sites do not know of it yet */
	SYM_DOWNLOAD_OVER,
};

struct sym_image {
	struct dict_entry *entry;
	u64 serial;
	enum sym_image_kind kind;
	unsigned int refs;
	int fds[SYM_MAX_FDS];	/* the file and its debug file, or a JIT's /tmp */
	struct sym_version version;
	struct sym_build_id build_id;
	struct sym_jit_owner owner;
	pid_t tgid;		/* of a JIT */
	enum sym_download download;
	struct sym_image *next_download;
	bool is_late;		/* some ticket is for it */
	bool is_elf;
	bool loaded;		/* the worker was asked about it */
	bool broken;		/* it crashed or stalled the worker */
	bool rewritten;
	u64 idle_since_ns;	/* nobody maps it, and @fds are closed */
	struct dict sites;	/* by offset * 2, plus 1 for a return address */
};

struct sym_file {
	struct dict_entry *entry;
	struct sym_file_id id;
	unsigned int refs;
	unsigned int stalls;
	u64 missed_by;	/* the last space in which it was not found */
	bool queued;
	bool was_rewritten;
	struct sym_image *image;
	u64 valid_until_ns; /* @image serves what was mapped until this real time */
	char build_id[2 * SYM_MAX_BUILD_ID + 1];
	char path[];
};

struct sym_mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 time_ns;
	u64 realtime_ns;
	struct sym_file *file;	/* NULL for anonymous code */
};

/* Some JIT compilers map a memfd twice, to write and to run it. */
static inline bool sym_mapping_may_be_jit(const struct sym_mapping *mapping)
{
	return !mapping->file || starts_with(mapping->file->path, "/memfd:");
}

struct sym_mappings {
	struct sym_mapping *items;
	size_t nr, room;
};

enum sym_space_flags {
	SYM_SPACE_BORN = 1,	/* @start_ns is a fork or an exec that was seen */
	SYM_SPACE_COMPLETE = 2,	/* /proc has nothing to add */
	SYM_SPACE_EXITING = 4,	/* one of its threads has exited */
	SYM_SPACE_OVER = 8,	/* /proc has another process under this id, or none */
	SYM_SPACE_JIT_QUEUED = 16,
};

struct sym_space {
	struct sym_space *older, *newer;
	struct sym_space *next_over;
	struct sym_space *parent;	/* whose mappings it had at @start_ns */
	u64 serial;
	pid_t tgid;
	pid_t parent_tgid;
	unsigned int refs;
	unsigned int flags;
	unsigned int depth;		/* of @parent links */
	u64 start_ns;
	u64 end_ns;		/* nothing is known from here on */
	u64 renamed_ns;
	struct sym_mappings changes;	/* from perf events, oldest first */
	struct sym_mappings listed;	/* from /proc */
	struct sym_mappings origins;	/* anonymous ones, with their file if they are a copy */
	u64 listed_ns;		/* the latest event that @listed may reflect */
	u64 listed_drain;
	u64 over_drain;
	u64 stuck_until_ns;	/* it stalled a helper, and is left alone */
	struct sym_image *jit;
	u64 jit_drain;		/* when @jit was last looked for */
};

struct sym_job;

/* Opens files and lists old processes in the background, while they are there. */
struct sym_prefetcher {
	struct sym_helper helper;
	struct sym_job *first, *last, *current;
	size_t nr_jobs;
	pid_t *pids;			/* to be listed, from the last */
	size_t nr_pids;
	bool wants_sweep;
	u64 sweep_drain;
	u64 ran_ns;
};

struct sym_downloader {
	struct sym_helper helper;
	struct sym_image *first;
	bool busy;		/* with @first */
};

struct sym_late {
	struct dict frames;	/* by ticket, less 1 */
	size_t nr_images;
	pid_t unmapped;		/* a process whose generated code lacks a perf map */
};

enum sym_counter {
	SYM_NO_PERF,
	SYM_PERF_OVERFLOWS,
	SYM_PERF_MISSING_CPUS,
	SYM_STALLS,
	SYM_CRASHES,
	SYM_NO_HELPER,
	SYM_NO_SANDBOX,
	SYM_NO_MEMORY,
	SYM_NO_DESCRIPTORS,
	SYM_NO_DEBUGINFOD,
	SYM_SPACES_DROPPED,
	SYM_COPIES_MISSED,
	SYM_STACKS,
	SYM_STACKS_CUT,
	SYM_FILES_LOADED,
	SYM_JIT_NAMED_LATE,
	SYM_NR_COUNTERS
};

struct sp_symbols {
	struct sp_symbols_options options;
	struct sp_symbols_counter counters[SYM_NR_COUNTERS];
	int poll_fd;
	int timer_fd;
	bool has_proc;
	bool has_perf;
	bool resting;		/* perf events do not wake the tool just now */
	u64 rest_until_ns;
	u64 drain;		/* counts from 1 */
	u64 serial;

	struct sym_events events;
	u64 lossy_until_ns;

	struct sym_pool pool;
	struct sym_helper fetcher;
	struct sym_prefetcher prefetcher;
	struct sym_downloader downloader;
	struct sym_late late;

	struct dict spaces;	/* by process id: its newest space */
	struct sym_space *first_over, *last_over;
	size_t nr_over;
	size_t nr_exiting;

	struct dict files;
	struct dict images;
	struct sym_image *vdso;
	size_t nr_sites;
	size_t max_images;	/* 0 until the limit on open files was raised */

	struct sp_user_frame *frames;
	char (*labels)[NAME_MAX + 32];	/* the names of unnamed frames */
	unsigned char *stack;		/* fetched memory: room for SYM_MAX_STACKS copies */
};

static inline void sym_count(struct sp_symbols *s, enum sym_counter counter)
{
	s->counters[counter].value++;
}

/* symbols.c */
void sym_catch_up(struct sp_symbols *s);
int sym_call(struct sp_symbols *s, struct sym_helper *helper, const struct sym_request *request,
	     const int *fds, struct sym_answer *answer);

/* spaces.c */
void sym_spaces_handle(void *symbols, const struct sym_event *event);
struct sym_space *sym_space_at(struct sp_symbols *s, pid_t tgid, u64 time_ns);
bool sym_space_find(const struct sym_space *space, u64 time_ns, u64 address,
		    struct sym_mapping *mapping);
bool sym_space_find_below(const struct sym_space *space, u64 address, struct sym_mapping *mapping);
void sym_space_set_listed(struct sp_symbols *s, struct sym_space *space,
			  const struct sym_answer *answer);
/* NULL if nobody has looked yet. @origin is NULL if there is none. */
const struct sym_mapping *sym_space_origin(const struct sym_space *space,
					   const struct sym_mapping *mapping);
void sym_space_set_origin(struct sp_symbols *s, struct sym_space *space,
			  const struct sym_mapping *mapping, const struct sym_origin *origin);
void sym_space_put(struct sym_space *space);
void sym_spaces_collect(struct sp_symbols *s, bool drained);
void sym_spaces_free(struct sp_symbols *s);

/* files.c */
struct sym_file *sym_file_get(struct sp_symbols *s, const struct sym_space *space,
			      const struct sym_mapline *map);
void sym_file_set_image(struct sym_file *file, struct sym_image *image);
struct sym_image *sym_image_of_file(struct sp_symbols *s, struct sym_answer *answer);
struct sym_image *sym_image_of_jit(struct sp_symbols *s, struct sym_answer *answer);
const struct sym_known_site *sym_image_site(struct sp_symbols *s, struct sym_image *image,
					    u64 offset, bool is_return);
/* See code_end in struct sym_request. To be freed; NULL if there is no such symbol. */
char *sym_image_variable(struct sp_symbols *s, struct sym_image *image, u64 offset,
			 u64 code_end);
/* Forgets the sites that a perf map or a download may have changed. */
void sym_files_refresh(struct sp_symbols *s);
void sym_files_collect(struct sp_symbols *s);
void sym_files_free(struct sp_symbols *s);

/* download.c */
/* Asks for the image's debug file if that is wanted. Returns whether it may still come. */
bool sym_download(struct sp_symbols *s, struct sym_image *image);
void sym_download_run(struct sp_symbols *s);
void sym_download_wait(struct sp_symbols *s);

/* late.c */
u32 sym_late_ticket(struct sp_symbols *s, struct sym_image *image, u64 offset, bool is_return);

/* prefetch.c */
void sym_prefetch_mapping(struct sp_symbols *s, struct sym_space *space,
			  const struct sym_mapping *mapping);
void sym_prefetch_run(struct sp_symbols *s);
void sym_prefetch_free(struct sp_symbols *s);
bool sym_fetch_listing(struct sp_symbols *s, struct sym_space *space);
struct sym_image *sym_fetch_image(struct sp_symbols *s, struct sym_space *space,
				  const struct sym_mapping *mapping);
struct sym_image *sym_fetch_jit(struct sp_symbols *s, struct sym_space *space);
/* Gives an anonymous @mapping the file whose code was moved there, if any. */
void sym_fetch_origin(struct sp_symbols *s, struct sym_space *space, struct sym_mapping *mapping);
size_t sym_fetch_memory(struct sp_symbols *s, struct sym_space *space,
			const struct sp_sleeper_id *sleeper, u64 address, void *to, size_t size);

#endif /* SYM_STATE_H */
