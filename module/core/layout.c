// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "../lib/memory.h"
#include "../stacks/user_rules.h"
#include "copier.h"
#include "layout.h"
#include "locals.h"
#include "untracked.h"

/* What an instance may take on a large host, with its sizes as they come. */
#define BASE_BYTES	(16 * SZ_1M)
#define CPU_BYTES	SZ_1M
/* Out of those, for what the module itself needs. */
#define BASE_RESERVE	SZ_512K
#define CPU_RESERVE	SZ_128K

#define MIN_AUTO_ROWS	8192
#define MAX_AUTO_ROWS	(1 << 20)
#define DRAINED_ROWS	65536
/* Each CPU takes free rows in batches. All of those are at most this part of a table. */
#define MAX_SPARE_ROWS	32
#define SPARE_PART	64

/* A private instance's waits only have to last until the next drain. */
#define CPU_WAITS_KB	64
#define SHARED_WAITS_KB	2048

/* On hosts with more CPUs than this, each has less for events, down to that much. */
#define EVENTS_CPUS	8
#define CPU_EVENTS_KB	256ULL

#define CPU_COPY_KB	384
#define SHARED_COPY_KB	2048

/* One pass over the parts that all CPUs share, to measure or to allocate them. */
struct sp_pass {
	struct sp_instance *inst;
	bool allocates;
	size_t bytes;
	int err;
};

/* A size that the settings leave open, and the least that is of use. */
struct sp_open_size {
	u64 *value;
	u64 least;
};

/* NULL while measuring, and after a failure. */
static void *sp_take(struct sp_pass *pass, size_t bytes)
{
	struct sp_instance *inst = pass->inst;
	void *block = NULL;

	pass->bytes += PAGE_ALIGN(bytes);
	if (!pass->allocates || !bytes || pass->err)
		return NULL;

	if (!WARN_ON_ONCE(inst->nr_blocks == SP_MAX_BLOCKS))
		block = sp_vzalloc(bytes);
	if (block)
		inst->blocks[inst->nr_blocks++] = block;
	else
		pass->err = -ENOMEM;
	return block;
}

static void sp_lay_out_rows(struct sp_pass *pass, struct sp_rows *rows)
{
	const struct sp_instance *inst = pass->inst;
	u32 size = sp_node_size(rows->type->size), capacity = inst->nr_rows;
	bool drained = inst->settings->private;
	size_t bitmap_bytes = BITS_TO_LONGS(inst->settings->max_tasks + 1) * sizeof(long);
	void *cells = sp_take(pass, sp_pool_bytes(capacity, size) + bitmap_bytes);

	if (cells) {
		sp_pool_init(&rows->table.pool, cells, capacity, size);
		rows->table.pool.batch =
			clamp_t(u32, capacity / SPARE_PART / nr_cpu_ids, 1, MAX_SPARE_ROWS);
		rows->planted = cells + sp_pool_bytes(capacity, size);
	}
	rows->kick_at = drained ? capacity / 4 : capacity - capacity / 16;
	if (!drained)
		rows->kept = sp_take(pass, (inst->settings->max_tasks + 1) *
					   sizeof(*rows->kept));
}

static void sp_lay_out(struct sp_pass *pass)
{
	struct sp_instance *inst = pass->inst;
	const struct sp_settings *settings = inst->settings;
	u32 nr_stacks = inst->profiling || inst->all_tasks ? settings->max_stacks : 1;
	const struct sp_tracer *tracer;
	struct sp_rows *rows;
	size_t bytes;
	void *block;

	block = sp_take(pass, sp_tasks_bytes(settings->max_tasks));
	if (block)
		sp_tasks_init(&inst->tasks, block, settings->max_tasks);
	block = sp_take(pass, sp_stacks_bytes(nr_stacks));
	if (block)
		sp_stacks_init(&inst->stacks, block, nr_stacks);
	if (inst->profiling)
		inst->untracked = sp_take(pass, SP_UNTRACKED_BYTES);
	if (IS_ENABLED(CONFIG_X86_64) && sp_copier_bytes(inst))
		inst->user_rules = sp_take(pass, sizeof(*inst->user_rules));

	sp_for_each_tracer(tracer, inst) {
		bytes = tracer->task_bytes ? tracer->task_bytes(inst) : 0;
		block = sp_take(pass, sp_pool_bytes(settings->max_tasks, bytes));
		inst->task_data[tracer->id] = block;
		block = sp_take(pass, tracer->bytes ? tracer->bytes(inst) : 0);
		inst->data[tracer->id] = block;
		if (block && tracer->init)
			tracer->init(inst);
	}
	if (inst->nr_tables)
		inst->taken = sp_take(pass, settings->max_tasks * sizeof(*inst->taken));
	sp_for_each_table(rows, inst)
		sp_lay_out_rows(pass, rows);
}

/* Of the whole instance, with its sizes as they stand. */
static size_t sp_layout_bytes(struct sp_instance *inst)
{
	struct sp_pass pass = { .inst = inst };

	sp_lay_out(&pass);
	return pass.bytes + inst->nr_cpus * PAGE_ALIGN(sp_local_bytes(inst));
}

static u64 sp_count_threads(void)
{
	u64 count = 0;
	int nr = 0;

	do {
		rcu_read_lock();
		nr = pid_nr(find_ge_pid(nr + 1, &init_pid_ns));
		rcu_read_unlock();
		count += !!nr;
	} while (nr && !sp_should_stop());
	return count;
}

