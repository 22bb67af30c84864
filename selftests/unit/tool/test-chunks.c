// SPDX-License-Identifier: GPL-2.0
/* A made-up trace, cut into chunks: their sum, slices by time, and damage. */
#include "fuzz.h"

#define S		NSEC_PER_SEC
#define THREADS		8
#define CHUNKS		30
#define CHUNK_NS	(2 * S)
#define START_NS	(1000 * S)
#define END_NS		(START_NS + CHUNKS * CHUNK_NS)
/* 2026-10-25 00:59:30 UTC: half a minute later, 03:00 in Berlin becomes 02:00. */
#define REAL_START_NS	(1792889970 * S)

/* Each thread waits all the time, at one of three places, for up to three chunks. */
struct timed_wait {
	u32 tid, place;
	u64 start_ns, end_ns;
};

static struct timed_wait waits[4096];
static size_t nr_waits;
static size_t offsets[CHUNKS + 1];
static struct bytes file;

static void make_waits(void)
{
	nr_waits = 0;
	for (u32 tid = 1; tid <= THREADS; tid++) {
		for (u64 ns = START_NS; ns < END_NS; ns = waits[nr_waits++].end_ns)
			waits[nr_waits] = (struct timed_wait){ tid, random_below(3), ns,
							 ns + S / 100 + random_below(3 * CHUNK_NS) };
	}
}

/* As the module gives them: whole when they have ended, and else from their start. */
static struct snapshot snapshot_of(u64 from_ns, u64 to_ns)
{
	struct snapshot s = {};

	put_header(&s, START_NS, to_ns);
	for (const struct timed_wait *wait = waits; wait < waits + nr_waits; wait++) {
		bool ongoing = wait->end_ns > to_ns;
		u64 ns = min_u64(wait->end_ns, to_ns) - wait->start_ns;
		struct sp_offwake_row *row;

		if (wait->start_ns >= to_ns || wait->end_ns <= from_ns)
			continue;
		row = put(&s, SP_REC_OFFWAKE, ongoing ? SP_REC_ONGOING : 0, sizeof(*row));
		*row = (struct sp_offwake_row){
			{ "t", SP_STACK_FIRST + wait->place, SP_STATE_SLEEPING, 0, wait->tid, 1 },
			{ "waker", .tag = SP_WAKER_TASK, .tid = 99 }, { 1, ns, ns }
		};
		row->task.comm[1] = '0' + wait->tid;
		if (ongoing)
			row->waker = (struct sp_party){ .tag = SP_WAKER_STILL_BLOCKED };
	}
	for (u32 place = 0; place < 3; place++) {
		put_symbol(&s, 1 + place, (char[]){ 'a' + place, 0 }, 0);
		put_stack(&s, SP_STACK_FIRST + place, 0, (u64[]){ 1 + place, 0 });
	}
	put(&s, SP_REC_END, 0, 0);
	return s;
}

/* The real time is stepped by @step_ns in the middle. */
static void record(int64_t step_ns)
{
	FILE *out = xmemstream(&file.data, &file.size);
	struct profile chunk;
	struct reader reader;

	make_waits();
	example_reader(&reader, &chunk);
	for (int i = 0; i < CHUNKS; i++) {
		u64 from_ns = START_NS + i * CHUNK_NS;
		struct bytes member;

		expect(feed(&reader, snapshot_of(from_ns, from_ns + CHUNK_NS)), reader.fault);
		reader_clip(&reader);
		chunk.trace_id = 1;
		chunk.partial = i + 1 < CHUNKS;
		chunk.realtime_ns = REAL_START_NS + (i + 1) * CHUNK_NS +
				    (i >= CHUNKS / 2) * step_ns;
		member = saved(&chunk);
		offsets[i + 1] = offsets[i] + fwrite(member.data, 1, member.size, out);
		free(member.data);
		profile_next_window(&chunk);
		reader_renew(&reader);
	}
	fclose(out);
	reader_free(&reader);
	profile_free(&chunk);
}

