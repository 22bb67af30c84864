// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "formats/format.h"
#include "fuzz.h"
#include "lib/gzip.h"
#include "store/narrow.h"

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

void example_recording(struct recording *recording)
{
	struct profile *profile = &recording->profile;
	struct runq_bucket *bucket;
	struct runq_group *group;
	struct thread_row *thread;

	recording_init(recording);
	profile_free(profile);
	example_profile(profile);
	recording_set(recording, "tool", SP_VERSION);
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

struct bytes saved(const struct recording *recording)
{
	struct bytes bytes;
	FILE *out = open_memstream(&bytes.data, &bytes.size);

	recording_save(recording, out);
	fclose(out);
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

char *load_bytes(struct recording *recording, const void *data, size_t size, u64 max_size)
{
	FILE *in = size ? fmemopen((void *)data, size, "r") : fopen("/dev/null", "r");
	char *fault = recording_load(recording, in, max_size);

	fclose(in);
	return fault;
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

static void view(struct recording *recording, size_t index)
{
	static struct options *views[ARRAY_SIZE(lines)];
	char *text;

	if (!views[index]) {
		views[index] = (struct options *)parse(lines[index]);
		if (!views[index]->format)
			views[index]->format = &text_format;
	}
	/* That is a refusal, which ends the program. */
	if (views[index]->command == &runqlat_command && recording->profile.runq_by != BY_TID &&
	    options_setting(views[index], "runqlat_by"))
		return;
	recording_narrow(recording, views[index]);
	text = render(&recording->profile, views[index]);
	if (!(views[index]->format->traits & FORMAT_BINARY))
		check_text(text, views[index]->format);
	free(text);
}

static void round_trip(const struct recording *recording)
{
	struct bytes first = saved(recording), second;
	struct recording again;

	expect(!load_bytes(&again, first.data, first.size, UINT64_MAX), "what was saved loads");
	second = saved(&again);
	expect(first.size == second.size && !memcmp(first.data, second.data, first.size),
	       "a recording loses nothing");
	free(first.data);
	free(second.data);
	recording_free(&again);
}

static void exercise(struct recording *recording, const void *data, size_t size)
{
	unsigned long choice = crc32(0, data, size);

	/* Packing takes longer than all the rest. */
	if (choice % 8 == 0)
		round_trip(recording);
	for (int i = 0; i < 3; i++)
		view(recording, (choice >> 8 * (i + 1)) % ARRAY_SIZE(lines));
}

bool fuzz_snapshot(const void *data, size_t size)
{
	struct snapshot snapshot = { memcpy(xzalloc(size), data, size), size };
	bool taken = !snapshot_check(&snapshot);
	struct recording recording;
	struct reader reader;

	if (taken) {
		recording_init(&recording);
		profile_free(&recording.profile);
		example_reader(&reader, &recording.profile);
		recording.profile.runq_by = BY_TID;
		reader_add_copies(&reader, &snapshot);
		reader_add_rows(&reader, &snapshot);
		reader_free(&reader);
		exercise(&recording, data, size);
		recording_free(&recording);
	}
	free(snapshot.data);
	return taken;
}

bool fuzz_recording(const void *data, size_t size)
{
	struct recording recording;
	char *fault = load_bytes(&recording, data, size, MIB);
	bool taken = !fault;

	if (taken)
		exercise(&recording, data, size);
	recording_free(&recording);
	free(fault);
	return taken;
}

void write_corpus(struct bytes seed)
{
	FILE *out = fopen("corpus/example", "w");

	expect(out, "there is a directory for the corpus");
	fwrite(seed.data, 1, seed.size, out);
	fclose(out);
	free(seed.data);
}
