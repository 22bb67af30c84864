// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "../lib/hist.h"
#include "../lib/memory.h"
#include "settings.h"
#include "values.h"

#define DAY_US		(24 * 3600 * 1000000ULL)
#define ALL_STATES	(BIT(SP_NR_STATES) - 1)
#define USUAL_TRACERS	(BIT(SP_TRACER_MUTEX) - 1)

const char *const sp_tracer_names[] = {
	"offcpu", "offwake", "runqlat", "runqslower", "longrun", "mutex",
	"threads", NULL
};

static const char *const states[] = { "R", "S", "D", "I", "T", NULL };
static const char *const kinds[] = { "all", "user", "kernel", NULL };
static const char *const units[] = { "ns", "us", "ms", NULL };
static const char *const groups[] = {
	"none", "cpu", "pid", "tid", "pidns", "cgroup", "cgroup1", NULL
};

#define SETTING(field, kind, ...) {					\
	.name = #field,							\
	.type = &sp_value_##kind,					\
	.offset = offsetof(struct sp_settings, field),			\
	__VA_ARGS__							\
}

#define NUMBER(field, first, least, most, ...)				\
	SETTING(field, number, .initial = (first), .min = (least),	\
		.max = (most), __VA_ARGS__)

const struct sp_setting sp_setting_table[] = {
	SETTING(tracers, set, .words = sp_tracer_names),
	NUMBER(max_tasks, SP_USUAL_TASKS, 1, SP_MAX_TASKS, .size = SP_SIZE_TASKS),
	NUMBER(max_stacks, SP_USUAL_STACKS, 1, SP_MAX_STACKS, .size = SP_SIZE_STACKS),
	NUMBER(max_rows, 0, 0, SP_MAX_ROWS),
	NUMBER(stack_depth, 127, 1, SP_MAX_DEPTH),
	NUMBER(events_kb, 64, 1, 65536, .size = SP_SIZE_EVENTS),

	SETTING(pid, processes),
	SETTING(tid, threads),
	SETTING(follow, flag),
	SETTING(comm, comm),
	SETTING(cgroup, cgroup),
	SETTING(cpu, cpus),
	SETTING(kind, choice, .words = kinds),
	SETTING(state, set, .words = states, .initial = ALL_STATES, .min = 1),
	NUMBER(min_us, 0, 0, S64_MAX / 1000),
	NUMBER(max_us, 0, 0, S64_MAX / 1000),

	SETTING(runqlat_by, choice, .words = groups),
	SETTING(runqlat_unit, choice, .words = units, .initial = SP_UNIT_US),
	NUMBER(runqslower_us, 10000, 0, DAY_US),
	NUMBER(longrun_us, 100000, 100, DAY_US),
	NUMBER(longrun_samples, 64, 0, SP_MAX_RUN_SAMPLES),
	NUMBER(longrun_interval_us, 10000, 100, DAY_US),
	SETTING(longrun_percpu, flag),
	SETTING(longrun_timer, flag),
	NUMBER(mutex_depth, 1, 1, 64),
	SETTING(mutex_contended, flag),
	SETTING(mutex_by_lock, flag),

	SETTING(kernel_stacks, flag, .initial = 1, .private = true),
	SETTING(user_stacks, flag, .private = true),
	NUMBER(user_copy_us, 1000, 0, DAY_US, .private = true),
	NUMBER(user_copy_bytes, 32768, 0, SP_MAX_COPY_BYTES, .private = true),
	NUMBER(user_copy_kb, 0, 0, 65536, .private = true),
	NUMBER(usual_events_kb, 64, 1, 65536, .private = true),
	{ }
};

struct sp_settings *sp_settings_new(bool private)
{
	const struct sp_setting *setting;
	struct sp_settings *settings;

	settings = kzalloc(sizeof(*settings), SP_GFP);
	if (!settings)
		return NULL;

	for (setting = sp_setting_table; setting->name; setting++) {
		if (setting->initial)
			*(u64 *)((void *)settings + setting->offset) =
				setting->initial;
	}
	settings->private = private;
	settings->tracers = private ? 0 : USUAL_TRACERS;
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

	for (setting = sp_setting_table; setting->name; setting++) {
		if (!strcasecmp(setting->name, name))
			return setting;
	}
	return NULL;
}

static void explain(const struct sp_setting *setting, int err)
{
	const char *const *word;
	char words[96] = "";
	size_t len = 0;

	for (word = setting->words; word && *word; word++)
		len += scnprintf(words + len, sizeof(words) - len, " %s", *word);
	if (setting->type == &sp_value_number)
		scnprintf(words, sizeof(words), " from %llu to %llu%s",
			  setting->min, setting->max, setting->size ? ", or auto" : "");

	pr_info_ratelimited("%s: refused with error %d; it takes %s%s\n",
			    setting->name, -err, setting->type->expects, words);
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
		explain(setting, err);
		return err;
	}
	settings->fixed |= setting->size;

	/* The default instance has a report for each but "threads". */
	if (!settings->private) {
		settings->tracers &= ~BIT(SP_TRACER_THREADS);
		if (settings->tracers & BIT(SP_TRACER_RUNQLAT))
			settings->tracers |= BIT(SP_TRACER_RUNQSLOWER);
	}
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
