// SPDX-License-Identifier: GPL-2.0
/* Cases that are driven by made-up records. */
#include "symbols/state.h"
#include "symbols/jitmap.h"
#include "symbols/proc.h"
#include "module/uapi.h"
#include "unit.h"

#include <elf.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

/* Above any real process id. */
#define PID	5000000
#define BASE	0x10000000
#define PROGRAM	WORKLOADS "/ustack-mini"

static struct sp_symbols *s;

void case_setup(void)
{
	s = sp_symbols_create(&(struct sp_symbols_options){
		.no_perf = true, .no_read_ahead = true,
	});
}

void case_teardown(void)
{
	sp_symbols_destroy(s);
}

static void send(enum sym_event_type type, pid_t tgid, u64 time_ns, pid_t parent)
{
	sym_spaces_handle(s, &(struct sym_event){
		.type = type, .tgid = tgid, .parent = parent, .time_ns = time_ns,
		.until_ns = time_ns + 10,
	});
}

static void map(pid_t tgid, u64 time_ns, u64 start, const char *path)
{
	sym_spaces_handle(s, &(struct sym_event){
		.type = SYM_EVENT_MAP, .tgid = tgid, .time_ns = time_ns, .realtime_ns = UINT64_MAX,
		.map = { .start = start, .end = start + 0x100000, .path = path },
	});
}

static bool holds(pid_t tgid, u64 time_ns, u64 address, const char *path)
{
	struct sym_space *space = sym_space_at(s, tgid, time_ns);
	struct sym_mapping mapping;

	if (!space || !sym_space_find(space, time_ns, address, &mapping))
		return !path;
	return path && !strcmp(mapping.file->path, path);
}

static void list(pid_t tgid, const char *text)
{
	sym_space_set_listed(s, sym_space_at(s, tgid, SYM_NOW),
			     &(struct sym_answer){ .bytes = text, .size = strlen(text) });
}

TEST(history)
{
	send(SYM_EVENT_EXEC, PID, 10, 0);
	map(PID, 11, BASE, "/first");
	send(SYM_EVENT_FORK, PID + 1, 20, PID);
	map(PID, 30, BASE, "/second");
	send(SYM_EVENT_EXEC, PID + 1, 40, 0);
	map(PID + 1, 41, 2 * BASE, "/program");
	send(SYM_EVENT_FORK, PID + 1, 50, PID);

	expect(holds(PID, 29, BASE, "/first") && holds(PID, 30, BASE, "/second"));
	expect(holds(PID + 1, 19, BASE, NULL) && holds(PID + 1, 35, BASE, "/first"));
	expect(holds(PID + 1, 45, BASE, NULL) && holds(PID + 1, 45, 2 * BASE, "/program"));
	expect(holds(PID + 1, 55, BASE, "/second") && holds(PID + 1, 55, 2 * BASE, NULL));
}

/* /proc is read late, and says nothing of what an address held before a change. */
TEST(late_listing)
{
	map(PID, 20, BASE, "/new");
	s->events.latest_ns = 25;
	list(PID, "10000000-10100000 r-xp 0 08:01 7 /new\n20000000-20100000 r-xp 0 08:01 8 /old\n");
	map(PID, 30, 2 * BASE, "/newer");
	expect(holds(PID, 10, BASE, NULL) && holds(PID, 20, BASE, "/new"));
	expect(holds(PID, 10, 2 * BASE, "/old") && holds(PID, 30, 2 * BASE, "/newer"));
}

TEST(unmarked_exec)
{
	map(PID, 10, BASE, "/shell");
	send(SYM_EVENT_RENAME, PID, 20, 0);
	expect(holds(PID, 25, BASE, "/shell"));
	send(SYM_EVENT_RENAME, PID, 30, 0);
	map(PID, 31, 2 * BASE, "/program");
	map(PID, 32, 3 * BASE, "[vdso]");
	expect(holds(PID, 25, BASE, "/shell") && holds(PID, 35, BASE, NULL));
	expect(holds(PID, 35, 2 * BASE, "/program"));
}

TEST(loss)
{
	map(PID, 10, BASE, "/before");
	send(SYM_EVENT_LOSS, 0, 20, 0);
	expect(holds(PID, 15, BASE, "/before") && holds(PID, 25, BASE, NULL));
	list(PID, "10000000-10100000 r-xp 0 08:01 7 /after\n");
	expect(holds(PID, 15, BASE, "/before") && holds(PID, 25, BASE, "/after"));
}

