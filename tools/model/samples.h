/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Weighted lists of frames: what a command's stack view makes, and what folded
 * output and the other formats of stacks are written from.
 */
#ifndef SP_SAMPLES_H
#define SP_SAMPLES_H

#include "model/profile.h"

enum step_kind {
	STEP_NAME,	/* a task, or what stands for one, such as "[hardirq]" */
	STEP_KERNEL,
	STEP_USER,
	STEP_LABEL,	/* "--", "-", "[wait]" and the like */
};

/* One frame of a sample. */
struct step {
	const char *text;		/* printable UTF-8 */
	const struct frame *frame;	/* of STEP_KERNEL and STEP_USER */
	enum step_kind kind;
	bool waker;			/* it belongs to the waker */
};

struct sample {
	const u32 *steps;		/* indexes of samples.steps, root first */
	u32 nr;
	u64 count;			/* of waits, backtraces or acquisitions */
	total_t ns;
	total_t base_ns;		/* if compared: what it was before */
};

/* Starts as { .profile = ... }. Samples with the same steps are merged. */
struct samples {
	const struct profile *profile;
	const char *title;		/* such as "Off-CPU time" */
	const char *type;		/* the same as one word: "off_cpu" */
	enum time_unit unit;		/* of weights in folded output */
	bool compared;			/* each sample has two weights */
	struct sample *samples;
	size_t nr;
	struct step *steps;
	size_t nr_steps;

	bool waker;			/* for the steps that are pushed next */

	/* Private. */
	struct dict sample_keys, step_keys, texts;
	size_t sample_room, step_room, path_room;
	u32 *path;
	u32 depth;
};

/* A view pushes the steps of a sample, root first, and then commits it. */
void samples_push_name(struct samples *samples, u32 string);
void samples_push_label(struct samples *samples, const char *text);
void samples_push_frame(struct samples *samples, u32 frame);
void samples_push_stack(struct samples *samples, u32 stack, bool innermost_first);
struct sample *samples_commit(struct samples *samples, u64 count, total_t ns);
void samples_free(struct samples *samples);

/* A frame's name, with its offset if it has one. To be freed. */
char *frame_text(const struct profile *profile, const struct frame *frame);

#endif /* SP_SAMPLES_H */
