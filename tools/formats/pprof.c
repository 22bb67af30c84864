// SPDX-License-Identifier: GPL-2.0
/* pprof: a gzipped protocol buffer, with the field numbers of its profile.proto. */
#include "formats/format.h"
#include "lib/gzip.h"
#include "lib/protobuf.h"

#define PPROF_FORMAT_VERSION	1

enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD, PROFILE_COMMENT, PROFILE_DEFAULT_TYPE,
};

enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME };

struct pprof {
	FILE *out;
	const struct profile *profile;
	u64 unit_ns;				/* of the samples' times */
	struct message top, outer, inner;	/* by depth; each is emptied when it is used */
	struct dict strings, mappings, functions;
};

static void put_inner(struct pprof *p, u32 field)
{
	put_message(&p->outer, field, &p->inner);
}

static void put_outer(struct pprof *p, u32 field)
{
	put_message(&p->top, field, &p->outer);
	message_write(&p->top, p->out);
}

static u32 string_id(struct pprof *p, const char *text)
{
	return dict_add(&p->strings, text, strlen(text))->id;
}

static void put_type(struct pprof *p, u32 field, const char *name, const char *unit)
{
	put_number(&p->outer, TYPE_NAME, string_id(p, name));
	put_number(&p->outer, TYPE_UNIT, string_id(p, unit));
	put_outer(p, field);
}

/* These two write the entry when it is first asked for. Ids count from 1. */
static u64 mapping_id(struct pprof *p, const char *file, const char *build_id)
{
	const u32 key[] = { string_id(p, file), string_id(p, build_id) };
	struct dict_entry *entry = dict_add(&p->mappings, key, sizeof(key));

	if (!entry->value) {
		entry->value = entry->id + 1;
		put_number(&p->outer, MAPPING_ID, entry->value);
		put_number(&p->outer, MAPPING_FILE, key[0]);
		put_number(&p->outer, MAPPING_BUILD_ID, key[1]);
		/* So that no reader goes looking for the file. */
		put_number(&p->outer, MAPPING_HAS_FUNCTIONS, true);
		put_outer(p, PROFILE_MAPPING);
	}
	return entry->value;
}

/* Without a "system name", readers leave the name as it is. */
static u64 function_id(struct pprof *p, const char *name)
{
	u32 key = string_id(p, name);
	struct dict_entry *entry = dict_add(&p->functions, &key, sizeof(key));

	if (!entry->value) {
		entry->value = entry->id + 1;
		put_number(&p->outer, FUNCTION_ID, entry->value);
		put_number(&p->outer, FUNCTION_NAME, key);
		put_outer(p, PROFILE_FUNCTION);
	}
	return entry->value;
}

static u64 mapping_of(struct pprof *p, const struct step *step)
{
	const struct frame *frame = step->frame;
	const char *file = frame ? profile_string(p->profile, frame->module) : "";
	char *name;
	u64 id;

	if (step->kind != STEP_KERNEL)
		return mapping_id(p, *file ? file : "[schedprobe]",
				  frame ? profile_string(p->profile, frame->build_id) : "");
	name = xasprintf("[%s]", *file ? file : "kernel");
	id = mapping_id(p, name, "");
	free(name);
	return id;
}

static void put_location(struct pprof *p, const struct step *step, u64 id)
{
	u64 mapping = mapping_of(p, step), function = function_id(p, step->text);

	put_number(&p->outer, LOCATION_ID, id);
	put_number(&p->outer, LOCATION_MAPPING, mapping);
	put_number(&p->outer, LOCATION_ADDRESS, step->frame ? step->frame->file_offset : 0);
	put_number(&p->inner, LINE_FUNCTION, function);
	put_inner(p, LOCATION_LINE);
	put_outer(p, PROFILE_LOCATION);
}

