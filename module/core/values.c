// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/namei.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "../lib/memory.h"
#include "../lib/text.h"
#include "values.h"

/* The next item of a list whose items are set apart by commas or spaces. */
static char *sp_value_next_item(char **list)
{
	char *item;

	do {
		item = strsep(list, "," SP_SPACES);
	} while (item && !*item);
	return item;
}

static int sp_value_find_word(const char *const *words, const char *text)
{
	int i;

	for (i = 0; words[i]; i++) {
		if (!strcasecmp(words[i], text))
			return i;
	}
	return -EINVAL;
}

/* The number in @text, times @scale. */
static int sp_value_parse_scaled(const struct sp_setting *setting, void *value,
				 const char *text, u64 scale)
{
	u64 number = 0;
	int err = *text ? kstrtou64(text, 10, &number) : 0;

	/* An empty line clears a limit, but is no value for a size. */
	if (!*text && setting->initial)
		return -EINVAL;
	if (err)
		return err;
	if (number > setting->max / scale || number * scale < setting->min)
		return -ERANGE;
	*(u64 *)value = number * scale;
	return 0;
}

static int sp_value_parse_number(const struct sp_setting *setting, void *value, char *text)
{
	return sp_value_parse_scaled(setting, value, text, 1);
}

static void sp_value_show_number(const struct sp_setting *setting, const void *value,
				 struct seq_file *m)
{
	seq_printf(m, "%llu", *(const u64 *)value);
}

const struct sp_value_type sp_value_number = {
	sp_value_parse_number, sp_value_show_number, "a whole number"
};

static int sp_value_parse_length(const struct sp_setting *setting, void *value, char *text)
{
	static const char *const units[] = { "us", "ms", "s", "m", "h", "d", NULL };
	static const u64 scales[] = {
		1, 1000, 1000000, SP_DAY_US / 24 / 60, SP_DAY_US / 24, SP_DAY_US
	};
	size_t digits = strspn(text, "0123456789");
	int unit = digits ? sp_value_find_word(units, sp_trim(text + digits)) : -1;

	if (unit < 0)
		return sp_value_parse_scaled(setting, value, text, 1);
	text[digits] = '\0';
	return sp_value_parse_scaled(setting, value, text, scales[unit]);
}

const struct sp_value_type sp_value_length = {
	sp_value_parse_length, sp_value_show_number,
	"a whole number of us, ms, s, m, h or d; in us,"
};

static int sp_value_parse_flag(const struct sp_setting *setting, void *value, char *text)
{
	static const char *const words[] = {
		"0", "1", "n", "y", "no", "yes", "off", "on", "false", "true",
		NULL
	};
	int i = sp_value_find_word(words, text);

	if (i < 0)
		return i;
	*(u64 *)value = i % 2;
	return 0;
}

const struct sp_value_type sp_value_flag = {
	sp_value_parse_flag, sp_value_show_number, "0 or 1"
};

static int sp_value_parse_choice(const struct sp_setting *setting, void *value,
				 char *text)
{
	int i = *text ? sp_value_find_word(setting->words, text) : (int)setting->initial;

	if (i < 0)
		return i;
	*(u64 *)value = i;
	return 0;
}

static void sp_value_show_choice(const struct sp_setting *setting, const void *value,
				 struct seq_file *m)
{
	seq_puts(m, setting->words[*(const u64 *)value]);
}

const struct sp_value_type sp_value_choice = {
	sp_value_parse_choice, sp_value_show_choice, "one of"
};

static int sp_value_parse_set(const struct sp_setting *setting, void *value, char *text)
{
	u64 set = 0;
	char *item;
	int i;

	if (!strcasecmp(text, "all") || (!*text && setting->initial)) {
		for (i = 0; setting->words[i]; i++)
			set |= BIT(i);
	} else if (strcasecmp(text, "none")) {
		while ((item = sp_value_next_item(&text))) {
			i = sp_value_find_word(setting->words, item);
			if (i < 0)
				return i;
			set |= BIT(i);
		}
		if (!set)
			return -EINVAL;
	}
	if (set < setting->min)
		return -EINVAL;
	*(u64 *)value = set;
	return 0;
}

static void sp_value_show_set(const struct sp_setting *setting, const void *value,
			      struct seq_file *m)
{
	u64 set = *(const u64 *)value;
	const char *comma = "";
	int i;

	if (!set)
		seq_puts(m, "none");
	for (i = 0; setting->words[i]; i++) {
		if (set & BIT(i)) {
			seq_printf(m, "%s%s", comma, setting->words[i]);
			comma = ",";
		}
	}
}

const struct sp_value_type sp_value_set = {
	sp_value_parse_set, sp_value_show_set, "a list from", true
};

void sp_ids_get(const struct sp_ids *ids)
{
	u32 i;

	for (i = 0; i < ids->nr; i++)
		get_pid(ids->pids[i]);
}

void sp_ids_put(const struct sp_ids *ids)
{
	u32 i;

	for (i = 0; i < ids->nr; i++)
		put_pid(ids->pids[i]);
}

static int sp_value_add_id(struct sp_ids *ids, const char *text, bool process)
{
	struct task_struct *p;
	struct pid *pid;
	int nr, err;

	err = kstrtoint(text, 10, &nr);
	if (err)
		return err;
	if (nr <= 0)
		return -ERANGE;
	if (ids->nr == SP_MAX_IDS)
		return -E2BIG;

	rcu_read_lock();
	pid = find_vpid(nr);
	p = pid_task(pid, PIDTYPE_PID);
	if (p && (!process || p->pid == p->tgid))
		ids->pids[ids->nr++] = get_pid(pid);
	else
		err = -ESRCH;
	rcu_read_unlock();
	return err;
}

