// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "cli/source.h"
#include "lib/memory.h"
#include "model/filter.h"
#include "model/sum.h"
#include "store/text.h"

struct adder {
	const struct recording *recording;
	void (*check)(const struct profile *chunk, const void *context);
	const void *context;
	struct filter filter;
	struct sum sum;
};

static bool is_same_file(const char *name, const char *output)
{
	struct stat file, other;

	return !(streq(name, "-") ? fstat(STDIN_FILENO, &file) : stat(name, &file)) &&
	       S_ISREG(file.st_mode) && !stat(output, &other) &&
	       file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

void source_open(struct recording *recording, const struct source *source, const char *output)
{
	const char *fault = recording_open(recording, source->name, source->max_mib * MIB);
	bool overwrites = output && is_same_file(source->name, output);

	for (u32 i = 0; output && i < recording->nr_paths; i++)
		overwrites |= is_same_file(recording->paths[i], output);
	if (overwrites)
		die_usage("--output %s would overwrite the recording; give another file", output);
	if (fault)
		die("%s %s", source->name, fault);
	if (source->since.kind || source->until.kind)
		recording_slice(recording, &source->since, &source->until, source->exact);
}

static bool add_chunk(struct profile *chunk, void *context)
{
	struct adder *a = context;
	u64 max_size = a->recording->max_size;

	if (a->check && !a->sum.nr_chunks)
		a->check(chunk, a->context);
	filter_chunk(&a->filter, chunk);
	sum_add(&a->sum, chunk);
	if (profile_count_rows(&a->sum.total) > max_size / RECORDING_LINE_COST)
		die("%s adds up to over %" PRIu64 " MiB; give --since and --until, or a larger --max-size before its name",
		    a->recording->name, max_size / MIB);
	if (a->sum.nr_chunks > 1 && memory_outgrown(0))
		die("memory is running out; give --since and --until for a part of %s",
		    a->recording->name);
	return true;
}

void source_sum(struct profile *total, struct recording *recording, const struct query *query,
		void (*check)(const struct profile *chunk, const void *context),
		const void *context)
{
	struct adder a = { recording, check, context, { query } };

	sum_init(&a.sum);
	a.sum.max_waits = query->max_waits;
	series_for_each(&recording->series, add_chunk, &a);
	if (recording_fault(recording))
		die("%s %s", recording->name, recording_fault(recording));
	sum_finish(&a.sum);
	filter_end(&a.filter, &a.sum.total, recording->name);
	*total = a.sum.total;
}
