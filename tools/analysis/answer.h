/* SPDX-License-Identifier: GPL-2.0 */
/* Why some threads wait: the waits that are worth following, and their chains. */
#ifndef SP_ANSWER_H
#define SP_ANSWER_H

#include "analysis/chain.h"

#define MAX_CHAINS	8

struct subject {
	const struct task *task;
	bool idle;		/* it only waited for work */
	double interest;	/* of its foremost wait */
};

struct answer {
	const struct tasks *tasks;
	struct subject *subjects;	/* the most interesting first, and idle ones last */
	size_t nr_subjects;
	size_t nr_idle;
	struct chain *chains;		/* the first is the answer */
	size_t nr_chains;
	bool stalled;			/* that one holds up its first thread */
	bool whole_host;
	size_t nr_held;			/* of the whole host: the threads that are held up */
};

/* @chosen says for each of @tasks whether it is asked about. */
void answer_find(struct answer *answer, const struct tasks *tasks, const bool *chosen,
		 bool whole_host);
void answer_free(struct answer *answer);

#endif /* SP_ANSWER_H */