TEST(bounded)
{
	for (u64 i = 0; i < 20000; i++) {
		pid_t pid = PID + 1 + i % 300;

		send(SYM_EVENT_FORK, pid, 10 * i + 1, PID);
		send(SYM_EVENT_EXEC, pid, 10 * i + 2, 0);
		map(pid, 10 * i + 3, BASE, i % 7 ? "/usual" : "/seventh");
		map(PID, 10 * i + 3, BASE, "/plugin");
		send(SYM_EVENT_EXIT, pid, 10 * i + 5, 0);
		if (i % 500 == 0) {
			sym_prefetch_free(s);
			s->prefetcher = (struct sym_prefetcher){ .helper = s->fetcher };
			sp_symbols_drained(s);
			expect(holds(pid, 10 * i + 4, BASE, i % 7 ? "/usual" : "/seventh"));
		}
		expect(s->nr_over < 4000 && s->files.nr < 4000);
	}
	sym_prefetch_free(s);
	s->prefetcher = (struct sym_prefetcher){ .helper = s->fetcher };
	for (int i = 0; i < 5; i++)
		sp_symbols_drained(s);
	expect(!s->spaces.nr && !s->nr_over && !s->files.nr);
}

static void put_exit(struct sym_ring *ring, u32 tgid, u64 time_ns)
{
	u32 record[] = { PERF_RECORD_EXIT, 40 << 16, tgid, 0, tgid, 0, 0, 0, time_ns, 0 };
	char *data = (char *)ring->page + getpagesize();

	for (size_t i = 0; i < sizeof(record); i++)
		data[ring->page->data_head++ % s->events.ring_bytes] = ((char *)record)[i];
}

static void expect_next(void *arg, const struct sym_event *event)
{
	u64 *next = arg;

	if (event->type != SYM_EVENT_LOSS)
		expect(event->time_ns == *next && event->tgid == (pid_t)(*next)++);
}

