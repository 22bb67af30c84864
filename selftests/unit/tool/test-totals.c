// SPDX-License-Identifier: GPL-2.0
/* Ten years of 100,000 sleeping threads, through the views and a recording. */
#include "example.h"
#include "formats/format.h"
#include "store/recording.h"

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
	reader_add_rows(&reader, &s);
	reader_free(&reader);
	free(s.data);
	profile->tracers = BIT(SP_TRACER_OFFCPU);
}

static void expect_part(const struct profile *profile, const char *command, const char *part)
{
	struct options options = *parse(command);
	char *report;

	if (!options.format)
		options.format = &text_format;
	report = render(profile, &options);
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
	struct recording saved, loaded;
	FILE *file = tmpfile();

	recording_init(&saved);
	profile_free(&saved.profile);
	add_decade(&saved.profile);
	check_views(&saved.profile);

	recording_save(&saved, file);
	rewind(file);
	expect(!recording_load(&loaded, file, 64 * MIB), "it loads");
	check_views(&loaded.profile);

	fclose(file);
	recording_free(&saved);
	recording_free(&loaded);
}
