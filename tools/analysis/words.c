// SPDX-License-Identifier: GPL-2.0
#include "analysis/objects.h"
#include "analysis/words.h"
#include "lib/times.h"

static const char *string(const struct text *text, u32 id)
{
	return profile_string(text->profile, id);
}

const char *inference_text(enum inference inference)
{
	static const char *const reasons[NR_INFERENCES] = {
		[OBSERVED] = "",
		[INFERRED_EARLIER_WAKER] = "it ended earlier waits there",
		[INFERRED_CONVOY] = "they wake each other there",
		[INFERRED_CHILD] = "it is one of several children",
		[INFERRED_WORKER] = "no other such worker was busy or held up for so long",
		[INFERRED_LAST_READER] = "it was the last to take the lock for reading",
		[INFERRED_FROM_STACK] = "its stack refers to the lock",
		[INFERRED_GUESS] = "a guess: it was the last reader, and may have left",
		[INFERRED_LISTENER] = "it listens there, and has not accepted the connection",
		[INFERRED_LAST_TAKER] = "it was the last to change the semaphore",
		[INFERRED_REQUEST] = "its process has had no reply on that connection",
		[INFERRED_THREAD] = "it is the most active thread of that process",
		[INFERRED_OBJECT] = "the file was found on its stack",
		[INFERRED_LOCK] = "the futex has the value of a lock with waiters",
		[INFERRED_SOLE_DEVICE] = "no other disk was in use",
		[INFERRED_FROM_COUNTERS] = "the host's counters say so",
		[INFERRED_IDLE_CPU] = "no cgroup's counter shows it",
		[INFERRED_FROM_PART] = "its CPU was idle, and the counter shows a part of that",
		[INFERRED_FROM_SAMPLE] = "only some of the waits for a CPU were kept",
	};

	return reasons[inference];
}

enum inference hop_inference(const struct hop *hop)
{
	if (hop->inference)
		return hop->inference;
	if (hop->traits & WAIT_LOCK_GUESSED)
		return INFERRED_LOCK;
	if (!(hop->traits & WAIT_OBJECT_GUESSED))
		return OBSERVED;
	return hop->object.kind == SP_OBJECT_SOCKET ? INFERRED_REQUEST : INFERRED_OBJECT;
}

enum inference chain_inference(const struct chain *chain)
{
	for (u32 i = 0; i < chain->nr; i++) {
		if (hop_inference(&chain->hops[i]))
			return hop_inference(&chain->hops[i]);
	}
	return chain->inference;
}

void say_threads(struct text *text, const struct hop *hop)
{
	say_task(text, &hop->task);
	if (hop->nr_threads > 1)
		say(text, " and %u more", hop->nr_threads - 1);
}

void say_where(struct text *text, const struct hop *hop)
{
	char *name = evidence_text(text->profile, &hop->evidence);

	if (*name)
		say(text, " in %s", name);
	free(name);
}

void say_code(struct text *text, const struct hop *hop)
{
	if (!hop->code[0]) {
		say_where(text, hop);
		return;
	}
	say(text, " in ");
	if (hop->place.kernel && hop->place.user == hop->code[0]) {
		say_name(text, "", hop->place.kernel);
		say(text, " < ");
	}
	for (int i = 0; i < MAX_CODE; i++)
		say_name(text, i ? " < " : "", hop->code[i]);
}

void say_object(struct text *text, const struct hop *hop)
{
	static const char *const kinds[] = {
		[SP_OBJECT_KERNEL_LOCK] = "kernel locks",
		[SP_OBJECT_FILE_LOCK] = "locks on files",
		[SP_OBJECT_FUTEX] = "locks",
		[SP_OBJECT_SEMAPHORE] = "semaphores",
		[SP_OBJECT_PIPE] = "pipes",
		[SP_OBJECT_SOCKET] = "sockets",
		[SP_OBJECT_FILE] = "files",
		[SP_OBJECT_FROZEN_FS] = "files",
	};
	const struct object *object = &hop->object;
	const char *name = string(text, object->name);

	if (!*name) {
		say(text, "%s", kinds[object->kind]);
		say_path(text, " of ", object->mount);
	} else if (object->kind == SP_OBJECT_KERNEL_LOCK && !strchr(name, ' ')) {
		say_path(text, "the kernel lock ", object->name);
	} else {
		say_path(text, object->kind < SP_OBJECT_FILE && !strstr(name, ":[") ? "the " : "",
			 object->name);
	}
	if (hop->traits & (WAIT_OBJECT_GUESSED | WAIT_LOCK_GUESSED))
		say(text, INFERRED_MARK);
}

