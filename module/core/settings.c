// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "../lib/memory.h"
#include "../lib/text.h"
#include "settings.h"
#include "values.h"

#define ALL_STATES	(BIT(SP_NR_STATES) - 1)

const char *sp_tracer_names[SP_NR_TRACERS + 1];
static const struct sp_tracer_options *tracer_options[SP_NR_TRACERS];

static const char *const states[] = { "R", "S", "D", "I", "T", NULL };
static const char *const kinds[] = { "all", "user", "kernel", NULL };

#define SETTING(field, kind, ...) {					\
	.name = #field,							\
	.type = &sp_value_##kind,					\
	.offset = offsetof(struct sp_settings, field),			\
	__VA_ARGS__							\
}

#define NUMBER(field, first, least, most, ...)				\
	SETTING(field, number, .initial = (first), .min = (least),	\
		.max = (most), __VA_ARGS__)

static const struct sp_setting common_settings[] = {
	SETTING(tracers, set, .words = sp_tracer_names),
	NUMBER(max_tasks, SP_USUAL_TASKS, 1, SP_MAX_TASKS, .size = SP_SIZE_TASKS),
	NUMBER(max_stacks, SP_USUAL_STACKS, 1, SP_MAX_STACKS, .size = SP_SIZE_STACKS),
	NUMBER(max_rows, 0, 0, SP_MAX_ROWS),
	NUMBER(stack_depth, 127, 1, SP_MAX_DEPTH),
	NUMBER(events_kb, 64, 1, 65536, .size = SP_SIZE_EVENTS),
	NUMBER(waits_kb, SP_USUAL_WAITS_KB, 1, 65536, .size = SP_SIZE_WAITS),

	SETTING(pid, processes),
	SETTING(tid, threads),
	SETTING(follow, flag),
	SETTING(comm, comm),
	SETTING(cgroup, cgroup),
	SETTING(cpu, cpus),
	SETTING(kind, choice, .words = kinds),
	SETTING(state, set, .words = states, .initial = ALL_STATES, .min = 1),
	SETTING(min_us, length, .max = S64_MAX / 1000),
	SETTING(max_us, length, .max = S64_MAX / 1000),

	SETTING(comm_prefix, flag, .private = true),
	SETTING(kernel_stacks, flag, .initial = 1, .private = true),
	SETTING(user_stacks, flag, .private = true),
	SETTING(user_copy_us, length, .initial = 1000, .max = SP_DAY_US, .private = true),
	NUMBER(user_copy_bytes, 32768, 0, SP_MAX_COPY_BYTES, .private = true),
	NUMBER(user_copy_kb, 0, 0, 65536, .private = true),
	SETTING(batch, flag, .private = true),
	NUMBER(usual_events_kb, 64, 1, 65536, .private = true),
};

void sp_settings_add_tracer(enum sp_tracer_id id, const struct sp_tracer_options *options)
{
	sp_tracer_names[id] = options->name;
	tracer_options[id] = options;
}

const struct sp_setting *sp_setting_at(unsigned int index)
{
	const struct sp_setting *setting;
	unsigned int id;

	if (index < ARRAY_SIZE(common_settings))
		return &common_settings[index];
	index -= ARRAY_SIZE(common_settings);
	for (id = 0; id < SP_NR_TRACERS; id++) {
		for (setting = tracer_options[id]->settings; setting && setting->name; setting++) {
			if (!index--)
				return setting;
		}
	}
	return NULL;
}

struct sp_settings *sp_settings_new(bool private)
{
	const struct sp_setting *setting;
	struct sp_settings *settings;
	unsigned int i;

	settings = kzalloc(sizeof(*settings), SP_GFP);
	if (!settings)
		return NULL;

	for (i = 0; (setting = sp_setting_at(i)); i++) {
		if (setting->initial)
			*(u64 *)((void *)settings + setting->offset) =
				setting->initial;
	}
	settings->private = private;
	for (i = 0; i < SP_NR_TRACERS; i++) {
		if (!private && tracer_options[i]->by_default)
			settings->tracers |= BIT(i);
	}
	return settings;
}

struct sp_settings *sp_settings_copy(const struct sp_settings *from)
{
	struct sp_settings *settings = kmemdup(from, sizeof(*from), SP_GFP);

	if (!settings)
		return NULL;

	sp_ids_get(&settings->pid);
	sp_ids_get(&settings->tid);
	return settings;
}

void sp_settings_free(struct sp_settings *settings)
{
	if (!settings)
		return;

	sp_ids_put(&settings->pid);
	sp_ids_put(&settings->tid);
	kfree(settings);
}

bool sp_settings_equal(const struct sp_settings *a, const struct sp_settings *b)
{
	size_t first = offsetof(struct sp_settings, tracers);

	return !memcmp((const void *)a + first, (const void *)b + first, sizeof(*a) - first);
}

const struct sp_setting *sp_setting_find(const char *name)
{
	const struct sp_setting *setting;
	unsigned int i;

	for (i = 0; (setting = sp_setting_at(i)); i++) {
		if (!strcasecmp(setting->name, name))
			return setting;
	}
	return NULL;
}

static void sp_settings_explain(const struct sp_setting *setting, int err)
{
	const char *const *word;
	char words[96] = "";
	size_t len = 0;

	for (word = setting->words; word && *word; word++)
		len += scnprintf(words + len, sizeof(words) - len, " %s", *word);
	if (setting->max)
		scnprintf(words, sizeof(words), " from %llu to %llu%s",
			  setting->min, setting->max, setting->size ? ", or auto" : "");

	pr_info_ratelimited("%s: refused with error %d; it takes %s%s\n",
			    setting->name, -err, setting->type->expects, words);
}

static void sp_adjust_default_tracers(struct sp_settings *settings)
{
	unsigned int id;

	for (id = 0; id < SP_NR_TRACERS; id++) {
		if (tracer_options[id]->private)
			settings->tracers &= ~BIT(id);
		if (settings->tracers & BIT(id))
			settings->tracers |= tracer_options[id]->implies |
					     tracer_options[id]->requires;
	}
}

int sp_settings_set(struct sp_settings *settings,
		    const struct sp_setting *setting, char *text)
{
	void *value = (void *)settings + setting->offset;
	int err;

	text = sp_trim(text);
	if (setting->size && !strcasecmp(text, "auto")) {
		/* No instance has this value, so a new one is made. */
		if (settings->fixed & setting->size)
			*(u64 *)value = 0;
		settings->fixed &= ~setting->size;
		return 0;
	}
	err = setting->type->parse(setting, value, text);
	if (err) {
		sp_settings_explain(setting, err);
		return err;
	}
	settings->fixed |= setting->size;
	if (!settings->private)
		sp_adjust_default_tracers(settings);
	return 0;
}

void sp_settings_show(const struct sp_settings *settings,
		      const struct sp_setting *setting, struct seq_file *m)
{
	setting->type->show(setting, (const void *)settings + setting->offset,
			    m);
}

int sp_settings_check(const struct sp_settings *settings)
{
	if (settings->max_us && settings->min_us > settings->max_us) {
		pr_info_ratelimited("min_us (%llu) is above max_us (%llu)\n",
				    settings->min_us, settings->max_us);
		return -EINVAL;
	}
	return 0;
}
