/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The backtraces of one run, in a fixed number of places. When they are all
 * taken, every other sample goes, and from then on only half as many stay. The
 * latest is always there, so the run is covered from end to end.
 */
#ifndef SP_SAMPLES_H
#define SP_SAMPLES_H

#include "../uapi.h"

struct sp_samples {
	void *places;
	u32 room;
	u32 depth;
	u32 nr_taken;
	u32 nr_kept;
	u32 stride;
	bool last_is_spare;		/* the next sample takes its place */
	u16 order[SP_MAX_RUN_SAMPLES];	/* the places: those kept, then the free */
};

static inline size_t sp_samples_bytes(u32 room, u32 depth)
{
	return room * (sizeof(struct sp_run_sample) + depth * sizeof(u64));
}

static inline struct sp_run_sample *
sp_samples_at(const struct sp_samples *samples, u32 i)
{
	return samples->places + sp_samples_bytes(samples->order[i], samples->depth);
}

/* Step through the samples that follow a run's record. */
static inline struct sp_run_sample *sp_run_first(const struct sp_run *run)
{
	return (void *)(run + 1);
}

static inline struct sp_run_sample *
sp_run_next(const struct sp_run_sample *sample)
{
	return (void *)(sample->frames + sample->nr);
}

void sp_samples_init(struct sp_samples *samples, void *places, u32 room,
		     u32 depth);
void sp_samples_reset(struct sp_samples *samples);

/**
 * sp_samples_add() - make room for a sample
 * @samples: the samples, with a room of at least one
 * @gap_ns: how long interrupts were off before it
 *
 * Context: Any.
 * Return: the sample, with its gap set, and zeros otherwise.
 */
struct sp_run_sample *sp_samples_add(struct sp_samples *samples, u64 gap_ns);

/* Write them end to end, oldest first. Returns the bytes. */
size_t sp_samples_pack(const struct sp_samples *samples, void *to);

#endif /* SP_SAMPLES_H */
