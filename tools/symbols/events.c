// SPDX-License-Identifier: GPL-2.0
#include "events.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/netlink.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define MAX_RECORD	(PATH_MAX + 256)
#define MAX_DRIFT	1024	/* one part in so many; NTP slews by half of that */
#define MAX_PENDING	(1 << 17)
#define ALL_RINGS_BYTES	(8 << 20)
#define MAX_RING_BYTES	(512 << 10)
#define LOW_RING_BYTES	(64 << 10)	/* unless memory is short */
#define MIN_RING_BYTES	(16 << 10)
#define MEMORY_SHARE	16		/* the rings take one part in so many, and so does the queue */
#define EVENT_BYTES	256		/* with a usual path */

/* These are newer than the oldest headers that the tool is built with. */
#define SW_DUMMY	9
#define RECORD_MMAP2	10
#define MISC_COMM_EXEC	(1 << 13)
#define ATTR_MMAP2	(1ULL << 23)
#define ATTR_COMM_EXEC	(1ULL << 24)

struct task_record {
	struct perf_event_header header;
	u32 tgid, parent_tgid, tid, parent_tid;
};

struct comm_record {
	struct perf_event_header header;
	u32 tgid, tid;
};

struct mmap_record {
	struct perf_event_header header;
	u32 tgid, tid;
	u64 start, size, offset;
};

struct mmap2_record {
	struct mmap_record mmap;
	u32 major, minor;
	u64 inode, generation;
	u32 protection, flags;
};

/* Each ends with its time. */
union record {
	struct perf_event_header header;
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;
	struct mmap2_record mmap2;
	char bytes[MAX_RECORD];
};

/* The word of bit fields follows @read_format. */
static void attr_set_flags(struct perf_event_attr *attr, u64 set)
{
	char *word = (char *)attr + offsetof(struct perf_event_attr, read_format) + 8;
	u64 flags;

	memcpy(&flags, word, sizeof(flags));
	flags |= set;
	memcpy(word, &flags, sizeof(flags));
}

static struct sym_event *add_event(struct sym_events *events, enum sym_event_type type,
				   u64 time_ns, const char *path)
{
	size_t size = strlen(path) + 1;
	struct sym_event **pending, *event;

	pending = try_grow(events->pending, &events->room, events->nr_pending + 1,
			   sizeof(struct sym_event *));
	if (!pending)
		return NULL;
	events->pending = pending;
	event = calloc(1, sizeof(*event) + size);
	if (!event)
		return NULL;
	event->type = type;
	event->time_ns = time_ns;
	event->order = events->order++;
	event->map.path = memcpy(event->path, path, size);
	pending[events->nr_pending++] = event;
	return event;
}

static void decode_mmap(struct sym_events *events, union record *record, u64 time_ns)
{
	bool second = record->header.type == RECORD_MMAP2;
	size_t fixed = second ? sizeof(record->mmap2) : sizeof(record->mmap);
	const struct mmap2_record *mmap2 = &record->mmap2;
	struct sym_event *event;
	struct sym_file_id *id;

	if (record->header.size <= fixed + sizeof(time_ns))
		return;
	record->bytes[record->header.size - sizeof(time_ns)] = '\0';
	event = add_event(events, SYM_EVENT_MAP, time_ns, record->bytes + fixed);
	if (!event)
		return;
	sym_path_strip_deleted(event->path);
	event->tgid = (pid_t)record->mmap.tgid;
	event->map.start = record->mmap.start;
	event->map.end = record->mmap.start + record->mmap.size;
	event->map.offset = record->mmap.offset;
	id = &event->map.id;
	if (!second)
		return;
	id->device = (u64)mmap2->major << 32 | mmap2->minor;
	id->inode = mmap2->inode;
	id->generation = mmap2->generation;
}

