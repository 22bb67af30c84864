// SPDX-License-Identifier: GPL-2.0
#include "analysis/place.h"

#define MAX_NAME	48

static bool tells(const struct profile *profile, const struct frame *frame)
{
	return *profile_string(profile, frame->name) != '[' &&
	       !(frame_kinds(profile, frame) & SP_FN(PLUMBING));
}

struct stack kernel_gist(const struct profile *profile, u32 kstack)
{
	struct stack stack = profile_stack(profile, kstack);

	for (u32 i = 0; i < stack.nr; i++) {
		if (tells(profile, frame_at(profile, stack, i)))
			return (struct stack){ stack.frames + i, 1 };
	}
	return (struct stack){ stack.frames, 0 };
}

/* Without any frame of the program, it is the function that the program called. */
struct stack user_gist(const struct profile *profile, u32 ustack, u32 *frames, u32 max)
{
	struct stack stack = profile_stack(profile, ustack);
	bool called = false;
	u32 nr = 0;

	for (u32 i = 0; i < stack.nr && nr < max; i++) {
		const struct frame *frame = frame_at(profile, stack, i);

		if (*profile_string(profile, frame->name) == '[')
			continue;
		if (!is_in_library(profile, frame)) {
			frames[nr++] = stack.frames[i];
		} else if (!nr && !(frame->flags & FRAME_UNNAMED)) {
			frames[0] = stack.frames[i];
			called = true;
		}
	}
	return (struct stack){ frames, nr ?: called };
}

static u32 first_name(const struct profile *profile, struct stack stack)
{
	return stack.nr ? frame_at(profile, stack, 0)->name : 0;
}

bool has_user_place(const struct profile *profile, const struct party *party)
{
	struct stack stack = profile_stack(profile, party->ustack);

	for (u32 i = 0; i < stack.nr && !(frame_at(profile, stack, i)->flags & FRAME_MARK); i++) {
		if (!is_in_library(profile, frame_at(profile, stack, i)))
			return true;
	}
	return false;
}

bool has_user_gap(const struct profile *profile, u32 ustack)
{
	struct stack stack = profile_stack(profile, ustack);

	for (u32 i = 0; i < stack.nr; i++) {
		if (frame_at(profile, stack, i)->flags & FRAME_MARK)
			return true;
		if (!is_in_library(profile, frame_at(profile, stack, i)))
			break;
	}
	return false;
}

struct place place_of(const struct profile *profile, const struct party *party)
{
	const struct frame *lock = NULL;
	u32 frame;

	if (party->ustack)
		lock = find_lock_frame(profile, party->ustack, stack_kinds(profile, party->kstack));
	/* A runtime parks all its threads in one function, whatever they wait for. */
	return (struct place){
		first_name(profile, kernel_gist(profile, party->kstack)),
		lock && !is_in_library(profile, lock) ? lock->name :
			first_name(profile, user_gist(profile, party->ustack, &frame, 1)),
	};
}

/* Under PREEMPT_RT, mutex_lock() ends in a tail call to code that others use too. */
static bool awaits_mutex(u64 kinds)
{
	return (kinds & SP_FN(MUTEX)) ||
	       ((kinds & SP_FN(RT_MUTEX)) && !(kinds & (SP_FN(FUTEX) | SP_FN_RWSEMS)));
}

u32 wait_traits_of(const struct profile *profile, const struct party *party, u32 state)
{
	u64 kinds = stack_kinds(profile, party->kstack);
	u32 futex = kinds & SP_FN(FUTEX) ? WAIT_FUTEX : 0;

	if (state == SP_STATE_PREEMPTED)
		return kinds & SP_FN(INTERRUPTED) ? WAIT_AT_RANDOM : 0;
	if (awaits_mutex(kinds))
		return WAIT_MUTEX | WAIT_FORCED;
	if (kinds & SP_FN(STOPPED))
		return WAIT_JOB_CONTROL | WAIT_FORCED;
	if (state == SP_STATE_SLEEPING && find_lock_frame(profile, party->ustack, kinds))
		return futex | WAIT_USER_LOCK | WAIT_FORCED;
	if (futex && (kinds & SP_FN(RT_MUTEX)) && !(kinds & SP_FN_RWSEMS))
		return futex | WAIT_USER_LOCK | WAIT_FORCED;
	if (state == SP_STATE_UNINTERRUPTIBLE || state == SP_STATE_STOPPED ||
	    sp_sleep_is_forced(kinds))
		return WAIT_FORCED | (kinds & SP_FN(FULL) ? WAIT_FULL : 0);
	if (kinds & SP_FN(CHILD))
		return WAIT_CHILD;
	if (state == SP_STATE_IDLE || futex || (kinds & (SP_FN_IDLE | SP_FN(SLEEP))))
		return futex | WAIT_FOR_WORK;
	return 0;
}

/* Devices have timers too, so the innermost sign decides. */
static enum source_kind kind_of(const struct profile *profile, struct stack stack)
{
	for (u32 i = 0; i < stack.nr; i++) {
		u64 kinds = frame_kinds(profile, frame_at(profile, stack, i));

		if (kinds & SP_FN(DISK))
			return SOURCE_DISK;
		if (kinds & SP_FN(NETWORK))
			return SOURCE_NETWORK;
		if (kinds & SP_FN(TIMER))
			return SOURCE_TIMER;
	}
	return SOURCE_OTHER;
}

struct source source_of(const struct profile *profile, u32 kstack)
{
	struct stack stack = profile_stack(profile, kstack);
	struct source source = { kind_of(profile, stack) };

	for (u32 i = 0; i < stack.nr; i++) {
		const struct frame *frame = frame_at(profile, stack, i);
		bool outside = frame_kinds(profile, frame) & SP_FN(DISPATCHER);

		/* A handler that ends in a tail call has no frame. */
		if (tells(profile, frame) && !(outside && source.handler)) {
			source.handler = frame->name;
			source.module = frame->module;
		}
		if (outside)
			break;
	}
	return source;
}

bool stacks_meet(const struct profile *profile, u32 a, u32 b)
{
	struct stack first = profile_stack(profile, a), second = profile_stack(profile, b);

	for (u32 i = 0; i < first.nr; i++) {
		const struct frame *frame = frame_at(profile, first, i);

		for (u32 j = 0; j < second.nr; j++) {
			if (frame->name == frame_at(profile, second, j)->name &&
			    tells(profile, frame))
				return true;
		}
	}
	return false;
}

static char *short_name(const char *name)
{
	/* The parameters of a C++ function say little. */
	size_t length = strlen(name), bare = strcspn(name, "(");

	if (length > MAX_NAME && bare)
		length = bare;
	if (length <= MAX_NAME)
		return xasprintf("%.*s", (int)length, name);
	for (length = MAX_NAME - 3; (name[length] & 0xc0) == 0x80; length--)
		;
	return xasprintf("%.*s...", (int)length, name);
}

char *place_text(const struct profile *profile, struct place place)
{
	char *kernel = short_name(profile_string(profile, place.kernel));
	char *user = short_name(profile_string(profile, place.user));
	char *text = xasprintf("%s%s%s", kernel, *kernel && *user ? " < " : "", user);

	free(kernel);
	free(user);
	return text;
}