/* The file of a system call, such as a driver's, need not be what that waits for. */
static bool is_only_given(const struct hop *hop)
{
	return hop->object.kind == SP_OBJECT_FILE && !hop->object.device &&
	       !(hop->kinds & SP_FN_STORAGE);
}

bool say_awaited(struct text *text, const struct hop *hop)
{
	u32 kind = hop->object.kind;

	if (!kind || kind == SP_OBJECT_FREEZER || is_only_given(hop)) {
		if (hop->traits & WAIT_USER_LOCK)
			say(text, " for a lock");
		else if (hop->part == PART_MUTEX)
			say(text, " for a kernel mutex");
		else if (hop->kinds & SP_FN_KERNEL_LOCKS)
			say(text, " for a kernel lock");
		else
			return false;
	} else if (kind == SP_OBJECT_PIPE || kind == SP_OBJECT_SOCKET) {
		say(text, hop->traits & WAIT_FULL ? " to write to " : " to read from ");
		say_object(text, hop);
	} else {
		if (*hop->syscall && kind != SP_OBJECT_FUTEX && kind != SP_OBJECT_FILE_LOCK)
			say(text, " in %.24s", hop->syscall);
		say(text, " for ");
		say_object(text, hop);
	}
	return true;
}

/* Returns false, and says nothing, if no more is known than where it waits. */
static bool say_waiting(struct text *text, const struct hop *hop)
{
	size_t mark = text->length;

	say(text, "waiting");
	if (say_awaited(text, hop))
		return true;
	text->length = mark;
	return false;
}

void say_doing(struct text *text, const struct hop *hop)
{
	static const char *const doings[NR_PARTS] = {
		[PART_RUNNING] = "running",
		[PART_RUNQ] = "waiting for a CPU",
		[PART_SLEEPING] = "asleep",
		[PART_IO] = "in uninterruptible sleep",
	};
	struct hop brief = *hop;

	if (hop->unknown) {
		say(text, "unknown");
		return;
	}
	/* The place says more than the call. */
	brief.syscall = "";
	say(text, "%s", hop->ongoing ? "still " : "");
	if (hop->object.kind == SP_OBJECT_FREEZER)
		say(text, "frozen");
	else if (hop->stopped)
		say(text, "stopped");
	else if (!say_waiting(text, &brief))
		say(text, "%s", doings[hop->part]);
	say_where(text, hop);
	if (is_only_given(hop))
		say_path(text, ", on ", hop->object.name);
}

void say_part(struct text *text, const struct path_part *part)
{
	const struct wait_kind *wait = part->wait;
	struct hop hop = {
		.part = part->kind == PIECE_RUNQ ? PART_RUNQ : PART_RUNNING,
		.unknown = part->kind == PIECE_UNKNOWN,
	};

	if (wait) {
		hop_take_wait(text->profile, &hop, wait);
		hop.part = wait->part == PART_RUNQ ? PART_SLEEPING : wait->part;
		hop.evidence.place = wait->place;
	}
	say_doing(text, &hop);
}

void say_source(struct text *text, const struct chain *chain)
{
	static const char *const sources[] = {
		[SOURCE_OTHER] = "an interrupt",
		[SOURCE_TIMER] = "a timer",
		[SOURCE_DISK] = "a disk's interrupt",
		[SOURCE_NETWORK] = "the network",
	};

	say(text, "%s", sources[chain->source.kind]);
}

static void say_mark(struct text *text, const struct chain *chain)
{
	say(text, "%s", chain->inference ? INFERRED_MARK : "");
}

void say_device(struct text *text, const struct chain *chain)
{
	const struct device_row *device = &chain->device;

	if (!device->name) {
		say(text, "a disk");
		return;
	}
	say_name(text, "the disk ", device->name);
	if (device->label) {
		say_name(text, " (", device->label);
		say(text, ")");
	}
	say_mark(text, chain);
}

static void say_device_state(struct text *text, const struct chain *chain)
{
	const struct device_row *device = &chain->device;

	if (device->suspended)
		say(text, ", which is suspended");
	else if (is_hung(device))
		say(text, ", which has completed no request in %s, and has %u in flight",
		    time_text(profile_window_ns(text->profile)).text, device->in_flight);
	else if (device->requests && device->request_ns)
		say(text, ", which takes %s for a request%s",
		    time_text(device->request_ns / device->requests).text,
		    chain->spike.length_ns ? " on average, over the whole trace" : "");
	if (!chain->culprit.comm)
		return;
	say(text, ". ");
	say_task(text, &chain->culprit);
	say(text, chain->cause == CAUSE_DIRTY ? " dirties most: %.1f MiB" :
						" loads it too, with %.1f MiB",
	    (double)chain->culprit_amount / MIB);
}