static void put_sample(struct pprof *p, const struct samples *samples, const struct sample *sample)
{
	for (u32 i = sample->nr; i; i--)
		put_varint(&p->inner, sample->steps[i - 1] + 1);
	put_inner(p, SAMPLE_LOCATIONS);
	put_varint(&p->inner, sample->count);
	/* A comparison has the change, in two's complement, as pprof's own do. */
	put_varint(&p->inner, (u64)(sample->ns / p->unit_ns) - (u64)(sample->base_ns / p->unit_ns));
	put_inner(p, SAMPLE_VALUES);

	for (u32 i = 0; i < sample->nr; i++) {
		const struct step *step = &samples->steps[sample->steps[i]];

		if (step->kind != STEP_NAME)
			continue;
		put_number(&p->inner, LABEL_KEY, string_id(p, step->waker ? "waker" : "comm"));
		put_number(&p->inner, LABEL_TEXT, string_id(p, step->text));
		put_inner(p, SAMPLE_LABEL);
	}
	put_outer(p, PROFILE_SAMPLE);
}

/* Frees @text. */
static void put_comment(struct pprof *p, char *text)
{
	put_number(&p->top, PROFILE_COMMENT, string_id(p, text));
	free(text);
}

static void put_details(struct pprof *p, const struct samples *samples)
{
	const struct profile *profile = p->profile;
	const struct counter *counter;

	put_type(p, PROFILE_SAMPLE_TYPE, "events", "count");
	put_type(p, PROFILE_SAMPLE_TYPE, samples->type,
		 p->unit_ns == 1 ? "nanoseconds" : "milliseconds");
	put_type(p, PROFILE_PERIOD_TYPE, "events", "count");
	put_number(&p->top, PROFILE_PERIOD, 1);
	put_number(&p->top, PROFILE_DEFAULT_TYPE, string_id(p, samples->type));
	put_number(&p->top, PROFILE_TIME, profile_realtime_ns(profile, profile->start_ns));
	put_number(&p->top, PROFILE_DURATION, profile_window_ns(profile));

	put_comment(p, xasprintf("schedprobe format_version %d", PPROF_FORMAT_VERSION));
	put_comment(p, xasprintf("%s on %s, Linux %s", samples->title,
				 profile_string(profile, profile->host.name),
				 profile_string(profile, profile->host.release)));
	table_for_each(counter, &profile->tables[TABLE_COUNTERS]) {
		char *loss = profile_loss(profile, counter);

		if (loss)
			put_comment(p, xasprintf("warning: %s", loss));
		free(loss);
	}
}

/* Readers add the samples up in a signed 64-bit number. */
static u64 choose_unit_ns(const struct samples *samples)
{
	total_t ns = 0;

	for (size_t i = 0; i < samples->nr; i++)
		ns += samples->samples[i].ns;
	return ns > INT64_MAX ? NSEC_PER_MSEC : 1;
}

static void write_pprof(FILE *out, const struct profile *profile, const struct options *options)
{
	struct pprof p = { gzip_writer(out, false), profile };
	struct samples samples;

	format_samples(&samples, profile, options);
	p.unit_ns = choose_unit_ns(&samples);
	string_id(&p, "");
	/* The first mapping gives the profile its title. */
	mapping_id(&p, "[schedprobe]", "");
	put_details(&p, &samples);
	for (size_t i = 0; i < samples.nr_steps; i++)
		put_location(&p, &samples.steps[i], i + 1);
	for (size_t i = 0; i < samples.nr; i++)
		put_sample(&p, &samples, &samples.samples[i]);
	for (u32 id = 0; id < p.strings.nr; id++) {
		put_bytes(&p.top, PROFILE_STRING, dict_key(&p.strings, id),
			  p.strings.entries[id]->size);
		message_write(&p.top, p.out);
	}

	fclose(p.out);
	free(p.top.bytes);
	free(p.outer.bytes);
	free(p.inner.bytes);
	dict_clear(&p.strings);
	dict_clear(&p.mappings);
	dict_clear(&p.functions);
	samples_free(&samples);
}

const struct format pprof_format = {
	.name = "pprof",
	.view = VIEW_STACKS,
	.traits = FORMAT_BINARY,
	.write = write_pprof,
};
