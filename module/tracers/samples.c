// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "samples.h"

void sp_samples_init(struct sp_samples *samples, void *places, u32 room,
		     u32 depth)
{
	u32 i;

	samples->places = places;
	samples->room = room;
	samples->depth = depth;
	for (i = 0; i < room; i++)
		samples->order[i] = i;
	sp_samples_reset(samples);
}

void sp_samples_reset(struct sp_samples *samples)
{
	samples->nr_taken = 0;
	samples->nr_kept = 0;
	samples->stride = 1;
	samples->last_is_spare = false;
}

/*
 * Keep one of each pair: the first, unless the second ends a longer gap. The
 * gap of a sample that goes passes to the next. Returns what is left of that.
 */
static u64 sp_samples_thin_out(struct sp_samples *samples)
{
	u32 kept = 0, i, chosen;
	u64 carry = 0, second;

	for (i = 0; i < samples->nr_kept; i += 2) {
		carry += sp_samples_at(samples, i)->gap_ns;
		second = i + 1 < samples->nr_kept ?
			 sp_samples_at(samples, i + 1)->gap_ns : 0;
		chosen = i + (second > sp_samples_at(samples, i)->gap_ns);

		sp_samples_at(samples, chosen)->gap_ns =
			chosen == i ? carry : carry + second;
		carry = chosen == i ? second : 0;
		swap(samples->order[kept], samples->order[chosen]);
		kept++;
	}
	samples->nr_kept = kept;
	if (samples->stride < 1U << 31)
		samples->stride *= 2;
	return carry;
}

struct sp_run_sample *sp_samples_add(struct sp_samples *samples, u64 gap_ns)
{
	struct sp_run_sample *sample;

	if (!samples->last_is_spare && samples->nr_kept == samples->room)
		gap_ns += sp_samples_thin_out(samples);
	if (samples->last_is_spare || samples->nr_kept == samples->room)
		gap_ns += sp_samples_at(samples, --samples->nr_kept)->gap_ns;

	samples->last_is_spare = samples->nr_taken++ % samples->stride && !gap_ns;
	sample = sp_samples_at(samples, samples->nr_kept++);
	memset(sample, 0, sizeof(*sample));
	sample->gap_ns = gap_ns;
	return sample;
}

size_t sp_samples_pack(const struct sp_samples *samples, void *to)
{
	const struct sp_run_sample *sample;
	size_t len = 0, bytes;
	u32 i;

	for (i = 0; i < samples->nr_kept; i++) {
		sample = sp_samples_at(samples, i);
		bytes = sp_samples_bytes(1, sample->nr);
		memcpy(to + len, sample, bytes);
		len += bytes;
	}
	return len;
}
