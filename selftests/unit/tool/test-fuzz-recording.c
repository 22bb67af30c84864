// SPDX-License-Identifier: GPL-2.0
/* Damaged recordings, through the loader and the views. */
#include "fuzz.h"

#define INPUTS	3000

/* Two chunks of one trace. */
static struct bytes example_file(bool packed)
{
	struct bytes file, member;
	FILE *out = xmemstream(&file.data, &file.size);
	struct profile chunk;

	example_chunk(&chunk);
	for (int i = 0; i < 2; i++) {
		chunk.partial = !i;
		member = packed ? saved(&chunk) : unpacked(saved(&chunk));
		fwrite(member.data, 1, member.size, out);
		free(member.data);
		chunk.start_ns = chunk.end_ns;
		chunk.end_ns += NSEC_PER_SEC;
		chunk.realtime_ns += NSEC_PER_SEC;
	}
	fclose(out);
	profile_free(&chunk);
	return file;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	write_corpus("corpus/text", example_file(false));
	write_corpus("corpus/packed", example_file(true));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_recording(data, size);
	return 0;
}

/* Puts words that a recording could have in the place of some of its own. */
static char *mutate_text(const char *whole)
{
	static const char *const words[] = {
		"", "0", "1", "2", "3", "7", "19", "335", "336", "4294967295", "9223372036854775808",
		"18446744073709551615", "unknown", "idle", "cpu", "ms", "\xff", "</script><!--",
		"\t", "\n",
	};
	char *text = xasprintf("%s", whole);

	for (u64 changes = 1 + random_word() % 3; changes; changes--) {
		char *old = text, *start = old + random_word() % strlen(old);

		start += strcspn(start, "\t\n ");
		start += !!*start;
		text = xasprintf("%.*s%s%s", (int)(start - old), old,
				 words[random_word() % ARRAY_SIZE(words)],
				 start + strcspn(start, "\t\n "));
		free(old);
	}
	return text;
}

TEST(changed_words, 1)
{
	struct bytes whole = example_file(false);
	int taken = 0;

	for (int i = 0; i < INPUTS; i++) {
		char *text = mutate_text(whole.data);

		taken += fuzz_recording(text, strlen(text));
		free(text);
	}
	expect(taken > INPUTS / 10 && taken < INPUTS, "both verdicts come");
	free(whole.data);
}

/* Pieces of the file are moved about, so that headers turn up in wrong places. */
TEST(shuffled_members, 1)
{
	struct bytes whole = example_file(true);
	char *copy = xzalloc(whole.size);
	int taken = 0;

	for (int i = 0; i < INPUTS / 10; i++) {
		size_t size = 1 + random_below(whole.size);

		memcpy(copy, whole.data, whole.size);
		memcpy(copy + random_below(whole.size - size + 1),
		       whole.data + random_below(2) * random_below(whole.size - size + 1), size);
		taken += fuzz_recording(copy,
					whole.size - random_below(2) * random_below(whole.size));
	}
	expect(taken > INPUTS / 100 && taken < INPUTS / 10, "both verdicts come");
	free(copy);
	free(whole.data);
}
