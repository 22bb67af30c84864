/* SPDX-License-Identifier: GPL-2.0 */
/* Why some threads wait: the waits that are worth following, and their chains. */
#ifndef SP_ANSWER_H
#define SP_ANSWER_H

#include "analysis/chain.h"
#include "analysis/path.h"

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
	bool worst;			/* each chain is of one wait */
	u64 complete_ns;		/* for that: waits that are shorter can be missing */
	struct chain *spike;		/* an unusual wait that is not the answer, or NULL */
	struct path path;		/* of the first chain's thread, if there is a timeline */
};

struct question {
	const bool *chosen;		/* for each task, whether it is asked about */
	bool whole_host;
	bool worst;			/* only the longest single waits that overlap these times */
	u64 from_ns, to_ns;
};

void answer_find(struct answer *answer, const struct tasks *tasks, const struct question *question);
void answer_free(struct answer *answer);

#endif /* SP_ANSWER_H */