static void decode(struct sym_events *events, union record *record, u64 time_ns)
{
	struct sym_event *event = NULL;

	switch (record->header.type) {
	case PERF_RECORD_MMAP:
	case RECORD_MMAP2:
		decode_mmap(events, record, time_ns);
		return;
	case PERF_RECORD_COMM:
		if (record->header.misc & MISC_COMM_EXEC)
			event = add_event(events, SYM_EVENT_EXEC, time_ns, "");
		else if (!events->tells_exec && record->comm.tgid == record->comm.tid)
			event = add_event(events, SYM_EVENT_RENAME, time_ns, "");
		break;
	case PERF_RECORD_FORK:
		if (record->task.tgid == record->task.tid)
			event = add_event(events, SYM_EVENT_FORK, time_ns, "");
		if (event)
			event->parent = (pid_t)record->task.parent_tgid;
		break;
	case PERF_RECORD_EXIT:
		event = add_event(events, SYM_EVENT_EXIT, time_ns, "");
		break;
	default:
		break;
	}
	if (event)
		event->tgid = (pid_t)record->task.tgid;
}

static void copy_out(const struct sym_events *events, const struct sym_ring *ring,
		     u64 position, void *to, size_t size)
{
	const char *data = (const char *)ring->page + getpagesize();
	size_t offset = position & (events->ring_bytes - 1);
	size_t first = events->ring_bytes - offset < size ? events->ring_bytes - offset : size;

	memcpy(to, data + offset, first);
	memcpy((char *)to + first, data, size - first);
}

/*
 * The kernel reports a loss only with the next record that fits, which may be
 * long after the stacks that it affects. A ring that was full says so at once.
 */
static void collect_ring(struct sym_events *events, struct sym_ring *ring)
{
	u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	u64 first = ring->page->data_tail, tail;
	union record record;
	size_t size;

	if (head == first)
		return;
	for (tail = first; tail < head; tail += size) {
		copy_out(events, ring, tail, &record, sizeof(record.header));
		size = record.header.size;
		if (size < sizeof(record.task) || size > sizeof(record) || size > head - tail) {
			ring->overflowed = true;
			break;
		}
		copy_out(events, ring, tail, &record, size);
		memcpy(&ring->latest_ns, record.bytes + size - 8, sizeof(ring->latest_ns));
		decode(events, &record, ring->latest_ns);
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - first + MAX_RECORD >
	    events->ring_bytes)
		ring->overflowed = true;
	if (ring->latest_ns > events->latest_ns)
		events->latest_ns = ring->latest_ns;
}

/*
 * Whether a file has changed since it was mapped depends on when that was, and
 * perf's clock cannot be read. No record is from the future, so each is a lower
 * bound of it. The best bound is carried forward, less what the clocks can drift.
 */
static void date_events(struct sym_events *events, size_t first)
{
	u64 now = monotonic_ns(), realtime = clock_ns(CLOCK_REALTIME);
	u64 elapsed = events->clock_ns ? now - events->clock_read_ns : 0;
	size_t i;

	events->clock_ns += elapsed - elapsed / MAX_DRIFT;
	if (events->clock_ns < events->latest_ns)
		events->clock_ns = events->latest_ns;
	events->clock_read_ns = now;
	for (i = first; i < events->nr_pending; i++)
		events->pending[i]->realtime_ns = realtime -
						  (events->clock_ns - events->pending[i]->time_ns);
}

static void collect_all(struct sym_events *events)
{
	size_t first = events->nr_pending, i;
	struct sym_event *event;

	for (i = 0; i < events->nr_rings; i++)
		if (events->rings[i].page)
			collect_ring(events, &events->rings[i]);
	for (i = 0; i < events->nr_rings; i++) {
		if (!events->rings[i].overflowed)
			continue;
		event = add_event(events, SYM_EVENT_LOSS, events->rings[i].latest_ns, "");
		if (!event)
			continue;
		event->until_ns = events->latest_ns;
		events->rings[i].overflowed = false;
		events->overflows++;
	}
	date_events(events, first);
}

void sym_events_collect(struct sym_events *events)
{
	if (events->nr_pending < events->max_pending)
		collect_all(events);
}

