/* SPDX-License-Identifier: GPL-2.0 */
/* What an instance is asked to do, and how that is spelled. */
#ifndef SP_SETTINGS_H
#define SP_SETTINGS_H

#include <linux/cpumask.h>
#include <linux/types.h>

#include "../uapi.h"

#define SP_MAX_SETTING	4096
#define SP_MAX_PATH	1024
#define SP_DAY_US	(24 * 3600 * 1000000ULL)

/* On a host of ordinary size. */
#define SP_USUAL_TASKS	32768ULL
#define SP_USUAL_STACKS	16384ULL
#define SP_USUAL_WAITS_KB	8192ULL

struct pid;
struct seq_file;

enum sp_kind {
	SP_KIND_ALL,
	SP_KIND_USER,
	SP_KIND_KERNEL,
};

/* Sizes that follow the host unless a number is given for them. */
enum sp_size {
	SP_SIZE_TASKS = 1,
	SP_SIZE_STACKS = 2,
	SP_SIZE_EVENTS = 4,
	SP_SIZE_WAITS = 8,
};

/* Holds a reference to each, so that a number that is used again is no match. */
struct sp_ids {
	u32 nr;
	struct pid *pids[SP_MAX_IDS];
};

struct sp_cgroup_filter {
	char text[SP_MAX_PATH];		/* as it was written; "" for no filter */
	struct sp_cgroup_path path;
};

struct sp_cpu_filter {
	bool set;
	struct cpumask mask;
};

/* The values of one tracer's own settings. It lays a struct of u64 over them. */
struct sp_tracer_settings {
	u64 values[6];
};

/* Unused bytes are zero, so that two of these can be compared as memory. */
struct sp_settings {
	bool private;
	unsigned int fixed;		/* the enum sp_size that were given */
	u64 tracers;
	u64 max_tasks;
	u64 max_stacks;
	u64 max_rows;
	u64 stack_depth;
	u64 events_kb;
	u64 waits_kb;

	u64 follow;
	u64 kind;
	u64 state;
	u64 min_us;
	u64 max_us;

	struct sp_tracer_settings of_tracer[SP_NR_TRACERS];

	u64 comm_prefix;
	u64 kernel_stacks;
	u64 user_stacks;
	u64 user_copy_us;
	u64 user_copy_bytes;
	u64 user_copy_kb;
	u64 usual_events_kb;
	u64 batch;

	char comm[SP_COMM_LEN];
	struct sp_ids pid;
	struct sp_ids tid;
	struct sp_cpu_filter cpu;
	struct sp_cgroup_filter cgroup;
};

struct sp_setting;

/* How one kind of value is read and written. @text has no outer spaces. */
struct sp_value_type {
	int (*parse)(const struct sp_setting *setting, void *value, char *text);
	void (*show)(const struct sp_setting *setting, const void *value,
		     struct seq_file *m);
	const char *expects;
	bool list;		/* two values with a comma between are one */
};

struct sp_setting {
	const char *name;
	const struct sp_value_type *type;
	size_t offset;
	u64 initial;
	u64 min;
	u64 max;
	const char *const *words;	/* of a choice or a set; ends in NULL */
	enum sp_size size;		/* or 0 */
	bool private;
};

/*
 * The entry for the setting TRACER_FIELD, which is kept in @field of a struct
 * sp_TRACER_settings. @kind is one of those in values.h.
 */
#define SP_TRACER_SETTING(id, tracer, field, kind, ...) {		\
	.name = #tracer "_" #field,					\
	.type = &sp_value_##kind,					\
	.offset = offsetof(struct sp_settings, of_tracer[id]) +		\
		  offsetof(struct sp_##tracer##_settings, field) +	\
		  BUILD_BUG_ON_ZERO(sizeof(struct sp_##tracer##_settings) > \
				    sizeof(struct sp_tracer_settings)),	\
	__VA_ARGS__							\
}

/*
 * Make a setting a module parameter too. It stays out of sysfs, where it would
 * go stale when a control changes the setting.
 */
#define SP_PARAM(name, text)						\
	static char *name##_text;					\
	module_param_named(name, name##_text, charp, 0);		\
	MODULE_PARM_DESC(name, text)

/* How users turn a tracer on, and set it up. */
struct sp_tracer_options {
	const char *name;
	const struct sp_setting *settings;	/* NULL, or ends in a NULL name */
	bool by_default;	/* a plain insmod runs it */
	bool private;		/* it has no report file, so the default instance never runs it */
	unsigned int implies;	/* a bit for each tracer that the default instance adds to it */
	unsigned int requires;	/* the same, for those with lower ids that it cannot do without */
};

/* For every tracer, before any other function here is called. */
void sp_settings_add_tracer(enum sp_tracer_id id, const struct sp_tracer_options *options);

extern const char *sp_tracer_names[SP_NR_TRACERS + 1];	/* ends in NULL */

/* The common settings, then those of each tracer. NULL after the last. */
const struct sp_setting *sp_setting_at(unsigned int index);

struct sp_settings *sp_settings_new(bool private);
struct sp_settings *sp_settings_copy(const struct sp_settings *from);
void sp_settings_free(struct sp_settings *settings);

/* Whether all values are the same, whoever chose them. */
bool sp_settings_equal(const struct sp_settings *a, const struct sp_settings *b);

const struct sp_setting *sp_setting_find(const char *name);

/* A failure changes nothing but @text, and logs its cause. */
int sp_settings_set(struct sp_settings *settings,
		    const struct sp_setting *setting, char *text);
void sp_settings_show(const struct sp_settings *settings,
		      const struct sp_setting *setting, struct seq_file *m);

/* Whether the settings make sense together. */
int sp_settings_check(const struct sp_settings *settings);

#endif /* SP_SETTINGS_H */