/* The tables of rows share what the other parts leave. */
static u64 sp_usual_rows(struct sp_instance *inst, u64 threads)
{
	long room = BASE_BYTES - BASE_RESERVE + (long)inst->nr_cpus * (CPU_BYTES - CPU_RESERVE);
	u64 most = inst->settings->private ? DRAINED_ROWS : MAX_AUTO_ROWS;
	u64 waits_kb = inst->settings->waits_kb;
	long row_bytes = 0;
	struct sp_rows *rows;

	sp_for_each_table(rows, inst)
		row_bytes += sp_node_size(rows->type->size);
	/* Single waits have a budget of their own. */
	inst->settings->waits_kb = 0;
	room = min_t(long, room, sp_memory_total() / 32) - sp_layout_bytes(inst);
	inst->settings->waits_kb = waits_kb;
	return max(clamp_t(u64, max(room, 0L) / max(row_bytes, 1L), MIN_AUTO_ROWS, most),
		   min_t(u64, 2 * threads, SP_MAX_ROWS));
}

/*
 * Give each open size its value for this host, and list it in @open. A thread
 * takes some 32 KiB, so memory limits how many there can be. Beyond that, hosts
 * with more CPUs have more threads, and the present number may yet double.
 */
static unsigned int sp_set_usual_sizes(struct sp_instance *inst, struct sp_open_size *open)
{
	u64 most = roundup_pow_of_two(sp_memory_total() / SZ_32K);
	u64 threads = sp_count_threads(), cpus = inst->nr_cpus;
	struct sp_settings *settings = inst->settings;
	unsigned int nr = 0;
	u64 usual;

	if (!(settings->fixed & SP_SIZE_TASKS)) {
		usual = min(most, max(SP_USUAL_TASKS, 2048 * cpus));
		settings->max_tasks = min_t(u64, max(usual, 2 * threads), SP_MAX_TASKS);
		open[nr++] = (struct sp_open_size){ &settings->max_tasks,
						    threads + threads / 4 + 512 };
	}
	if (!(settings->fixed & SP_SIZE_STACKS)) {
		usual = min(most, max(SP_USUAL_STACKS, 512 * cpus));
		settings->max_stacks = min_t(u64, usual, SP_MAX_STACKS);
		open[nr++] = (struct sp_open_size){ &settings->max_stacks, 1024 };
	}
	if (!(settings->fixed & SP_SIZE_EVENTS)) {
		usual = max(settings->usual_events_kb * EVENTS_CPUS / cpus, CPU_EVENTS_KB);
		settings->events_kb = min(settings->usual_events_kb, usual);
		open[nr++] = (struct sp_open_size){ &settings->events_kb, 16 };
	}
	if (!(settings->fixed & SP_SIZE_WAITS)) {
		usual = settings->private ? SHARED_WAITS_KB + CPU_WAITS_KB * cpus :
					    SP_USUAL_WAITS_KB;
		settings->waits_kb = min_t(u64, usual, sp_memory_total() / SZ_1K / 64);
		open[nr++] = (struct sp_open_size){ &settings->waits_kb, 128 };
	}
	if (!settings->user_copy_kb) {
		settings->user_copy_kb = CPU_COPY_KB + SHARED_COPY_KB / cpus;
		open[nr++] = (struct sp_open_size){ &settings->user_copy_kb, 64 };
	}
	inst->nr_rows = settings->max_rows;
	if (!inst->nr_rows) {
		inst->nr_rows = sp_usual_rows(inst, threads);
		open[nr++] = (struct sp_open_size){ &inst->nr_rows, 1024 };
	}
	return nr;
}

static u64 sp_halved(const struct sp_open_size *size)
{
	return min(*size->value, max(*size->value / 2, size->least));
}

/* Halve the size that saves most. Returns false if none saves anything. */
static bool sp_shrink(struct sp_instance *inst, const struct sp_open_size *open,
		      unsigned int nr)
{
	size_t least = sp_layout_bytes(inst), bytes;
	const struct sp_open_size *best = NULL;
	u64 value;

	for (; nr--; open++) {
		value = *open->value;
		*open->value = sp_halved(open);
		bytes = sp_layout_bytes(inst);
		*open->value = value;
		if (bytes < least) {
			least = bytes;
			best = open;
		}
	}
	if (best)
		*best->value = sp_halved(best);
	return best;
}

int sp_layout_alloc(struct sp_instance *inst)
{
	struct sp_pass pass = { .inst = inst, .allocates = true };
	size_t room = sp_memory_spare() / 4, usual, bytes;
	struct sp_open_size open[6];
	unsigned int nr_open;

	inst->nr_cpus = num_online_cpus();
	nr_open = sp_set_usual_sizes(inst, open);
	if (!inst->tracers)
		return 0;

	usual = sp_layout_bytes(inst);
	while (sp_layout_bytes(inst) > room && sp_shrink(inst, open, nr_open))
		;
	bytes = sp_layout_bytes(inst);
	inst->shrunk_bytes = usual - bytes;

	if (!sp_memory_claim(bytes))
		return -ENOMEM;
	sp_lay_out(&pass);
	atomic_long_set(&inst->bytes, pass.bytes);
	pass.err = pass.err ?: sp_locals_attach(inst);
	sp_memory_unclaim(bytes);
	return pass.err;
}

void sp_layout_free(struct sp_instance *inst)
{
	sp_locals_detach(inst);
	while (inst->nr_blocks)
		vfree(inst->blocks[--inst->nr_blocks]);
}
