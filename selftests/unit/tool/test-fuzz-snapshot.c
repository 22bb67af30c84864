// SPDX-License-Identifier: GPL-2.0
/* Damaged snapshots, through the reader, the views and a recording. */
#include "fuzz.h"

#define INPUTS	3000

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct snapshot snapshot = example_snapshot();

	write_corpus("corpus/example", (struct bytes){ snapshot.data, snapshot.size });
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_snapshot(data, size);
	return 0;
}

TEST(changed_byte, 1)
{
	struct snapshot snapshot = example_snapshot();
	int taken = 0;

	for (int i = 0; i < INPUTS; i++) {
		unsigned char *byte = (unsigned char *)snapshot.data + random_below(snapshot.size);
		unsigned char flip = random_word();

		*byte ^= flip;
		taken += fuzz_snapshot(snapshot.data, snapshot.size);
		*byte ^= flip;
	}
	expect(taken > INPUTS / 10 && taken < INPUTS, "both verdicts come");
	free(snapshot.data);
}
