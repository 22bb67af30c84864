// SPDX-License-Identifier: GPL-2.0
#include "lib/times.h"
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

void profile_clear_rows(struct profile *profile)
{
	for (int i = 0; i < NR_TABLES; i++) {
		if (i != TABLE_COUNTERS && i != TABLE_SETTINGS)
			table_clear(&profile->tables[i]);
	}
}

void profile_next_window(struct profile *profile)
{
	struct counter *counter;

	profile_clear_rows(profile);
	table_for_each(counter, &profile->tables[TABLE_COUNTERS]) {
		if (counter->kind != SP_COUNTER_GAUGE) {
			counter->earlier += counter->value;
			counter->value = 0;
		}
	}
	profile->start_ns = profile->end_ns;
}

u64 profile_count_rows(const struct profile *profile)
{
	u64 rows = (u64)profile->strings.nr + profile->frames.nr + profile->stacks.nr;

	for (int i = 0; i < NR_TABLES; i++)
		rows += profile->tables[i].nr;
	return rows;
}

u64 profile_realtime_ns(const struct profile *profile, u64 ns)
{
	const struct table *clocks = &profile->tables[TABLE_CLOCKS];
	struct clock_row clock = { profile->end_ns, profile->realtime_ns };

	/* The first row that is not before @ns. */
	for (size_t low = 0, high = clocks->nr; low < high;) {
		size_t middle = low + (high - low) / 2;
		const struct clock_row *row = table_row(clocks, middle);

		if (row->end_ns < ns) {
			low = middle + 1;
		} else {
			clock = *row;
			high = middle;
		}
	}
	return clock.realtime_ns - clock.end_ns + ns;
}

struct clock_text profile_clock(const struct profile *profile, u64 ns, int decimals)
{
	u64 real = profile_realtime_ns(profile, ns);
	time_t seconds = (time_t)(real / NSEC_PER_SEC);
	struct clock_text clock;
	struct tm tm = {};
	size_t length;

	localtime_r(&seconds, &tm);
	length = strftime(clock.text, sizeof(clock.text), "%H:%M:%S", &tm);
	snprintf(clock.text + length, sizeof(clock.text) - length, ".%09u",
		 (unsigned int)(real % NSEC_PER_SEC));
	clock.text[length + !!decimals + decimals] = '\0';
	return clock;
}

char *profile_origin(const struct profile *profile)
{
	return xasprintf("on %s at %s for %.2f secs.", profile_string(profile, profile->host.name),
			 date_text(profile_realtime_ns(profile, profile->start_ns)).text,
			 (double)profile_window_ns(profile) / NSEC_PER_SEC);
}

static u32 add_escaped(struct profile *profile, const char *bytes, size_t size, const char *also)
{
	size_t plain = 0;
	char *text;
	u32 id;

	/* Each frame of each user stack comes through here, and few need an escape. */
	while (plain < size && bytes[plain] >= ' ' && bytes[plain] <= '~' && bytes[plain] != '\\')
		plain++;
	if (plain == size)
		return dict_add(&profile->strings, bytes, size)->id;
	text = escape(bytes, size, also);
	id = dict_add(&profile->strings, text, strlen(text))->id;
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

void profile_set_setting(struct profile *profile, const char *name, const char *value)
{
	struct setting_row row = {
		profile_add_string(profile, name), profile_add_string(profile, value)
	};

	table_add(&profile->tables[TABLE_SETTINGS], &row);
}

const char *profile_setting(const struct profile *profile, const char *name)
{
	const struct setting_row *row;

	table_for_each(row, &profile->tables[TABLE_SETTINGS]) {
		if (streq(profile_string(profile, row->name), name))
			return profile_string(profile, row->value);
	}
	return NULL;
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
