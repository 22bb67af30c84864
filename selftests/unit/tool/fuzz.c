// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "formats/format.h"
#include "fuzz.h"
#include "lib/gzip.h"
#include "model/filter.h"
#include "model/import.h"
#include "model/sum.h"
#include "views/diff.h"

static const char *const lines[] = {
	"offcputime -d", "offcputime -fs --state D", "offcputime -s --format json",
	"offcputime -k --format flamegraph", "offcputime -s --format pprof", "offwaketime -p 4240",
	"offwaketime -fd", "offwaketime --format json", "offwaketime --format flamegraph",
	"offwaketime --format pprof", "wakeuptime", "wakeuptime --format pprof",
	"runqlat --nanoseconds", "runqlat -PT", "runqlat -mL -p 4240",
	"runqlat --cpus --format json", "runqslower -Pr", "runqslower --format json", "longrun",
	"longrun --format flamegraph", "longrun --format json", "klockstat -s 3 --comm demo",
	"klockstat -P", "klockstat -f -c e", "klockstat --format json", "export",
	"why", "why --all --follow", "why --format json", "top -i", "top -s command --format json",
};

void example_chunk(struct profile *profile)
{
	struct runq_bucket *bucket;
	struct runq_group *group;
	struct thread_row *thread;

	example_profile(profile);
	profile_set_setting(profile, "tool", SP_VERSION);
	profile->runq_by = BY_TID;
	table_for_each(group, &profile->tables[TABLE_RUNQ_GROUPS]) {
		if (group->by == BY_PID)
			*group = (struct runq_group){ 4242, BY_TID, group->name, group->sum };
	}
	table_for_each(bucket, &profile->tables[TABLE_RUNQ_BUCKETS]) {
		if (bucket->by == BY_PID)
			*bucket = (struct runq_bucket){ 4242, BY_TID, bucket->bucket, bucket->count };
	}
	table_for_each(thread, &profile->tables[TABLE_THREADS])
		thread->task.tgid = 4240;
}

struct bytes saved(const struct profile *chunk)
{
	struct bytes bytes;

	bytes.data = member_pack(chunk, &bytes.size);
	return bytes;
}

struct bytes unpacked(struct bytes packed)
{
	FILE *file = fmemopen(packed.data, packed.size, "r"), *in = gzip_reader(file);
	struct bytes bytes;
	FILE *out = open_memstream(&bytes.data, &bytes.size);
	char buffer[4096];
	size_t got;

	while ((got = fread(buffer, 1, sizeof(buffer), in)))
		fwrite(buffer, 1, got, out);
	expect(!ferror(in), "what was packed unpacks");
	fclose(out);
	fclose(in);
	fclose(file);
	free(packed.data);
	return bytes;
}

const char *open_bytes(struct recording *recording, const void *data, size_t size, u64 max_size)
{
	return recording_read(recording, "file",
			      size ? fmemopen((void *)data, size, "r") : fopen("/dev/null", "r"),
			      max_size);
}

static bool add_chunk(struct profile *chunk, void *sum)
{
	sum_add(sum, chunk);
	return true;
}

void add_up(struct profile *total, struct recording *recording)
{
	struct sum sum;

	sum_init(&sum);
	series_for_each(&recording->series, add_chunk, &sum);
	sum_finish(&sum);
	*total = sum.total;
}

char *load_bytes(struct profile *total, const void *data, size_t size, u64 max_size)
{
	struct recording recording;
	const char *fault = open_bytes(&recording, data, size, max_size);
	char *words;

	if (fault) {
		profile_init(total);
	} else {
		add_up(total, &recording);
		fault = recording_fault(&recording);
	}
	words = fault ? xasprintf("%s", fault) : NULL;
	recording_close(&recording);
	return words;
}

void narrow(struct profile *chunk, const struct options *options)
{
	struct filter filter = { &options->query };

	filter_chunk(&filter, chunk);
	filter_end(&filter, chunk, NULL);
}