static void say_storage(struct text *text, const struct chain *chain)
{
	static const char *const needs[NR_CAUSES] = {
		[CAUSE_DISK] = "",
		[CAUSE_JOURNAL] = "the file system's journal on ",
		[CAUSE_DIRTY] = "dirty pages to be written back to ",
		[CAUSE_IO_LIMIT] = "its cgroup's I/O limit on ",
	};
	const struct hop *last = last_hop(chain);

	say(text, "%s", chain->cause == CAUSE_DIRTY ? "throttled, " : "");
	if (say_waiting(text, last))
		say(text, chain->cause == CAUSE_DISK ? ", on " : ", and so for ");
	else
		say(text, "waiting for ");
	say(text, "%s", needs[chain->cause]);
	say_device(text, chain);
	if (!last->object.kind)
		say_where(text, last);
	say_device_state(text, chain);
}

static void say_server(struct text *text, const struct hop *last)
{
	bool is_fuse = starts_with(string(text, last->object.fs_type), "fuse") ||
		       (last->kinds & SP_FN(FUSE));

	if (say_waiting(text, last))
		say(text, ", and so");
	else
		say(text, "waiting");
	say(text, is_fuse ? " for the FUSE daemon" : " for the file server");
	if (!is_fuse)
		say_path(text, " ", last->object.source);
	say_path(text, " of the mount ", last->object.mount);
	if (!last->object.kind)
		say_where(text, last);
	if (last->ongoing)
		say(text, ", which does not answer");
}

static void say_frozen(struct text *text, const struct chain *chain)
{
	const struct hop *last = last_hop(chain);

	if (last->object.kind == SP_OBJECT_FREEZER) {
		say(text, chain->cgroup ? "frozen with the cgroup" : "frozen with its cgroup");
		say_path(text, " ", chain->cgroup);
		return;
	}
	if (last->object.name != last->object.mount)
		say_waiting(text, last);
	else
		say(text, "waiting in %.24s", *last->syscall ? last->syscall : "a write");
	say_path(text, ", and the file system ", last->object.mount);
	say(text, "%s %s frozen", last->object.mount ? "" : ", whose file system",
	    last->ongoing ? "is" : "was");
}

/* "the NAME limit of the cgroup PATH (VALUE)" */
static void say_limit(struct text *text, const struct chain *chain, const char *name)
{
	say(text, "the %s limit of %s cgroup", name, chain->cgroup ? "the" : "its");
	say_path(text, " ", chain->cgroup);
	if (chain->limit) {
		say_name(text, " (", chain->limit);
		say(text, ")");
	}
}

static void say_throttle(struct text *text, const struct chain *chain)
{
	say(text, "throttled by ");
	if (!chain->cgroup) {
		say(text, "a CPU limit" INFERRED_MARK ": its CPU was idle meanwhile");
		return;
	}
	say_limit(text, chain, "CPU");
	if (chain->inference)
		say(text, INFERRED_MARK);
	if (!chain->culprit.comm)
		return;
	if (chain->culprit.comm == last_hop(chain)->task.comm) {
		say(text, ", most of which it spends itself");
	} else {
		say(text, ", most of which ");
		say_task(text, &chain->culprit);
		say(text, " spends");
	}
}

static void say_shortage(struct text *text, const struct chain *chain)
{
	static const char *const doings[] = {
		[SHORT_RECLAIM] = "reclaiming pages",
		[SHORT_IN_CGROUP] = "reclaiming pages",
		[SHORT_COMPACTION] = "compacting memory",
		[SHORT_SWAP] = "reading pages back from swap",
		[SHORT_REFAULT] = "reading pages again that were reclaimed (refaults)",
	};
	const struct hop *last = last_hop(chain);

	say(text, "short of memory, and %s", doings[chain->shortage]);
	if (chain->shortage == SHORT_REFAULT && last->object.kind == SP_OBJECT_FILE)
		say_path(text, " of ", last->object.name);
	if (chain->cgroup || chain->shortage == SHORT_IN_CGROUP) {
		say(text, ", under ");
		say_limit(text, chain, chain->limit_kind == LIMIT_MEMORY_HIGH ? "memory.high" :
										"memory");
	} else if (chain->shortage == SHORT_COMPACTION) {
		say(text, ": the host has too few large pages free");
	} else if (chain->shortage != SHORT_SWAP) {
		say(text, ": the whole host has too little");
		say_mark(text, chain);
	}
}