void case_teardown(void)
{
	free(file.data);
}

static u64 waited_ns(const struct profile *profile)
{
	const struct offwake_row *row;
	u64 ns = 0;

	table_for_each(row, &profile->tables[TABLE_OFFWAKE])
		ns += row->sum.total_ns;
	return ns;
}

/* Returns how many chunks' worth of waits the slice has, and checks that its window agrees. */
static u64 slice(const char *since, const char *until)
{
	struct moment from = {}, to = {};
	struct recording recording;
	struct profile total;
	u64 ns;

	expect(!since || moment_parse(since, &from), since);
	expect(!until || moment_parse(until, &to), until);
	if (open_bytes(&recording, file.data, file.size, MIB)) {
		recording_close(&recording);
		return 0;
	}
	recording_slice(&recording, &from, &to, false);
	add_up(&total, &recording);
	recording_close(&recording);
	ns = profile_window_ns(&total);
	expect(waited_ns(&total) == THREADS * ns && ns % CHUNK_NS == 0, "waits fill the window");
	profile_free(&total);
	return ns / CHUNK_NS;
}

TEST(the_sum_is_the_whole_trace, 20)
{
	struct profile whole, total;
	struct reader reader;
	char *wanted;

	free(file.data);
	record(0);
	example_reader(&reader, &whole);
	feed(&reader, snapshot_of(START_NS, END_NS));
	expect(!load_bytes(&total, file.data, file.size, MIB));
	wanted = render(&whole, parse("offwaketime -f"));
	expect_text(render(&total, parse("offwaketime -f")), wanted,
		    "each wait is whole, with its waker");
	expect(total.tables[TABLE_OFFWAKE].nr == whole.tables[TABLE_OFFWAKE].nr &&
	       total.stacks.nr <= whole.stacks.nr, "a sum has only the distinct rows");
	free(wanted);
	reader_free(&reader);
	profile_free(&whole);
	profile_free(&total);
}

static void put_wait(struct snapshot *s, u32 state, u32 waker, u64 ns)
{
	bool ongoing = !waker && state == SP_STATE_SLEEPING;
	struct sp_offwake_row *row;

	row = put(s, SP_REC_OFFWAKE, ongoing ? SP_REC_ONGOING : 0, sizeof(*row));
	*row = (struct sp_offwake_row){
		{ "t", SP_STACK_NONE, state, 0, 1, 1 },
		{ "waker", .tag = SP_WAKER_TASK, .tid = waker }, { 1, ns, ns }
	};
	if (!waker)
		row->waker.tag = ongoing ? SP_WAKER_STILL_BLOCKED : SP_WAKER_PREEMPTED;
}

TEST(short_wait_is_carried_into_its_own_row)
{
	struct snapshot first = {}, second = {};
	const struct offwake_row *row;
	struct profile chunk;
	struct reader reader;

	put_header(&first, START_NS, START_NS + S);
	put_wait(&first, SP_STATE_SLEEPING, 0, 700000);
	put(&first, SP_REC_END, 0, 0);
	put_header(&second, START_NS, START_NS + 2 * S);
	put_wait(&second, SP_STATE_PREEMPTED, 0, 800000);
	put_wait(&second, SP_STATE_SLEEPING, 98, 100000);
	put_wait(&second, SP_STATE_SLEEPING, 99, 1000000);
	put(&second, SP_REC_END, 0, 0);

	example_reader(&reader, &chunk);
	expect(feed(&reader, first), reader.fault);
	reader_clip(&reader);
	profile_next_window(&chunk);
	expect(feed(&reader, second), reader.fault);
	reader_clip(&reader);
	table_for_each(row, &chunk.tables[TABLE_OFFWAKE])
		expect(row->sum.total_ns == (row->waker.tid == 99 ? 300000 : row->sum.max_ns));
	expect(waited_ns(&chunk) == 1200000);
	reader_free(&reader);
	profile_free(&chunk);
}

