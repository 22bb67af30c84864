/* SPDX-License-Identifier: GPL-2.0 */
/* What processes map, and when they fork, exec and exit, from perf events on each CPU. */
#ifndef SYM_EVENTS_H
#define SYM_EVENTS_H

#include "mapline.h"

#include <linux/perf_event.h>

enum sym_event_type {
	SYM_EVENT_MAP,
	SYM_EVENT_FORK,
	SYM_EVENT_EXEC,
	SYM_EVENT_RENAME,	/* or exec, on a kernel that does not tell them apart */
	SYM_EVENT_EXIT,		/* of any thread */
	SYM_EVENT_LOSS,		/* records are missing from here to @until_ns */
	SYM_EVENT_NEW_CPU,	/* whose first records were missed */
};

struct sym_event {
	enum sym_event_type type;
	pid_t tgid;
	pid_t parent;
	u64 time_ns;
	u64 until_ns;
	u64 realtime_ns;	/* it happened no later than this */
	u64 order;
	struct sym_mapline map;
	char path[];
};

struct sym_ring {
	int fd;
	struct perf_event_mmap_page *page;
	u64 latest_ns;
	bool overflowed;
};

struct sym_events {
	int poll_fd;		/* readable when there is something to collect */
	int hotplug_fd;
	struct perf_event_attr attr;
	bool tells_exec;
	struct sym_ring *rings;
	size_t nr_rings;
	size_t ring_bytes;	/* 0 if no memory could be spared */
	size_t usual_ring_bytes;
	u64 (*spare_memory)(void);

	struct sym_event **pending;
	size_t nr_pending, max_pending, room;
	u64 order;
	u64 latest_ns;
	u64 clock_ns;	/* perf's clock was at least this at @clock_read_ns */
	u64 clock_read_ns;
	u64 overflows;
	u64 missing_cpus;
};

void sym_events_init(struct sym_events *events, u64 (*spare_memory)(void));

/* Returns 0, or a negative errno if no CPU can be followed. */
int sym_events_open(struct sym_events *events);
void sym_events_close(struct sym_events *events);

/* Follows the CPUs that have come online. */
void sym_events_hotplug(struct sym_events *events);

/* Empties the rings into memory. */
void sym_events_collect(struct sym_events *events);

/* Hands over, in order, at least everything that happened before the call. */
void sym_events_deliver(struct sym_events *events,
			void (*handle)(void *arg, const struct sym_event *event), void *arg);

#endif /* SYM_EVENTS_H */