static int sp_value_parse_ids(struct sp_ids *value, char *text, bool process)
{
	struct sp_ids ids;
	char *item;
	int err;

	memset(&ids, 0, sizeof(ids));
	while ((item = sp_value_next_item(&text))) {
		err = sp_value_add_id(&ids, item, process);
		if (err) {
			sp_ids_put(&ids);
			return err;
		}
	}
	sp_ids_put(value);
	memcpy(value, &ids, sizeof(ids));
	return 0;
}

static int sp_value_parse_processes(const struct sp_setting *setting, void *value,
				    char *text)
{
	return sp_value_parse_ids(value, text, true);
}

static int sp_value_parse_threads(const struct sp_setting *setting, void *value,
				  char *text)
{
	return sp_value_parse_ids(value, text, false);
}

static void sp_value_show_ids(const struct sp_setting *setting, const void *value,
			      struct seq_file *m)
{
	const struct sp_ids *ids = value;
	u32 i;

	for (i = 0; i < ids->nr; i++)
		seq_printf(m, "%s%d", i ? "," : "", pid_vnr(ids->pids[i]));
}

const struct sp_value_type sp_value_processes = {
	sp_value_parse_processes, sp_value_show_ids, "up to 64 ids of processes that exist", true
};

const struct sp_value_type sp_value_threads = {
	sp_value_parse_threads, sp_value_show_ids, "up to 64 ids of threads that exist", true
};

static int sp_value_parse_comm(const struct sp_setting *setting, void *value, char *text)
{
	char comm[SP_COMM_LEN] = "";
	size_t len = 0;
	char c;

	while ((c = *text++)) {
		if (c == '\\' && text[0] == 'x' && isxdigit(text[1]) &&
		    isxdigit(text[2])) {
			c = hex_to_bin(text[1]) << 4 | hex_to_bin(text[2]);
			text += 3;
		}
		if (!c)
			return -EINVAL;
		/* The kernel cuts a task's name in the same way. */
		if (len < sizeof(comm) - 1)
			comm[len++] = c;
	}
	memcpy(value, comm, sizeof(comm));
	return 0;
}

static void sp_value_show_comm(const struct sp_setting *setting, const void *value,
			       struct seq_file *m)
{
	const char *comm = value;
	size_t len = strlen(comm), i;

	/* A space at either end would not survive being written back. */
	for (i = 0; i < len; i++) {
		if (comm[i] == ' ' && (!i || i == len - 1))
			seq_puts(m, "\\x20");
		else
			sp_seq_escape(m, comm + i, 1);
	}
}

const struct sp_value_type sp_value_comm = {
	sp_value_parse_comm, sp_value_show_comm, "a task's name"
};

static int sp_value_find_cgroup(struct sp_cgroup_filter *filter, const char *text)
{
	struct path path;
	int err;

	if (strlen(text) >= sizeof(filter->text))
		return -ENAMETOOLONG;
	memcpy(filter->text, text, strlen(text));

	err = kern_path(text, LOOKUP_FOLLOW | LOOKUP_DIRECTORY, &path);
	if (err)
		return err;
	err = sp_cgroup_path_of(&filter->path, path.dentry);
	path_put(&path);
	return err;
}

static int sp_value_parse_cgroup(const struct sp_setting *setting, void *value,
				 char *text)
{
	struct sp_cgroup_filter *filter = kzalloc(sizeof(*filter), SP_GFP);
	int err;

	if (!filter)
		return -ENOMEM;

	err = *text ? sp_value_find_cgroup(filter, text) : 0;
	if (!err)
		memcpy(value, filter, sizeof(*filter));
	kfree(filter);
	return err;
}

static void sp_value_show_cgroup(const struct sp_setting *setting, const void *value,
				 struct seq_file *m)
{
	const struct sp_cgroup_filter *filter = value;

	sp_seq_escape(m, filter->text, sizeof(filter->text));
}

const struct sp_value_type sp_value_cgroup = {
	sp_value_parse_cgroup, sp_value_show_cgroup,
	"the directory of a cgroup, v2 or in a v1 hierarchy with a controller"
};

static int sp_value_add_cpus(struct cpumask *mask, char *range)
{
	const char *from = strsep(&range, "-");
	unsigned int first, last;
	int err;

	err = kstrtouint(from, 10, &first) ?:
	      kstrtouint(range ?: from, 10, &last);
	if (err)
		return err;
	if (first > last)
		return -EINVAL;
	for (; first <= last; first++) {
		if (first >= nr_cpu_ids || !cpu_possible(first))
			return -ERANGE;
		cpumask_set_cpu(first, mask);
	}
	return 0;
}

static int sp_value_parse_cpus(const struct sp_setting *setting, void *value, char *text)
{
	struct sp_cpu_filter *filter = kzalloc(sizeof(*filter), SP_GFP);
	char *item;
	int err = 0;

	if (!filter)
		return -ENOMEM;

	while (!err && (item = sp_value_next_item(&text))) {
		filter->set = true;
		err = sp_value_add_cpus(&filter->mask, item);
	}
	if (!err)
		memcpy(value, filter, sizeof(*filter));
	kfree(filter);
	return err;
}

static void sp_value_show_cpus(const struct sp_setting *setting, const void *value,
			       struct seq_file *m)
{
	const struct sp_cpu_filter *filter = value;
	const char *comma = "";
	unsigned int cpu;

	for_each_cpu(cpu, &filter->mask) {
		seq_printf(m, "%s%u", comma, cpu);
		comma = ",";
	}
}

const struct sp_value_type sp_value_cpus = {
	sp_value_parse_cpus, sp_value_show_cpus, "a list of this machine's CPUs, such as 0,4-7", true
};
