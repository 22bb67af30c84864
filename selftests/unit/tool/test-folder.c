// SPDX-License-Identifier: GPL-2.0
/* A history folder, and the process that writes it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "store/folder.h"
#include "store/writer.h"

#define MAX_BYTES	(256 * 1024)
#define HOUR_NS		(NSEC_PER_DAY / 24)

static struct profile chunk;

void case_setup(void)
{
	example_chunk(&chunk);
}

static void go_on(void)
{
	u64 length_ns = chunk.end_ns - chunk.start_ns;

	chunk.start_ns += length_ns;
	chunk.end_ns += length_ns;
	chunk.realtime_ns += length_ns;
}

static void run_recorder(int chunks)
{
	struct folder *folder = folder_open("dir", MAX_BYTES, HOUR_NS);

	for (chunk.trace_id++; chunks; chunks--) {
		struct bytes member;

		go_on();
		member = saved(&chunk);
		expect(folder_append(folder, member.data, member.size));
		free(member.data);
	}
	folder_close(folder);
}

/* Returns the bytes of the history, after making each file @age_s old. */
static u64 age_files(time_t age_s)
{
	const struct timespec times[2] = { { time(NULL) - age_s }, { time(NULL) - age_s } };
	struct dirent **names;
	int nr = folder_list("dir", &names), dir = open("dir", O_RDONLY);
	struct stat status;
	u64 bytes = 0;

	while (nr--) {
		expect(!fstatat(dir, names[nr]->d_name, &status, 0) &&
		       !utimensat(dir, names[nr]->d_name, times, 0));
		bytes += status.st_size;
		free(names[nr]);
	}
	free(names);
	close(dir);
	return bytes;
}

/* Checks that the history ends with the last chunk. */
static size_t count_chunks(void)
{
	struct recording recording;
	size_t nr;

	expect(!recording_open(&recording, "dir", MIB));
	nr = recording.nr;
	expect(recording.entries[nr - 1].label.end_ns == chunk.end_ns, "the newest stays");
	recording_close(&recording);
	return nr;
}

TEST(size_holds_across_restarts)
{
	run_recorder(3);
	run_recorder(4);
	expect(count_chunks() == 7, "a restart loses nothing");
	for (int i = 0; i < 4; i++) {
		run_recorder(100);
		expect(age_files(0) <= MAX_BYTES);
	}
	expect(age_files(0) > MAX_BYTES / 2 && count_chunks() < 400, "only what must go is deleted");
}

TEST(age_holds_across_restarts)
{
	run_recorder(3);
	age_files(3500);
	run_recorder(2);
	expect(count_chunks() == 5);
	age_files(3700);
	run_recorder(1);
	expect(count_chunks() == 1);
}

TEST(only_its_own_files_go)
{
	static const char *const others[] = {
		"dir/notes.rec", "dir/schedprobe-1.rec", "dir/schedprobe-00000001-20260101T000000Z.rec.bak",
		"precious",
	};
	static const char link[] = "dir/schedprobe-00000000-20260101T000000Z.rec";

	expect(!mkdir("dir", 0700) && !symlink("../precious", link));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		expect(!close(creat(others[i], 0600)) && !truncate(others[i], MAX_BYTES));
	run_recorder(400);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		expect(!access(others[i], F_OK), others[i]);
	expect(!access(link, F_OK) && count_chunks() < 400);
}

/* If adding a chunk blocked, this would never end. */
TEST(a_hung_disk_drops_and_counts)
{
	const struct destination to = { .folder = "dir", .max_bytes = 64 * MIB, .keep_ns = HOUR_NS };
	struct writer writer;
	u64 added = 0;

	/* Large chunks fill the queue soon. */
	for (int i = 0; i < 4000; i++) {
		char *name = xasprintf("%llx%llx", random_word(), random_word());

		profile_add_string(&chunk, name);
		free(name);
	}
	writer_start(&writer, &to);
	kill(writer.pid, SIGSTOP);
	for (chunk.partial = true; writer.overflows < 3; added++) {
		go_on();
		expect(writer_add(&writer, &chunk) && writer.size < 3 * MIB);
	}
	kill(writer.pid, SIGCONT);
	go_on();
	chunk.partial = false;
	expect(writer_add(&writer, &chunk) && writer_finish(&writer));
	expect(count_chunks() == added + 1 - 3, "all that was not counted is there");
}