static int compare_events(const void *left, const void *right)
{
	const struct sym_event *a = *(struct sym_event *const *)left;
	const struct sym_event *b = *(struct sym_event *const *)right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

/*
 * A fork can reach one ring after it was read, and the child's exec another
 * before it is. A second pass finds the cause of all that the first one saw;
 * what is newer than that waits.
 */
void sym_events_deliver(struct sym_events *events,
			void (*handle)(void *arg, const struct sym_event *event), void *arg)
{
	struct sym_event **pending;
	u64 settled_ns;
	size_t i;

	collect_all(events);
	if (!events->nr_pending)
		return;
	settled_ns = events->latest_ns;
	collect_all(events);
	pending = events->pending;
	qsort(pending, events->nr_pending, sizeof(struct sym_event *), compare_events);
	for (i = 0; i < events->nr_pending && pending[i]->time_ns <= settled_ns; i++) {
		handle(arg, pending[i]);
		free(pending[i]);
	}
	events->nr_pending -= i;
	memmove(pending, pending + i, events->nr_pending * sizeof(struct sym_event *));
}

static void close_ring(struct sym_events *events, struct sym_ring *ring)
{
	if (!ring->page)
		return;
	epoll_ctl(events->poll_fd, EPOLL_CTL_DEL, ring->fd, NULL);
	munmap(ring->page, getpagesize() + events->ring_bytes);
	close(ring->fd);
	ring->page = NULL;
}

static int open_ring(struct sym_events *events, size_t cpu)
{
	struct epoll_event interest = { .events = EPOLLIN };
	struct sym_ring *ring = &events->rings[cpu];
	void *page;
	int fd;

	fd = (int)syscall(SYS_perf_event_open, &events->attr, -1, (int)cpu, -1, 0UL);
	if (fd < 0)
		return -errno;
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	page = mmap(NULL, getpagesize() + events->ring_bytes, PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		close(fd);
		return -ENOMEM;
	}
	ring->fd = fd;
	ring->page = page;
	epoll_ctl(events->poll_fd, EPOLL_CTL_ADD, fd, &interest);
	return 0;
}

/*
 * Finds the most that the kernel offers, but for build ids. When one event asks
 * for those, some kernels mark the records of every other as having one too.
 */
static int open_first_ring(struct sym_events *events, size_t cpu)
{
	static const u64 offers[][2] = {
		{ SW_DUMMY, ATTR_MMAP2 | ATTR_COMM_EXEC },
		{ SW_DUMMY, ATTR_MMAP2 },
		{ PERF_COUNT_SW_CPU_CLOCK, 0 },
	};
	int err = -EINVAL;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(offers) && (err == -EINVAL || err == -ENOENT); i++) {
		/* A short process's files must be opened while they can be: wake at once. */
		events->attr = (struct perf_event_attr){
			.type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER0,
			.config = offers[i][0], .sample_type = PERF_SAMPLE_TIME,
			.mmap = 1, .comm = 1, .task = 1, .sample_id_all = 1,
			.watermark = 1, .wakeup_watermark = 1,
		};
		attr_set_flags(&events->attr, offers[i][1]);
		events->tells_exec = offers[i][1] & ATTR_COMM_EXEC;
		err = open_ring(events, cpu);
	}
	return err;
}

/* The event of a CPU stays off once that has been offline. The kernel announces its return. */
static void listen_for_cpus(struct sym_events *events)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	struct epoll_event interest = { .events = EPOLLIN };

	events->hotplug_fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
				    NETLINK_KOBJECT_UEVENT);
	if (events->hotplug_fd < 0 ||
	    bind(events->hotplug_fd, (struct sockaddr *)&kernel, sizeof(kernel)) ||
	    epoll_ctl(events->poll_fd, EPOLL_CTL_ADD, events->hotplug_fd, &interest))
		close_fd(&events->hotplug_fd);
}

static void reopen_ring(struct sym_events *events, size_t cpu)
{
	int err = -ENOMEM;

	collect_all(events);
	close_ring(events, &events->rings[cpu]);
	if (events->spare_memory() / MEMORY_SHARE >= events->ring_bytes)
		err = open_ring(events, cpu);
	if (err && err != -ENODEV && err != -EINVAL)
		events->missing_cpus++;
	add_event(events, SYM_EVENT_NEW_CPU, events->latest_ns, "");
}

