// SPDX-License-Identifier: GPL-2.0
/* What is asked of perf, and made of its records. A plain file stands in. */
#include "symbols/state.h"
#include "unit.h"
#include "wrap.h"

#include <linux/magic.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

static struct perf_event_attr asked;
static unsigned int nr_opened;
static u64 spare = UINT64_MAX;
static long file_system;

long __wrap_syscall(long number, ...)
{
	void *first, *second;
	va_list args;
	FILE *file;
	int fd;

	va_start(args, number);
	first = va_arg(args, void *);
	second = va_arg(args, void *);
	va_end(args);
	if (number != SYS_perf_event_open)
		return __real_syscall(number, first, second);
	asked = *(struct perf_event_attr *)first;
	nr_opened++;
	file = tmpfile();
	fd = dup(fileno(file));
	fclose(file);
	expect(!ftruncate(fd, 1 << 20));
	return fd;
}

int __wrap_fstatfs(int fd, struct statfs *info)
{
	info->f_type = file_system;
	return fd < 0;
}

static u64 spare_memory(void)
{
	return spare;
}

static struct sp_symbols *create(void)
{
	return sp_symbols_create(&(struct sp_symbols_options){
		.no_read_ahead = true, .spare_memory = spare_memory
	});
}

TEST(no_build_ids)
{
	sp_symbols_destroy(create());
	expect(nr_opened && asked.mmap2 && !asked.build_id);
}

TEST(rings_fit_in_memory)
{
	size_t online = sysconf(_SC_NPROCESSORS_ONLN), least = SIZE_MAX;
	struct sp_symbols_buffers buffers;

	for (spare = 1ULL << 36; spare; spare = spare * 2 / 3) {
		struct sp_symbols *s;

		nr_opened = 0;
		s = create();
		buffers = sp_symbols_buffers(s);
		if (least == SIZE_MAX)
			expect(buffers.bytes == buffers.usual_bytes);
		if (buffers.bytes) {
			expect(nr_opened && (buffers.bytes + getpagesize()) * online <= spare / 16);
			least = buffers.bytes;
		} else {
			expect(!nr_opened && s->counters[SYM_NO_PERF].value);
		}
		sp_symbols_destroy(s);
	}
	expect(!buffers.bytes && least <= 65536);
}

static void put_exit(struct sp_symbols *s, u64 time_ns)
{
	struct perf_event_mmap_page *page = s->events.rings[0].page;
	const struct {
		struct perf_event_header header;
		u32 ids[4];
		u64 time_ns;
	} record = { { PERF_RECORD_EXIT, 0, sizeof(record) }, { 1, 1, 1, 1 }, time_ns };

	memcpy((char *)page + getpagesize() + page->data_head, &record, sizeof(record));
	page->data_head += sizeof(record);
}

/* Or a file that was rewritten while the record waited would pass for the one that was mapped. */
TEST(late_record_is_dated)
{
	struct sp_symbols *s = create();
	u64 before, after, dated;

	put_exit(s, monotonic_ns());
	sym_events_collect(&s->events);
	before = clock_ns(CLOCK_REALTIME);
	put_exit(s, monotonic_ns());
	after = clock_ns(CLOCK_REALTIME);
	sleep(1);
	sym_events_collect(&s->events);
	dated = s->events.pending[1]->realtime_ns;
	expect(dated >= before && dated < after + NSEC_PER_SEC / 2);
	sp_symbols_destroy(s);
}

/* Whether this program is found for a record that has another device, and this inode. */
static bool is_found(long type, u64 inode, pid_t tgid)
{
	struct sym_request request = {
		.question = SYM_ASK_FILE, .tgid = tgid, .mapped_ns = UINT64_MAX,
		.id = { .device = UINT64_MAX, .inode = inode },
	};
	struct sp_symbols *s = create();
	struct sym_answer answer;
	int err;

	file_system = type;
	expect(realpath("/proc/self/exe", request.path));
	err = sym_call(s, &s->fetcher, &request, NULL, &answer);
	sym_answer_close(&answer);
	sp_symbols_destroy(s);
	return !err;
}

TEST(beneath_an_overlay)
{
	struct stat self;

	expect(!stat("/proc/self/exe", &self));
	expect(is_found(OVERLAYFS_SUPER_MAGIC, self.st_ino, 0));
	expect(!is_found(EXT4_SUPER_MAGIC, self.st_ino, getpid()));
	/* A file that was copied up is known only by the process's own link to it. */
	expect(is_found(OVERLAYFS_SUPER_MAGIC, self.st_ino + 1, getpid()));
	expect(!is_found(OVERLAYFS_SUPER_MAGIC, self.st_ino + 1, 0));
}
