// SPDX-License-Identifier: GPL-2.0
/* Folded stacks: a line for each, as flamegraph.pl reads them. */
#include "formats/format.h"

/* flamegraph.pl takes a last frame's " 12" for a second weight. */
static bool ends_like_weight(const char *text)
{
	const char *space = strrchr(text, ' ');

	return space && !space[1 + strspn(space + 1, "0123456789.")];
}

/* Steps that differ but read the same get the same word. */
static u32 add_word(struct dict *words, const char *text)
{
	bool spaces = text[0] == ' ' || ends_like_weight(text);
	char *word = escape(text, strlen(text), spaces ? "; " : ";");
	u32 id = dict_add(words, word, strlen(word))->id;

	free(word);
	return id;
}

static int compare_lines(const void *left, const void *right)
{
	const struct dict_entry *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_total(a->total, b->total) ?: compare_u64(a->id, b->id);
}

/* Returns each line's weight in the base of a comparison, by its id. To be freed. */
static total_t *merge_lines(struct dict *lines, struct dict *words, const struct samples *samples)
{
	total_t *base_ns = xzalloc(samples->compared * samples->nr * sizeof(*base_ns));
	u32 *word_of = xreallocarray(NULL, samples->nr_steps, sizeof(*word_of));
	size_t room = 0;
	u32 *line = NULL;

	for (size_t i = 0; i < samples->nr_steps; i++)
		word_of[i] = add_word(words, samples->steps[i].text);
	for (size_t i = 0; i < samples->nr; i++) {
		const struct sample *sample = &samples->samples[i];
		struct dict_entry *entry;

		line = grow(line, &room, sample->nr, sizeof(*line));
		for (u32 j = 0; j < sample->nr; j++)
			line[j] = word_of[sample->steps[j]];
		entry = dict_add(lines, line, sample->nr * sizeof(*line));
		entry->total += sample->ns;
		if (samples->compared)
			base_ns[entry->id] += sample->base_ns;
	}
	free(line);
	free(word_of);
	return base_ns;
}

static void write_folded(FILE *out, const struct profile *profile, const struct options *options)
{
	struct dict lines = {}, words = {};
	struct samples samples;
	total_t *base_ns;
	u64 unit_ns;

	format_samples(&samples, profile, options);
	unit_ns = samples.unit == UNIT_NS ? 1 : NSEC_PER_USEC;
	dict_add(&words, "", 0);	/* never empty, which clang-tidy cannot tell */
	base_ns = merge_lines(&lines, &words, &samples);
	/* Nothing is looked up from here on, so the entries can change places. */
	if (lines.nr)
		qsort(lines.entries, lines.nr, sizeof(void *), compare_lines);

	for (u32 i = 0; i < lines.nr; i++) {
		const struct dict_entry *entry = lines.entries[i];
		const u32 *line = dict_key(&lines, i);

		for (size_t j = 0; j < entry->size / sizeof(*line); j++) {
			if (j)
				fputc(';', out);
			fputs(dict_key(&words, line[j]), out);
		}
		if (samples.compared)
			fprintf(out, " %s", total_text(base_ns[entry->id] / unit_ns).text);
		fprintf(out, " %s\n", total_text(entry->total / unit_ns).text);
	}
	free(base_ns);
	dict_clear(&lines);
	dict_clear(&words);
	samples_free(&samples);
}

const struct format folded_format = {
	.name = "folded",
	.view = VIEW_STACKS,
	.traits = FORMAT_REPEATS,
	.write = write_folded,
};