void sym_events_hotplug(struct sym_events *events)
{
	static const char online[] = "online@/devices/system/cpu/cpu";
	char message[128];
	ssize_t size;
	size_t cpu;

	while (events->hotplug_fd >= 0) {
		size = recv(events->hotplug_fd, message, sizeof(message) - 1, 0);
		if (size < 0 && errno == ENOBUFS) {
			for (cpu = 0; cpu < events->nr_rings; cpu++)
				reopen_ring(events, cpu);
			continue;
		}
		if (size < 0)
			return;
		message[size] = '\0';
		if (!starts_with(message, online))
			continue;
		cpu = strtoul(message + strlen(online), NULL, 10);
		if (cpu < events->nr_rings)
			reopen_ring(events, cpu);
	}
}

static size_t count_possible_cpus(void)
{
	FILE *file = fopen("/sys/devices/system/cpu/possible", "re");
	char list[256] = "", *last;
	size_t nr = 0;

	if (file && fgets(list, sizeof(list), file)) {
		for (last = list + strcspn(list, "\n"); last > list && last[-1] >= '0'; last--)
			;
		nr = strtoul(last, NULL, 10) + 1;
	}
	if (file)
		fclose(file);
	return nr ? nr : (size_t)sysconf(_SC_NPROCESSORS_CONF);
}

/* Setting a name, even the same, makes a record, and so tells the time on perf's clock. */
static void read_clock(struct sym_events *events)
{
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, name);
	collect_all(events);
}

void sym_events_init(struct sym_events *events, u64 (*spare_memory)(void))
{
	*events = (struct sym_events){
		.poll_fd = -1, .hotplug_fd = -1, .spare_memory = spare_memory,
		.ring_bytes = MAX_RING_BYTES, .usual_ring_bytes = MAX_RING_BYTES,
	};
}

/* The kernel would call the OOM killer for a ring's pages, so it is never asked for too many. */
static void size_rings(struct sym_events *events)
{
	size_t online = sysconf(_SC_NPROCESSORS_ONLN), page = getpagesize(), bytes = MAX_RING_BYTES;
	u64 budget = events->spare_memory() / MEMORY_SHARE;

	while (bytes > LOW_RING_BYTES && bytes * online > ALL_RINGS_BYTES)
		bytes /= 2;
	events->usual_ring_bytes = bytes;
	while (bytes && (page + bytes) * online > budget)
		bytes /= 2;
	events->ring_bytes = bytes < MIN_RING_BYTES || bytes < page ? 0 : bytes;
	events->max_pending = min_u64(budget / EVENT_BYTES, MAX_PENDING);
}

int sym_events_open(struct sym_events *events)
{
	size_t possible = count_possible_cpus(), cpu;
	bool any = false;
	int err = -ENODEV;

	size_rings(events);
	if (!events->ring_bytes)
		return -ENOMEM;
	events->rings = calloc(possible, sizeof(*events->rings));
	events->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (!events->rings || events->poll_fd < 0) {
		sym_events_close(events);
		return -ENOMEM;
	}
	events->nr_rings = possible;
	listen_for_cpus(events);
	for (cpu = 0; cpu < possible; cpu++) {
		err = any ? open_ring(events, cpu) : open_first_ring(events, cpu);
		if (!err)
			any = true;
		else if (err != -ENODEV && err != -EINVAL)
			events->missing_cpus++;
	}
	if (any) {
		read_clock(events);
		return 0;
	}
	sym_events_close(events);
	return err;
}

void sym_events_close(struct sym_events *events)
{
	size_t i;

	for (i = 0; events->rings && i < events->nr_rings; i++)
		close_ring(events, &events->rings[i]);
	for (i = 0; i < events->nr_pending; i++)
		free(events->pending[i]);
	free(events->pending);
	free(events->rings);
	close_fd(&events->hotplug_fd);
	close_fd(&events->poll_fd);
	sym_events_init(events, events->spare_memory);
}
