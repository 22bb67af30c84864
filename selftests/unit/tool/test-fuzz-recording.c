// SPDX-License-Identifier: GPL-2.0
/* Damaged recordings, through the loader and the views. */
#include "fuzz.h"

#define INPUTS	3000

static struct bytes example_text(void)
{
	struct recording recording;
	struct bytes text;

	example_recording(&recording);
	text = unpacked(saved(&recording));
	recording_free(&recording);
	return text;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	write_corpus(example_text());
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
	struct bytes whole = example_text();
	int taken = 0;

	for (int i = 0; i < INPUTS; i++) {
		char *text = mutate_text(whole.data);

		taken += fuzz_recording(text, strlen(text));
		free(text);
	}
	expect(taken > INPUTS / 10 && taken < INPUTS, "both verdicts come");
	free(whole.data);
}
