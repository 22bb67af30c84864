// SPDX-License-Identifier: GPL-2.0
#include "model/profile.h"

void profile_init(struct profile *profile)
{
	memset(profile, 0, sizeof(*profile));
	for (int i = 0; i < NR_TABLES; i++)
		profile->tables[i].schema = &schemas[i];
	profile->runq_unit = UNIT_US;
	dict_add(&profile->strings, NULL, 0);
	dict_add(&profile->stacks, NULL, 0);
}

void profile_free(struct profile *profile)
{
	for (int i = 0; i < NR_TABLES; i++)
		table_clear(&profile->tables[i]);
	dict_clear(&profile->strings);
	dict_clear(&profile->frames);
	dict_clear(&profile->stacks);
}

void profile_next_window(struct profile *profile)
{
	struct counter *counter;

	for (int i = 0; i < NR_TABLES; i++) {
		if (i != TABLE_COUNTERS)
			table_clear(&profile->tables[i]);
	}
	table_for_each(counter, &profile->tables[TABLE_COUNTERS]) {
		if (counter->kind != SP_COUNTER_GAUGE) {
			counter->earlier += counter->value;
			counter->value = 0;
		}
	}
	profile->start_ns = profile->end_ns;
}

static bool has_ended(const void *row, void *context)
{
	return !((const struct task_row *)row)->ongoing;
}

void profile_drop_ongoing(struct profile *profile)
{
	for (int i = 0; i < NR_TASK_TABLES; i++)
		table_filter(&profile->tables[i], has_ended, NULL);
}

static u32 add_escaped(struct profile *profile, const char *bytes, size_t size, const char *also)
{
	char *text = escape(bytes, size, also);
	u32 id = dict_add(&profile->strings, text, strlen(text))->id;

	free(text);
	return id;
}

u32 profile_add_name(struct profile *profile, const char *bytes, size_t size)
{
	return add_escaped(profile, bytes, strnlen(bytes, size), "\\");
}

u32 profile_add_string(struct profile *profile, const char *text)
{
	return add_escaped(profile, text, strlen(text), "");
}

/* The value of a frame's or a stack's entry is the id of its bare form. */
u32 profile_add_frame(struct profile *profile, const struct frame *frame)
{
	struct dict_entry *entry = dict_find(&profile->frames, frame, sizeof(*frame));
	struct frame bare = *frame;

	if (entry)
		return entry->id;
	if (!(bare.flags & FRAME_UNNAMED)) {
		bare.offset = 0;
		bare.file_offset = 0;
	}
	entry = dict_add(&profile->frames, &bare, sizeof(bare));
	entry->value = entry->id;
	dict_add(&profile->frames, frame, sizeof(*frame))->value = entry->id;
	return profile->frames.nr - 1;
}

u32 profile_add_stack(struct profile *profile, const u32 *frames, u32 nr)
{
	size_t size = nr * sizeof(*frames);
	struct dict_entry *entry = dict_find(&profile->stacks, frames, size);
	u32 *bare;

	if (entry)
		return entry->id;
	bare = xzalloc(size);
	for (u32 i = 0; i < nr; i++)
		bare[i] = (u32)profile->frames.entries[frames[i]]->value;
	entry = dict_add(&profile->stacks, bare, size);
	entry->value = entry->id;
	free(bare);
	dict_add(&profile->stacks, frames, size)->value = entry->id;
	return profile->stacks.nr - 1;
}

u32 profile_add_mark(struct profile *profile, const char *name, u32 flags)
{
	struct frame frame = {
		.name = profile_add_string(profile, name),
		.flags = flags | FRAME_MARK,
	};

	return profile_add_frame(profile, &frame);
}

const struct counter *profile_set_counter(struct profile *profile, const char *name,
					  enum sp_counter_kind kind, const char *warning,
					  total_t total)
{
	struct counter key = {
		.name = profile_add_string(profile, name),
		.kind = kind,
		.warning = profile_add_string(profile, warning),
	};
	struct counter *counter = table_add(&profile->tables[TABLE_COUNTERS], &key);

	counter->value = excess_total(total, counter->earlier);
	return counter;
}

total_t profile_counter(const struct profile *profile, const char *name)
{
	const struct counter *counter;

	table_for_each(counter, &profile->tables[TABLE_COUNTERS]) {
		if (streq(profile_string(profile, counter->name), name))
			return counter->value;
	}
	return 0;
}

char *profile_loss(const struct profile *profile, const struct counter *counter)
{
	const char *words = profile_string(profile, counter->warning);

	if (counter->kind != SP_COUNTER_LOSS || !counter->value)
		return NULL;
	if (ends_with(profile_string(profile, counter->name), "_ns"))
		return xasprintf("%.3f ms %s", (double)counter->value / NSEC_PER_MSEC, words);
	return xasprintf("%s %s", total_text(counter->value).text, words);
}

void profile_warn(const struct profile *profile)
{
	const struct counter *counter;

	for (int i = 0; i < SP_NR_TRACERS && !profile->partial; i++) {
		if (profile->tracer_errors[i])
			notice("warning: the %s tracer did not run: %s", tracer_names[i],
			       profile_string(profile, profile->tracer_errors[i]));
	}
	table_for_each(counter, &profile->tables[TABLE_COUNTERS]) {
		char *loss = profile_loss(profile, counter);

		if (loss)
			notice("warning: %s", loss);
		free(loss);
	}
}