/* Records wrap around, come out in order across CPUs, and a full ring is a loss. */
TEST(rings)
{
	struct sym_events *events = &s->events;
	u64 time = 1, next = 1;

	events->ring_bytes = 16384;
	events->nr_rings = 2;
	events->rings = calloc(2, sizeof(*events->rings));
	for (int i = 0; i < 2; i++) {
		events->rings[i].fd = -1;
		events->rings[i].page = mmap(NULL, getpagesize() + 16384, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	for (int round = 0; round < 50; round++) {
		for (int i = 0; i < 200; i++, time++)
			put_exit(&events->rings[rand() % 2], time, time);
		sym_events_deliver(events, expect_next, &next);
		expect(next == time && !events->overflows);
	}
	for (int i = 0; i < 409; i++, time++)
		put_exit(events->rings, time, time);
	sym_events_deliver(events, expect_next, &next);
	expect(next == time && events->overflows == 1);
}

TEST(maps_line)
{
	char line[] = "5000-6000 r-xp 00001000 103:0a 42     /a b\\012c (deleted)";
	struct sym_mapline m;

	expect(sym_mapline_parse(line, &m) && m.start == 0x5000 && m.end == 0x6000);
	expect(m.offset == 0x1000 && m.id.device == (0x103ULL << 32 | 10) && m.id.inode == 42);
	expect(!strcmp(m.path, "/a b\nc"));
}

/* Against a plain array, while the file grows past the point where entries are sorted. */
TEST(jit_map)
{
	static int model[1 << 16];
	struct sym_jitmap jitmap = { 0 };
	FILE *file = tmpfile();
	u64 start;

	for (int entry = 1; entry <= 20000; entry++) {
		int at = rand() % 65000, size = 1 + rand() % 8;

		fprintf(file, "%x %x %d\n", at, size, entry);
		while (size--)
			model[at + size] = entry;
		if (entry % 1500)
			continue;
		fprintf(file, "0 ffff %0100000d\n", 0);
		fflush(file);
		sym_jitmap_read(&jitmap, fileno(file));
		for (int i = 0; i < 1000; i++) {
			const char *name;

			at = rand() % 65000;
			name = sym_jitmap_find(&jitmap, at, &start);
			expect((name ? atoi(name) : 0) == model[at]);
		}
	}
	sym_jitmap_free(&jitmap);
	fclose(file);
}

static bool leads_to(int root, const char *path, const char *expected)
{
	int fd = sym_open_in_root(root, path);
	struct stat got, wanted;

	if (fd < 0)
		return !expected;
	return expected && !fstat(fd, &got) && !stat(expected, &wanted) &&
	       got.st_ino == wanted.st_ino;
}

TEST(links_stay_inside)
{
	char *outside = realpath(".", NULL);
	int root;

	expect(!system("mkdir -p root/lib && touch file secret root/file"));
	expect(!symlink("/file", "root/lib/absolute") &&
	       !symlink("../../../file", "root/lib/up"));
	expect(!symlink("loop", "root/lib/loop") && !symlink("/lib", "root/lib/dir"));
	expect(!symlink(outside, "root/out"));
	root = open("root", O_PATH);
	expect(leads_to(root, "/lib/absolute", "root/file") &&
	       leads_to(root, "/lib/up", "root/file"));
	expect(leads_to(root, "/../lib/dir/dir/../file", "root/file"));
	expect(leads_to(root, "/lib/loop", NULL) && leads_to(root, "/out/secret", NULL));
	expect(leads_to(root, "/../secret", NULL));
	free(outside);
}

/* Unwinds noise from all over a file's code, and returns how many stacks had a name. */
static int probe(pid_t pid, const char *path, u64 entry)
{
	struct sp_user_copy *copy = calloc(1, sizeof(*copy) + 1024);
	struct sp_user_frames frames;
	int named = 0;

	map(pid, 1, BASE, path);
	*copy = (struct sp_user_copy){
		.tgid = pid, .time_ns = 2, .sp = 4096, .valid_regs = ~0U, .bytes = 1024,
		.regs[SYM_FP] = 4096 + 64,
	};
	for (int i = 0; i < 128; i++)
		copy->frames[i] = BASE + entry + rand() % 2048;
	for (int i = 0; i < 30; i++) {
		copy->ip = copy->frames[i];
		frames = sp_symbols_copy(s, copy);
		expect(frames.nr && *frames.frames[0].name);
		named += frames.frames[0].kind == SP_USER_FRAME_NAMED;
	}
	free(copy);
	return named;
}

static void damage(unsigned char *bytes, size_t size)
{
	const Elf64_Ehdr *header = (const void *)bytes;
	const Elf64_Shdr *sections = (const void *)(bytes + header->e_shoff);
	Elf64_Shdr part = sections[rand() % header->e_shnum];

	if (rand() % 4 == 0)
		part = (Elf64_Shdr){ .sh_offset = header->e_shoff, .sh_size = size - header->e_shoff };
	else if (!part.sh_size || part.sh_type == SHT_NOBITS)
		part = (Elf64_Shdr){ .sh_size = 1024 };
	for (int changes = 1 + rand() % 40; changes; changes--)
		bytes[part.sh_offset + rand() % part.sh_size] = rand() % 2 ? rand() : 0xff;
}

/* Whatever a damaged copy does to the worker, the sound file keeps its names. */
TEST(damaged_files)
{
	static unsigned char sound[1 << 20] __attribute__((aligned(8))), bytes[sizeof(sound)];
	size_t size = read(open(PROGRAM, O_RDONLY), sound, sizeof(sound));
	u64 entry = ((const Elf64_Ehdr *)sound)->e_entry;
	char *here = realpath(".", NULL), path[PATH_MAX];
	int fd;

	for (int round = 0; round < 150; round++) {
		damage(memcpy(bytes, sound, size), size);
		snprintf(path, sizeof(path), "%s/%d", here, round);
		fd = creat(path, 0644);
		expect(write(fd, bytes, round % 8 ? size : rand() % size) >= 0);
		close(fd);
		probe(PID + 2 * round, path, entry);
		expect(probe(PID + 2 * round + 1, PROGRAM, entry));
		sp_symbols_drained(s);
	}
	free(here);
}

TEST(loaded_once)
{
	Elf64_Ehdr header;

	expect(read(open(PROGRAM, O_RDONLY), &header, sizeof(header)) > 0);
	for (int i = 0; i < 100; i++) {
		expect(probe(PID + i, PROGRAM, header.e_entry));
		sp_symbols_drained(s);
	}
	expect(s->counters[SYM_FILES_LOADED].value == 1);
}

/* By the tool, or by any of its helpers and their workers. */
static bool is_held(const char *path)
{
	char command[PATH_MAX + 256];

	snprintf(command, sizeof(command),
		 "for p in %d %d $(cat /proc/%d/task/*/children); do ls -l /proc/$p/fd; cat /proc/$p/maps; done 2>&1 | grep -qF '%s'",
		 getpid(), s->fetcher.pid, s->fetcher.pid, path);
	return !system(command);
}

TEST(closed_when_unmapped)
{
	int fd = open(PROGRAM, O_RDONLY);
	Elf64_Ehdr header;

	expect(read(fd, &header, sizeof(header)) > 0);
	close(fd);
	for (int run = 0; run < 2; run++) {
		expect(probe(PID + run, PROGRAM, header.e_entry) && is_held(PROGRAM));
		sym_prefetch_free(s);
		s->prefetcher = (struct sym_prefetcher){ .helper = { &s->pool, sym_fetch } };
		for (int i = 0; i < 5; i++)
			sp_symbols_drained(s);
		expect(!is_held(PROGRAM) && s->nr_sites);
	}
}

static int misbehave(struct sym_exchange *exchange)
{
	if (exchange->request->address == 1)
		pause();
	if (exchange->request->address == 2)
		_exit(1);
	while (exchange->request->address == 3)
		sched_yield();
	return 0;
}

TEST(helper_faults)
{
	static const int results[] = { 0, -ETIME, -ECHILD, -ETIME };
	struct sym_answer answer;

	s->fetcher.answer = misbehave;
	for (int i = 0; i < 8; i++) {
		int fault = i % 2 ? 0 : i / 2;

		s->pool.deadline_ns = results[fault] == -ETIME ? 50 * NSEC_PER_MSEC : 10 * NSEC_PER_SEC;
		expect(sym_call(s, &s->fetcher, &(struct sym_request){ .address = fault }, NULL,
				&answer) == results[fault]);
	}
	expect(s->pool.faults[SYM_FAULT_STALL] == 2 && s->pool.faults[SYM_FAULT_CRASH] == 1);
}
