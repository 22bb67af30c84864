/* SPDX-License-Identifier: GPL-2.0 */
/* Hops and causes in words. */
#ifndef SP_WORDS_H
#define SP_WORDS_H

#include "analysis/chain.h"
#include "analysis/path.h"
#include "analysis/text.h"

#define INFERRED_MARK	" (inferred)"

void say_threads(struct text *text, const struct hop *hop);
/* " in KERNEL < USER", if either is known. */
void say_where(struct text *text, const struct hop *hop);
/* For a hop that runs: the same, but with callers if they say more. */
void say_code(struct text *text, const struct hop *hop);
void say_object(struct text *text, const struct hop *hop);
/* What follows "waits": " in fsync for /data/a", say. Returns false if that is not known. */
bool say_awaited(struct text *text, const struct hop *hop);
/* What follows "is": "still asleep in pipe_read", say. */
void say_doing(struct text *text, const struct hop *hop);
void say_part(struct text *text, const struct path_part *part);
void say_source(struct text *text, const struct chain *chain);
void say_device(struct text *text, const struct chain *chain);
/* The time of day, and the date if that is in doubt. */
void say_moment(struct text *text, u64 ns);
/* The end of the chain, as a sentence. */
void say_cause(struct text *text, const struct chain *chain);

/* Its own inference, or else that of its link. */
enum inference hop_inference(const struct hop *hop);
/* The first in the chain. */
enum inference chain_inference(const struct chain *chain);
const char *inference_text(enum inference inference);

#endif /* SP_WORDS_H */
