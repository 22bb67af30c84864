// SPDX-License-Identifier: GPL-2.0
/*
 * Print what the default instance has counted: the waits of tasks with the
 * given name in offcpu and in offwake, all run-queue waits, and all losses.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../module/uapi.h"

#define INSTANCE "/proc/schedprobe/instance"

static const char *name;
static __u64 offcpu, offwake, runq, losses;

static __u64 waits(const struct sp_party *task, const struct sp_wait_sum *sum)
{
	return strncmp(task->comm, name, SP_COMM_LEN) ? 0 : sum->count;
}

static void add(int type, const void *payload)
{
	const struct sp_offwake_row *wake = payload;
	const struct sp_offcpu_row *off = payload;
	const struct sp_counter *counter = payload;
	const struct sp_runq_cpu *cpu = payload;

	switch (type) {
	case SP_REC_OFFCPU:
		offcpu += waits(&off->task, &off->sum);
		break;
	case SP_REC_OFFWAKE:
		offwake += waits(&wake->task, &wake->sum);
		break;
	case SP_REC_RUNQ_CPU:
		for (int i = 0; i < SP_HIST_BUCKETS; i++)
			runq += cpu->hist.buckets[i];
		break;
	case SP_REC_COUNTER:
		losses += counter->kind == SP_COUNTER_LOSS && counter->value;
		break;
	}
}

int main(int argc, char **argv)
{
	FILE *file = fopen(INSTANCE, "r+");
	struct sp_rec rec = { 0 };
	void *payload = NULL;

	if (argc != 2)
		errx(2, "usage: benchcount NAME");
	name = argv[1];
	if (!file || dprintf(fileno(file), "hello %d", SP_PROTOCOL) < 0 ||
	    dprintf(fileno(file), "default") < 0)
		err(1, INSTANCE);

	while (fread(&rec, sizeof(rec), 1, file) && rec.type != SP_REC_END) {
		size_t size = rec.size - sizeof(rec);

		payload = realloc(payload, rec.size);
		if (!payload || fread(payload, 1, size, file) != size)
			break;
		add(rec.type, payload);
	}
	if (rec.type != SP_REC_END)
		errx(1, "the snapshot is cut short");
	printf("%llu %llu %llu %llu\n", offcpu, offwake, runq, losses);
	return 0;
}