static size_t occurrences(const char *text, const char *part)
{
	size_t nr = 0;

	for (; (text = strstr(text, part)); text++)
		nr++;
	return nr;
}

static void check_text(const char *text, const struct format *format)
{
	char *safe = escape(text, strlen(text), "");
	size_t controls = occurrences(text, "\n");

	if (format == &flamegraph_format) {
		controls += occurrences(text, "\t");
		expect(occurrences(text, "</script") == 2 && occurrences(text, "<!--") == 1,
		       "names add no markup to a flame graph");
	}
	expect(strlen(safe) == strlen(text) + 3 * controls, "no report has a control code");
	free(safe);
}

static void check_view(const struct profile *profile, const struct options *options)
{
	char *text = render(profile, options);

	if (!(options->format->traits & FORMAT_BINARY))
		check_text(text, options->format);
	free(text);
}

static void view(const struct profile *profile, size_t index)
{
	static const struct options *views[ARRAY_SIZE(lines)];
	struct profile copy;

	if (!views[index])
		views[index] = parse(lines[index]);
	/* That is a refusal, which ends the program. */
	if (views[index]->query.runq_by && profile->runq_by != BY_TID)
		return;
	profile_copy(&copy, profile,
		     BIT(TABLE_OCCUPANTS) ^ BIT(TABLE_RUN_SAMPLES) ^ (BIT(NR_TABLES) - 1));
	narrow(&copy, views[index]);
	check_view(&copy, views[index]);
	profile_free(&copy);
}

static void compare(const struct profile *profile)
{
	static const struct options *options;
	struct diff_options diff = { .names = { "a", "b" }, .profiles[AFTER] = *profile };

	options = options ?: parse("diff a b");
	diff.common = *options;
	example_chunk(&diff.profiles[BEFORE]);
	comparison_init(&diff.comparison, &diff.profiles[BEFORE], profile, true);
	check_view(&diff.comparison.profile, &diff.common);
	comparison_free(&diff.comparison);
	profile_free(&diff.profiles[BEFORE]);
}

static void round_trip(const struct profile *profile)
{
	struct bytes first = saved(profile), second;
	struct recording again;

	expect(!open_bytes(&again, first.data, first.size, UINT64_MAX) &&
	       again.series.next(&again.series, true), "what was saved loads");
	second = saved(&again.chunk);
	expect(first.size == second.size && !memcmp(first.data, second.data, first.size),
	       "a recording loses nothing");
	recording_close(&again);
	free(first.data);
	free(second.data);
}

static void exercise(const struct profile *profile, const void *data, size_t size)
{
	unsigned long choice = crc32(0, data, size);

	/* Packing takes longer than all the rest. */
	if (choice % 8 == 0)
		round_trip(profile);
	if (choice % 8 == 1)
		compare(profile);
	for (int i = 0; i < 3; i++)
		view(profile, (choice >> 8 * (i + 1)) % ARRAY_SIZE(lines));
}

bool fuzz_snapshot(const void *data, size_t size)
{
	struct profile profile;
	struct reader reader;
	bool taken;

	example_reader(&reader, &profile);
	profile.runq_by = BY_TID;
	taken = feed(&reader, (struct snapshot){ memcpy(xzalloc(size), data, size), size });
	reader_clip(&reader);
	reader_free(&reader);
	if (taken)
		exercise(&profile, data, size);
	profile_free(&profile);
	return taken;
}

bool fuzz_recording(const void *data, size_t size)
{
	struct profile total;
	char *fault = load_bytes(&total, data, size, MIB);
	bool taken = !fault;

	if (taken)
		exercise(&total, data, size);
	profile_free(&total);
	free(fault);
	return taken;
}

void write_corpus(const char *name, struct bytes seed)
{
	FILE *out = fopen(name, "w");

	expect(out, "there is a directory for the corpus");
	fwrite(seed.data, 1, seed.size, out);
	fclose(out);
	free(seed.data);
}
