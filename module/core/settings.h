/* SPDX-License-Identifier: GPL-2.0 */
/* What an instance is asked to do, and how that is spelled. */
#ifndef SP_SETTINGS_H
#define SP_SETTINGS_H

#include <linux/cpumask.h>
#include <linux/types.h>

#include "../uapi.h"

#define SP_MAX_SETTING	4096
#define SP_MAX_PATH	1024

/* On a host of ordinary size. */
#define SP_USUAL_TASKS	32768ULL
#define SP_USUAL_STACKS	16384ULL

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
};

enum sp_group_by {
	SP_BY_NONE,
	SP_BY_CPU,
	SP_BY_PID,
	SP_BY_TID,
	SP_BY_PIDNS,
	SP_BY_CGROUP,
	SP_BY_CGROUP1,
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

	u64 follow;
	u64 kind;
	u64 state;
	u64 min_us;
	u64 max_us;

	u64 runqlat_by;
	u64 runqlat_unit;
	u64 runqslower_us;
	u64 longrun_us;
	u64 longrun_samples;
	u64 longrun_interval_us;
	u64 longrun_percpu;
	u64 longrun_timer;
	u64 mutex_depth;
	u64 mutex_contended;
	u64 mutex_by_lock;

	u64 kernel_stacks;
	u64 user_stacks;
	u64 user_copy_us;
	u64 user_copy_bytes;
	u64 user_copy_kb;
	u64 usual_events_kb;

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

extern const struct sp_setting sp_setting_table[];	/* ends in a NULL name */
extern const char *const sp_tracer_names[];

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