TEST(slices_add_up)
{
	record(0);
	for (int ms = 1100; ms < 59000; ms += 1700) {
		char *ago = xasprintf("%dms", ms);

		expect(slice(NULL, ago) + slice(ago, NULL) == CHUNKS, ago);
		free(ago);
	}
	expect(slice("500ms", NULL) == 1 && slice("4.5s", "3.5s") == 2, "shorter than a chunk");
	expect(slice("10s", NULL) == 5 && slice("30s", "10s") == 10);
	expect(slice("2026-10-25T00:59:40Z", "2026-10-25T03:00:00+02:00") == 10);
}

TEST(summer_time_ends)
{
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	record(0);
	expect(slice("02:59:40", "02:00:10") == 15, "from summer time into winter time");
	expect(slice("02:00:10", NULL) == 10 && slice(NULL, "02:59:40") == 5,
	       "of a time that came twice, the one that was recorded");
	expect(slice("02:59:40", NULL) + slice(NULL, "02:59:40") == CHUNKS);
	expect(slice("02:00:10", NULL) + slice(NULL, "02:00:10") == CHUNKS);
}

TEST(clock_steps_back)
{
	record(-3600 * (int64_t)S);
	expect(slice(NULL, NULL) == CHUNKS && slice("40s", NULL) == 20);
	expect(slice("2026-10-25T00:59:50Z", NULL) == 20, "from before the step");
	expect(slice(NULL, "2026-10-25T00:00:10Z") == 20, "up to after it");
}

TEST(clock_steps_forward)
{
	record(3600 * S);
	expect(slice(NULL, NULL) == CHUNKS && slice("40s", NULL) == 20);
	expect(slice("2026-10-25T01:30Z", NULL) == 15 && slice(NULL, "2026-10-25T01:30Z") == 15,
	       "a time that was stepped over");
}

TEST(cut_anywhere)
{
	record(0);
	for (int i = 0; i < 60; i++) {
		u64 whole = 1 + random_below(CHUNKS - 1);

		file.size = offsets[whole] + random_below(offsets[whole + 1] - offsets[whole]);
		expect(slice(NULL, NULL) == whole, "all but the last chunk opens");
	}
}

TEST(damage_costs_one_chunk)
{
	record(0);
	for (int i = 0; i < 100; i++) {
		size_t chunk = random_below(CHUNKS), size = offsets[chunk + 1] - offsets[chunk];
		char *byte = file.data + offsets[chunk] +
			     random_below(i & 1 ? MEMBER_HEADER_SIZE : size - 9);

		*byte ^= 0x10;
		expect(slice(NULL, NULL) == CHUNKS - 1);
		*byte ^= 0x10;
	}
	memmove(file.data + offsets[7] + 80, file.data + offsets[7] + 120,
		file.size - offsets[7] - 120);
	file.size -= 40;
	expect(slice(NULL, NULL) == CHUNKS - 1, "so do missing bytes");
}

TEST(a_slice_reads_nothing_else)
{
	record(0);
	for (int i = 0; i < CHUNKS - 5; i++)
		file.data[offsets[i] + 80] ^= 0xff;
	expect(freopen("stderr", "w+", stderr) && slice("10s", NULL) == 5 && !ftell(stderr),
	       "damage outside it is never seen");
}

TEST(lengths)
{
	static const struct {
		const char *text;
		u64 ns;
	} good[] = {
		{ "5", 5 * S }, { "300ms", 3 * S / 10 }, { "1.5s", 3 * S / 2 }, { "2m", 120 * S },
		{ "1h30m", 5400 * S }, { "7d", 7 * NSEC_PER_DAY }, { "250us", S / 4000 },
	};
	static const char *const bad[] = { "", "s", "-1", "1x", "1e3", "0x10", "1..2", "1s5", "nan" };
	u64 ns;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++)
		expect(length_parse(good[i].text, S, &ns) && ns == good[i].ns, good[i].text);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		expect(!length_parse(bad[i], S, &ns), bad[i]);
}
