/* SPDX-License-Identifier: GPL-2.0 */
/* A few kprobes or kretprobes that come and go together. */
#ifndef SP_KPROBE_SET_H
#define SP_KPROBE_SET_H

#include "kprobe_check.h"

#define SP_MAX_TARGETS	12

/* With @pre a kprobe; otherwise a kretprobe, whose data is one word. */
struct sp_target {
	const char *symbol;
	kprobe_pre_handler_t pre;
	kretprobe_handler_t entry;
	kretprobe_handler_t leave;
	int maxactive;
};

struct sp_kprobe {
	struct kretprobe rp;
	atomic_long_t faults;	/* that the kernel has counted as misses */
	bool hit;		/* in its self-test */
};

struct sp_kprobe_set {
	struct sp_kprobe probes[SP_MAX_TARGETS];
	unsigned int nr;
	u64 missed_before;
	struct sp_kprobe_watch watch;	/* runs while there are probes */
};

/*
 * Probe those of @targets, which ends in a NULL symbol, that this kernel has.
 * Fails if it has none of them, or refuses one, or if one does not fire.
 */
int sp_kprobe_set_attach(struct sp_kprobe_set *set,
			 const struct sp_target *targets);
void sp_kprobe_set_detach(struct sp_kprobe_set *set);
u64 sp_kprobe_set_missed(const struct sp_kprobe_set *set);

#endif /* SP_KPROBE_SET_H */
