// SPDX-License-Identifier: GPL-2.0
#include "model/samples.h"

char *frame_text(const struct profile *profile, const struct frame *frame)
{
	const char *name = profile_string(profile, frame->name);

	return frame->offset ? xasprintf("%s+0x%x", name, frame->offset) : xasprintf("%s", name);
}

/* Returns the step if it is new, for the caller to fill in its text. */
static struct step *push(struct samples *s, enum step_kind kind, u32 id)
{
	const u32 key[] = { kind << 1 | s->waker, id };
	u32 index = dict_add(&s->step_keys, key, sizeof(key))->id;

	s->path = grow(s->path, &s->path_room, s->depth + 1, sizeof(*s->path));
	s->path[s->depth++] = index;
	if (index < s->nr_steps)
		return NULL;
	s->steps = grow(s->steps, &s->step_room, ++s->nr_steps, sizeof(*s->steps));
	s->steps[index] = (struct step){ .kind = kind, .waker = s->waker };
	return &s->steps[index];
}

void samples_push_name(struct samples *s, u32 string)
{
	struct step *step = push(s, STEP_NAME, string);

	if (step)
		step->text = string ? profile_string(s->profile, string) : "[no name]";
}

void samples_push_label(struct samples *s, const char *text)
{
	const struct dict_entry *entry = dict_add(&s->texts, text, strlen(text));
	struct step *step = push(s, STEP_LABEL, entry->id);

	if (step)
		step->text = entry->key;
}

void samples_push_frame(struct samples *s, u32 id)
{
	const struct frame *frame = profile_frame(s->profile, id);
	struct step *step = push(s, frame->flags & FRAME_USER ? STEP_USER : STEP_KERNEL, id);
	char *text;

	if (!step)
		return;
	text = frame_text(s->profile, frame);
	step->text = dict_add(&s->texts, text, strlen(text))->key;
	step->frame = frame;
	free(text);
}

void samples_push_stack(struct samples *s, u32 id, bool innermost_first)
{
	struct stack stack = profile_stack(s->profile, id);

	for (u32 i = 0; i < stack.nr; i++)
		samples_push_frame(s, stack.frames[innermost_first ? i : stack.nr - 1 - i]);
}

struct sample *samples_commit(struct samples *s, u64 count, total_t ns)
{
	u32 index = dict_add(&s->sample_keys, s->path, s->depth * sizeof(*s->path))->id;

	if (index == s->nr) {
		s->samples = grow(s->samples, &s->sample_room, ++s->nr, sizeof(*s->samples));
		s->samples[index] = (struct sample){ dict_key(&s->sample_keys, index), s->depth };
	}
	s->samples[index].count += count;
	s->samples[index].ns += ns;
	s->depth = 0;
	s->waker = false;
	return &s->samples[index];
}

void samples_free(struct samples *s)
{
	dict_clear(&s->sample_keys);
	dict_clear(&s->step_keys);
	dict_clear(&s->texts);
	free(s->samples);
	free(s->steps);
	free(s->path);
}
