// SPDX-License-Identifier: GPL-2.0
/* The reader of snapshots. */
#include "example.h"

static struct snapshot one_row(const char *comm, u32 flags, u32 ustack, u64 ns, u64 lost_ns)
{
	struct sp_offcpu_row *row;
	struct snapshot s = {};

	put_header(&s, 0, 1);
	row = put(&s, SP_REC_OFFCPU, flags, sizeof(*row));
	*row = (struct sp_offcpu_row){ { .ustack = ustack }, { 1, ns, ns } };
	strcpy(row->task.comm, comm);
	put_counter(&s, "offcpu.lost_ns", SP_COUNTER_LOSS, "max_rows", lost_ns);
	put(&s, SP_REC_END, 0, 0);
	return s;
}

static void feed_row(struct reader *reader, const char *comm, u32 flags, u64 us, u64 lost_us)
{
	feed(reader, one_row(comm, flags, 0, us * NSEC_PER_USEC, lost_us * NSEC_PER_USEC));
}

TEST(drains)
{
	const struct options *folded = parse("offcputime -f");
	struct profile profile;
	struct reader reader;

	example_reader(&reader, &profile);
	reader.hidden_comm = "hidden";
	feed_row(&reader, "a", 0, 100, 1);
	feed_row(&reader, "hidden", 0, 7, 2);
	feed_row(&reader, "a", SP_REC_ONGOING, 10, 3);
	expect_text(render(&profile, folded), "[lost] 3\na 110\n", "rows add up, totals do not");
	reader_clip(&reader);
	profile_next_window(&profile);
	reader_renew(&reader);
	feed_row(&reader, "a", 0, 30, 8);
	reader_clip(&reader);
	expect_text(render(&profile, folded), "[lost] 5\na 20\n",
		    "a chunk has its own loss, and its own part of a wait");
	reader_free(&reader);
	profile_free(&profile);
}

static void put_pattern(struct snapshot *s, const char *comm, u32 number)
{
	struct sp_wait_event *pattern = put(s, SP_REC_WAIT, SP_REC_PATTERN, sizeof(*pattern));

	*pattern = (struct sp_wait_event){ .waker.tag = SP_WAKER_TASK, .switches = number };
	strcpy(pattern->task.comm, comm);
}

TEST(packed_waits)
{
	const u64 hour_ns = 3600 * NSEC_PER_SEC >> SP_COARSE_SHIFT << SP_COARSE_SHIFT;
	const struct sp_packed_wait packed[] = {
		{ 10, 5, SP_WAIT_STALL, SP_EVENT_CLIPPED, false, 2, 7, 11, 12 },
		{ 20, 5, .pattern = 8 },
		{ 30, hour_ns, SP_WAIT_RUNQ, SP_EVENT_KTHREAD, true, hour_ns >> SP_COARSE_SHIFT, 9 },
	};
	const struct wait_row *waits;
	struct sp_packed_waits *to;
	struct snapshot s = {};
	struct profile profile;
	struct reader reader;

	put_header(&s, 0, 1);
	put_pattern(&s, "a", 7);
	put_pattern(&s, "hidden", 8);
	put_pattern(&s, "b", 9);
	to = put(&s, SP_REC_PACKED_WAITS, 0, sizeof(*to) + sizeof(packed));
	*to = (struct sp_packed_waits){ 3, ARRAY_SIZE(packed) };
	memcpy(to->waits, packed, sizeof(packed));
	put(&s, SP_REC_END, 0, 0);
	example_reader(&reader, &profile);
	reader.hidden_comm = "hidden";
	expect(feed(&reader, s) && profile.tables[TABLE_WAITS].nr == 2);

	waits = table_row(&profile.tables[TABLE_WAITS], 0);
	expect(streq(profile_string(&profile, waits[0].event.task.comm), "a"));
	expect(waits[0].event.start_ns == 10 && waits[0].event.length_ns == 5);
	expect(waits[0].runq_ns == 2 && waits[0].event.cpu == 3 && waits[0].event.clipped);
	expect(waits[0].switches == 11 && waits[0].waker_switches == 12 && !waits[0].kthread);
	expect(streq(profile_string(&profile, waits[1].event.task.comm), "b"));
	expect(waits[1].runq_ns == hour_ns && waits[1].class == SP_WAIT_RUNQ && waits[1].kthread);
	reader_free(&reader);
	profile_free(&profile);
}

static struct reader *late_reader;

static void fetch_example(void *context)
{
	struct snapshot copy = example_snapshot();

	reader_add_copies(late_reader, &copy);
	free(copy.data);
}