static void say_lost_cpu(struct text *text, const struct chain *chain)
{
	const struct cpu_row *cpu = &chain->cpu;

	if (chain->cause == CAUSE_STEAL) {
		say(text, "losing time to the hypervisor, which takes %.0f%% of CPU %u",
		    percent(cpu->steal_ns, cpu->all_ns), cpu->cpu);
		return;
	}
	say(text, "%s interrupts, which take %.0f%% of CPU %u",
	    last_hop(chain)->link == LINK_CPU ? "serving" : "losing time to",
	    percent(cpu->irq_ns + cpu->softirq_ns, cpu->all_ns), cpu->cpu);
	if (cpu->softirq_ns >= cpu->irq_ns && cpu->softirq) {
		say_name(text, ", mostly the softirq ", cpu->softirq);
		say_name(text, " in ", chain->source.handler);
		say_name(text, " of ", chain->source.module);
	}
	say_mark(text, chain);
}

static void say_cycle(struct text *text, const struct chain *chain)
{
	say(text, chain->cause == CAUSE_DEADLOCK ? "a deadlock: " : "a cycle: ");
	say_task(text, &last_hop(chain)->task);
	say(text, " waits for ");
	if (last_hop(chain)->task.tid == chain->other.tid) {
		say(text, "itself");
	} else {
		say_task(text, &chain->other);
		say(text, ", which waits for it");
	}
}

/* What follows "is" or "are". */
static void say_state(struct text *text, const struct chain *chain)
{
	const struct hop *last = last_hop(chain);

	switch (chain->cause) {
	case CAUSE_TIMER:
	case CAUSE_NETWORK:
	case CAUSE_INTERRUPT:
		if (say_waiting(text, last))
			say(text, ", and woken by ");
		else
			say(text, "waiting for ");
		say_source(text, chain);
		say_where(text, last);
		break;
	case CAUSE_DISK:
	case CAUSE_JOURNAL:
	case CAUSE_DIRTY:
	case CAUSE_IO_LIMIT:
		say_storage(text, chain);
		break;
	case CAUSE_SERVER:
		say_server(text, last);
		break;
	case CAUSE_FROZEN:
		say_frozen(text, chain);
		if (chain->other.comm) {
			say(text, ", until ");
			say_task(text, &chain->other);
			say(text, " thawed it");
		}
		break;
	case CAUSE_MEMORY_HIGH:
		say(text, "throttled for being over ");
		say_limit(text, chain, "memory.high");
		break;
	case CAUSE_MEMORY:
		say_shortage(text, chain);
		break;
	case CAUSE_INTERRUPT_LOAD:
	case CAUSE_STEAL:
		say_lost_cpu(text, chain);
		break;
	case CAUSE_BUSY:
		say(text, last->link == LINK_CPU ? "taking the CPU" : "busy");
		say_code(text, last);
		break;
	case CAUSE_THROTTLED:
		say_throttle(text, chain);
		break;
	case CAUSE_UNTRACED:
		if (say_waiting(text, last))
			say(text, ", and so");
		else
			say(text, "waiting");
		say(text, " for ");
		say_task(text, &chain->other);
		say(text, ", which was not traced");
		break;
	default:
		say_doing(text, last);
		if (chain->crowded)
			say(text, ", which many tasks share%s",
			    chain->inference ? INFERRED_MARK : "");
		else if (is_lock(&last->object) || (last->traits & (WAIT_USER_LOCK | WAIT_MUTEX)))
			say(text, "; who holds that is not known");
		else if (last->object.kind == SP_OBJECT_PIPE ||
			 last->object.kind == SP_OBJECT_SOCKET)
			say(text, "; no task was found at the other end");
	}
}

void say_moment(struct text *text, u64 ns)
{
	const struct profile *profile = text->profile;

	if (profile->end_ns - profile->start_ns >= NSEC_PER_DAY)
		say(text, "%.10s ", date_text(profile_realtime_ns(profile, ns)).text);
	say(text, "%s", profile_clock(profile, ns, 3).text);
}

void say_cause(struct text *text, const struct chain *chain)
{
	if (chain->cause == CAUSE_DEADLOCK || chain->cause == CAUSE_CYCLE) {
		say_cycle(text, chain);
	} else if (last_hop(chain)->unknown) {
		say(text, "What ");
		say_threads(text, last_hop(chain));
		say(text, " did meanwhile is unknown, because the timeline lacks waits of that time");
	} else {
		say_threads(text, last_hop(chain));
		say(text, last_hop(chain)->nr_threads > 1 ? " are " : " is ");
		say_state(text, chain);
	}
	say(text, ".");
}
