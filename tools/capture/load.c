// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "capture/load.h"

#define SECTOR_BYTES	512

/* The numbers of a line of /proc/diskstats after the name, and of /proc/stat. */
enum {
	DISK_READS, DISK_READ_SECTORS = 2, DISK_READ_MS,
	DISK_WRITES, DISK_WRITTEN_SECTORS = 6, DISK_WRITE_MS,
	DISK_IN_FLIGHT, DISK_BUSY_MS, NR_DISK_NUMBERS
};

enum { CPU_IDLE = 3, CPU_IOWAIT, CPU_IRQ, CPU_SOFTIRQ, CPU_STEAL, NR_CPU_NUMBERS };

struct load {
	struct profile *profile;
	struct dict before;	/* by the name of a line and a column: its last value */
	struct dict now;
	bool started;
	u64 refaults, reclaimed;

	/* While /proc/softirqs is read: by column, a CPU and the most that one kind ran there. */
	struct softirq_column {
		u32 cpu;
		u64 most;
	} *columns;
	size_t nr_columns, room;
};

/* By how much a counter has risen. Some have 32 bits, and a device can be made anew. */
static u64 rise(struct load *load, const char *name, u32 column, u64 value)
{
	char key[96];
	size_t size = min_u64(snprintf(key, sizeof(key), "%u %s", column, name), sizeof(key) - 1);
	const struct dict_entry *before = dict_find(&load->before, key, size);

	if (value)
		dict_add(&load->now, key, size)->value = value;
	return load->started ? excess(value, before ? before->value : 0) : 0;
}

static void read_rises(struct load *load, const char *name, char *text, u64 *rises, u32 nr)
{
	for (u32 i = 0; i < nr; i++)
		rises[i] = rise(load, name, i, strtoull(text, &text, 10));
}

static bool read_mapper(const char *disk, const char *name, char *line, size_t size)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/block/%s/dm/%s", disk, name);
	return starts_with(disk, "dm-") && read_line(path, line, size);
}

static void add_disk(struct load *load, char *line)
{
	struct device_row row = {};
	u64 rises[NR_DISK_NUMBERS];
	char text[128], *numbers;
	const char *name;

	list_next(&line);
	list_next(&line);
	name = list_next(&line);
	if (!name || !line)
		return;
	read_rises(load, name, line, rises, NR_DISK_NUMBERS);
	numbers = line;
	for (int i = 0; i <= DISK_IN_FLIGHT; i++)
		row.in_flight = (u32)strtoul(numbers, &numbers, 10);
	row.requests = rises[DISK_READS] + rises[DISK_WRITES];
	row.suspended = read_mapper(name, "suspended", text, sizeof(text)) && streq(text, "1");
	if (!load->started || (!row.requests && !row.in_flight && !row.suspended))
		return;

	row.name = profile_add_name(load->profile, name, strlen(name));
	if (read_mapper(name, "name", text, sizeof(text)))
		row.label = profile_add_name(load->profile, text, sizeof(text));
	row.bytes = (rises[DISK_READ_SECTORS] + rises[DISK_WRITTEN_SECTORS]) * SECTOR_BYTES;
	row.request_ns = (rises[DISK_READ_MS] + rises[DISK_WRITE_MS]) * NSEC_PER_MSEC;
	row.busy_ns = rises[DISK_BUSY_MS] * NSEC_PER_MSEC;
	table_add(&load->profile->tables[TABLE_DEVICES], &row);
}

static void add_cpu(struct load *load, char *line)
{
	u64 tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK), rises[NR_CPU_NUMBERS], all = 0;
	const char *name = list_next(&line);

	if (!name || !line || !starts_with(name, "cpu") || streq(name, "cpu"))
		return;
	read_rises(load, name, line, rises, NR_CPU_NUMBERS);
	for (int i = 0; i < NR_CPU_NUMBERS; i++)
		all += rises[i];
	if (!load->started)
		return;
	table_add(&load->profile->tables[TABLE_CPUS], &(struct cpu_row){
		.cpu = (u32)strtoul(name + strlen("cpu"), NULL, 10),
		.all_ns = all * tick_ns,
		.idle_ns = (rises[CPU_IDLE] + rises[CPU_IOWAIT]) * tick_ns,
		.irq_ns = rises[CPU_IRQ] * tick_ns,
		.softirq_ns = rises[CPU_SOFTIRQ] * tick_ns,
		.steal_ns = rises[CPU_STEAL] * tick_ns,
	});
}

/* The kernel counts the runs of each kind, and not their time. Some come with every tick. */
static u64 weight_of(const char *softirq)
{
	if (starts_with(softirq, "SCHED") || starts_with(softirq, "RCU"))
		return 1;
	return strstr(softirq, "TIMER") ? 4 : 16;
}

/* The first line names the CPUs, and each other has one kind's counts. */
static void add_softirq(struct load *load, char *line)
{
	char *name = list_next(&line);

	for (; name && starts_with(name, "CPU"); name = list_next(&line)) {
		load->columns = grow(load->columns, &load->room, load->nr_columns + 1,
				     sizeof(*load->columns));
		load->columns[load->nr_columns++] =
			(struct softirq_column){ (u32)strtoul(name + strlen("CPU"), NULL, 10) };
	}
	for (u32 i = 0; name && line && i < load->nr_columns; i++) {
		struct softirq_column *column = &load->columns[i];
		u64 count = rise(load, name, i, strtoull(line, &line, 10)) * weight_of(name);

		if (count <= column->most)
			continue;
		column->most = count;
		table_add(&load->profile->tables[TABLE_CPUS], &(struct cpu_row){
			column->cpu, profile_add_name(load->profile, name, strcspn(name, ":"))
		});
	}
}

static void add_paging(struct load *load, char *line)
{
	const char *name = list_next(&line);

	if (line && (streq(name, "workingset_refault") || streq(name, "workingset_refault_file")))
		load->refaults += rise(load, name, 0, strtoull(line, NULL, 10));
	/* These leave out what cgroups give up for their own limits. */
	if (line && (starts_with(name, "pgsteal_kswapd") || starts_with(name, "pgsteal_direct")))
		load->reclaimed += rise(load, name, 0, strtoull(line, NULL, 10));
}

static void read_lines(struct load *load, const char *path, void (*add)(struct load *, char *))
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t room = 0;

	if (!file)
		return;
	while (getline(&line, &room, file) > 0)
		add(load, line);
	free(line);
	fclose(file);
}

void load_update(struct load *load)
{
	load->nr_columns = 0;
	read_lines(load, "/proc/diskstats", add_disk);
	read_lines(load, "/proc/stat", add_cpu);
	read_lines(load, "/proc/softirqs", add_softirq);
	read_lines(load, "/proc/vmstat", add_paging);
	profile_set_counter(load->profile, "host.refaults", SP_COUNTER_TOTAL, "", load->refaults);
	profile_set_counter(load->profile, "host.reclaimed", SP_COUNTER_TOTAL, "", load->reclaimed);
	dict_clear(&load->before);
	load->before = load->now;
	load->now = (struct dict){};
}

struct load *load_begin(struct profile *profile)
{
	struct load *load = xzalloc(sizeof(*load));

	load->profile = profile;
	load_update(load);
	load->started = true;
	return load;
}

void load_free(struct load *load)
{
	if (!load)
		return;
	dict_clear(&load->before);
	free(load->columns);
	free(load);
}
