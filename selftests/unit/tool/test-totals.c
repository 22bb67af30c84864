// SPDX-License-Identifier: GPL-2.0
/* Ten years of 100,000 sleeping threads, through the views and a recording. */
#include "fuzz.h"

#define THREADS		1000
/* Each row stands for 100 of them. */
#define ROW_NS		((total_t)100 * 3650 * NSEC_PER_DAY)

static void add_decade(struct profile *profile)
{
	struct snapshot s = {};
	struct reader reader;

	example_reader(&reader, profile);
	put_header(&s, 0, 3650 * NSEC_PER_DAY);
	for (u32 tid = 1; tid <= THREADS; tid++) {
		struct sp_offcpu_row *row = put(&s, SP_REC_OFFCPU, 0, sizeof(*row));

		*row = (struct sp_offcpu_row){ { "sleeper", .tid = tid }, { 1, ROW_NS, 1 } };
	}
	put_counter(&s, "offcpu.sleeping_ns", SP_COUNTER_TOTAL, "", THREADS * ROW_NS);
	put(&s, SP_REC_END, 0, 0);
	feed(&reader, s);
	reader_free(&reader);
	profile->tracers = BIT(SP_TRACER_OFFCPU);
}

static void expect_part(const struct profile *profile, const char *command, const char *part)
{
	char *report = render(profile, parse(command));

	expect(strstr(report, part), command);
	free(report);
}

static void check_views(const struct profile *profile)
{
	expect_part(profile, "offcputime -f", "sleeper 31536000000000000000\n");
	expect_part(profile, "offcputime", " 31536000000000000\n");
	expect_part(profile, "offcputime --format json", "\"total_ns\":31536000000000000000,");
	expect_part(profile, "offcputime --format flamegraph", ",31536000000000000000000]");
	expect_part(profile, "export", "{state=\"sleeping\"} 31536000000000.000000000\n");
}

TEST(a_decade)
{
	struct profile decade, loaded;
	struct bytes file;

	add_decade(&decade);
	check_views(&decade);
	file = saved(&decade);
	expect(!load_bytes(&loaded, file.data, file.size, 64 * MIB), "it loads");
	check_views(&loaded);

	free(file.data);
	profile_free(&decade);
	profile_free(&loaded);
}