TEST(late_copy)
{
	struct snapshot row = one_row("a", 0, SP_STACK_COPY | 1, 1000, 0);
	struct profile profile;
	struct reader reader;

	example_reader(&reader, &profile);
	late_reader = &reader;
	reader.fetch_copies = fetch_example;
	reader_add_rows(&reader, &row, true);
	free(row.data);
	feed(&reader, one_row("a", 0, SP_STACK_COPY | 2, 2000, 0));
	expect_text(render(&profile, parse("offcputime -f")), "a;user3 1\na;[lost] 2\n",
		    "a copy can come late, or never");
	reader_free(&reader);
	profile_free(&profile);
}

/* An exact copy on the heap, so that the sanitizer sees any read past its end. */
static struct snapshot first_bytes(const struct snapshot *whole, size_t size)
{
	return (struct snapshot){ memcpy(xzalloc(size), whole->data, size), size };
}

static bool is_refused(struct snapshot snapshot)
{
	struct profile profile;
	struct reader reader;
	bool refused;

	example_reader(&reader, &profile);
	refused = !feed(&reader, snapshot);
	reader_free(&reader);
	profile_free(&profile);
	return refused;
}

TEST(refusals)
{
	struct snapshot whole = example_snapshot(), s = {};
	bool refused = true;

	for (size_t size = 0; size < whole.size; size++)
		refused &= is_refused(first_bytes(&whole, size));
	expect(refused, "any truncation is refused");
	put(&whole, SP_REC_END, 0, 0);
	expect(is_refused(whole), "a record after the end is refused");
	expect(is_refused(one_row("a", 0, SP_STACK_FIRST, 1, 0)), "a missing stack is refused");

	put_header(&s, 0, 1);
	put_stack(&s, SP_STACK_FIRST, 0, (u64[]){ 1, 0 });
	put(&s, SP_REC_END, 0, 0);
	expect(is_refused(s), "a missing symbol is refused");
}

/* Changes a few bytes. A small record is as likely to be hit as a large one. */
static void mutate(struct snapshot *snapshot)
{
	static const unsigned char edges[] = { 0, 1, 4, 8, 0x7f, 0x80, 0xff };
	const struct sp_rec *records[64], *record;
	size_t nr = 0, starts[64], sizes[64];

	snapshot_for_each(record, snapshot)
		records[nr++] = record;
	for (size_t i = 0; i < nr; i++) {
		starts[i] = (const char *)records[i] - (char *)snapshot->data;
		sizes[i] = records[i]->size;
	}
	for (u64 changes = 1 + random_word() % 4; changes; changes--) {
		size_t i = random_word() % nr;
		unsigned char *byte = snapshot->data;

		byte += starts[i] + random_word() % sizes[i];
		*byte = random_word() & 1 ? random_word() : edges[random_word() % sizeof(edges)];
	}
}

static bool is_printable(const char *text)
{
	char *safe = escape(text, strlen(text), "");
	size_t lines = 0;
	bool same;

	for (const char *c = text; *c; c++)
		lines += *c == '\n';
	same = strlen(safe) == strlen(text) + 3 * lines;
	free(safe);
	return same;
}

TEST(changed_bytes, 1)
{
	static const char *const lines[] = {
		"offcputime -d", "offcputime -fs", "offcputime -s --format json", "offwaketime",
		"offwaketime -fd", "offwaketime --format json", "wakeuptime", "wakeuptime -f",
		"runqlat --nanoseconds", "runqlat -PT", "runqlat --cpus --format json",
		"runqslower -Pr", "runqslower --format json", "longrun", "longrun -f",
		"longrun --format json", "klockstat -s 3", "klockstat -P", "klockstat -f -c e",
		"klockstat --format json",
	};
	const struct options *views[ARRAY_SIZE(lines)];
	struct snapshot whole = example_snapshot();
	bool printable = true;
	const long rounds = 20000;
	long taken = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		views[i] = parse(lines[i]);
	for (long round = 0; round < rounds; round++) {
		struct snapshot snapshot = first_bytes(&whole, whole.size);
		struct profile profile;
		struct reader reader;
		bool good;

		mutate(&snapshot);
		example_reader(&reader, &profile);
		good = feed(&reader, snapshot);
		taken += good;
		for (int i = 0; good && i < 3; i++) {
			char *text = render(&profile, views[random_word() % ARRAY_SIZE(views)]);

			printable &= is_printable(text);
			free(text);
		}
		reader_free(&reader);
		profile_free(&profile);
	}
	free(whole.data);
	expect(taken > rounds / 10 && taken < rounds - rounds / 10, "fuzzing gets both verdicts");
	expect(printable, "no report has a control code");
}
