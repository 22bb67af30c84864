// SPDX-License-Identifier: GPL-2.0
/*
 * Walks a stack. A frame is shown only if its address was in executable memory
 * at the time, and, in a file that can be read, follows a call. The walk stops
 * at the first address that fails, and the stack is marked as cut short.
 */
#include "state.h"
#include "../../module/uapi.h"

#define SMALLEST_PAGE	4096
#define CHANGES_STACKS	(SYM_SITE_SIGNAL | SYM_SITE_SWITCH)

/* All that is known of one address. */
struct place {
	u64 address;
	bool is_return;
	bool is_jit;
	struct sym_mapping mapping;
	struct sym_image *image;		/* that @known is of */
	const struct sym_known_site *known;	/* NULL if nothing can be read */
	unsigned int flags;			/* of that site */
};

struct walk {
	struct sp_symbols *s;
	struct sym_space *space;
	u64 time_ns;
	size_t nr;
	bool complete;
	bool has_rules;			/* so far */
	bool stale;			/* the module's rules are of code that has gone */
	bool switched;			/* it has met a frame that can change stacks */
	struct sp_sleeper_id sleeper;	/* if its memory can be fetched */
	struct sym_memory stacks[SYM_MAX_STACKS];
	size_t nr_stacks;
};

static struct sym_memory fetch_stack(struct walk *walk, u64 start)
{
	unsigned char *bytes = walk->s->stack + walk->nr_stacks * SP_MAX_COPY_BYTES;
	struct sym_memory *stack = &walk->stacks[walk->nr_stacks++];

	*stack = (struct sym_memory){ .start = start, .bytes = bytes };
	stack->size = sym_fetch_memory(walk->s, walk->space, &walk->sleeper, start, bytes,
				       SP_MAX_COPY_BYTES);
	return *stack;
}

/* A signal or Go can have taken the thread from another stack. If it still waits, from any. */
static bool read_other_stack(void *context, u64 address, u64 *value)
{
	struct walk *walk = context;
	struct sym_memory stack;

	if (!walk->switched)
		return false;
	for (size_t i = 1; i < walk->nr_stacks; i++)
		if (sym_memory_read(&walk->stacks[i], address, value))
			return true;
	if (!walk->sleeper.tid || walk->nr_stacks == SYM_MAX_STACKS)
		return false;
	stack = fetch_stack(walk, address - address % SMALLEST_PAGE);
	return sym_memory_read(&stack, address, value);
}

static bool find_mapping(struct walk *walk, u64 address, struct sym_mapping *mapping)
{
	struct sym_space *space;

	if (sym_space_find(walk->space, walk->time_ns, address, mapping))
		return true;
	/* A child that is gone had the mappings of its parent, which may not be. */
	for (space = walk->space; space; space = space->parent)
		if (sym_fetch_listing(walk->s, space) &&
		    sym_space_find(walk->space, walk->time_ns, address, mapping))
			return true;
	return false;
}

static u64 file_offset(const struct place *place)
{
	return place->address - place->mapping.start + place->mapping.offset;
}

/* Returns false if @address cannot be that of a frame. */
static bool examine(struct walk *walk, u64 address, bool is_return, struct place *place)
{
	struct sym_image *image = NULL;
	struct sp_symbols *s = walk->s;

	*place = (struct place){ .address = address & SYM_CODE_MASK, .is_return = is_return };
	if (!find_mapping(walk, place->address - is_return, &place->mapping))
		return false;
	sym_fetch_origin(s, walk->space, &place->mapping);
	if (place->mapping.file)
		image = sym_fetch_image(s, walk->space, &place->mapping);
	if (image && image->is_elf) {
		place->known = sym_image_site(s, image, file_offset(place), is_return);
		/* It may only have been touched. */
		if (!place->known && image->rewritten) {
			image = sym_fetch_image(s, walk->space, &place->mapping);
			if (image)
				place->known = sym_image_site(s, image, file_offset(place),
							      is_return);
		}
	} else if (sym_mapping_may_be_jit(&place->mapping)) {
		place->is_jit = true;
		place->image = sym_fetch_jit(s, walk->space);
		if (place->image)
			place->known = sym_image_site(s, place->image, place->address, is_return);
		return true;
	}
	if (!place->known)
		return true;
	place->image = image;
	place->flags = place->known->site.flags;
	return !is_return ||
	       (place->flags & (SYM_SITE_DIRECT_CALL | SYM_SITE_INDIRECT_CALL | SYM_SITE_SIGNAL));
}

static bool has_name(const struct place *place)
{
	return place->known && place->known->name[0];
}

static struct sp_user_frame *add_frame(struct walk *walk, enum sp_user_frame_kind kind,
				       const char *name)
{
	struct sp_user_frame *frame;

	if (walk->nr == walk->s->options.max_depth)
		return NULL;
	frame = &walk->s->frames[walk->nr++];
	*frame = (struct sp_user_frame){ .kind = kind, .name = name, .file = "", .build_id = "" };
	walk->has_rules = walk->has_rules && kind != SP_USER_FRAME_GAP;
	return frame;
}

static bool add_gap(struct walk *walk)
{
	return add_frame(walk, SP_USER_FRAME_GAP, "[skipped]");
}

/* A debug file is downloaded only if it can add something. */
static u32 ticket_for(struct sp_symbols *s, const struct place *place)
{
	if (!place->known || (has_name(place) && (place->flags & SYM_SITE_CFI)))
		return 0;
	if ((!place->is_jit && !sym_download(s, place->image)) || has_name(place))
		return 0;
	return sym_late_ticket(s, place->image, place->is_jit ? place->address : file_offset(place),
			       place->is_return);
}

/* Whether other code was where @place is, at @time_ns. */
static bool had_other_code(const struct walk *walk, const struct place *place, u64 time_ns)
{
	struct sym_mapping other;

	return sym_space_find(walk->space, time_ns, place->address - place->is_return, &other) &&
	       (other.file != place->mapping.file ||
		other.start - other.offset != place->mapping.start - place->mapping.offset);
}

/* Code that replaces other code may well go in turn, so its waits stay with copies. */
static u32 rule_for(const struct walk *walk, const struct place *place)
{
	if (!place->known || had_other_code(walk, place, SYM_NOW) ||
	    (place->mapping.time_ns && had_other_code(walk, place, place->mapping.time_ns - 1)))
		return 0;
	return sym_site_rule(&place->known->site, place->known->ops);
}

static bool add_place(struct walk *walk, const struct place *place)
{
	struct sp_user_frame *frame = add_frame(walk, SP_USER_FRAME_UNNAMED, "[unknown]");
	const struct sym_file *file = place->is_jit ? NULL : place->mapping.file;

	if (!frame)
		return false;
	frame->address = place->address;
	frame->ticket = ticket_for(walk->s, place);
	if (file) {
		frame->file = file->path;
		frame->build_id = file->build_id;
		frame->file_offset = file_offset(place);
	}
	if (has_name(place)) {
		frame->kind = SP_USER_FRAME_NAMED;
		frame->name = place->known->name;
		frame->offset = place->known->site.offset;
	} else if (file) {
		const char *slash = strrchr(file->path, '/');
		char *label = walk->s->labels[walk->nr - 1];

		snprintf(label, sizeof(*walk->s->labels), "%.*s+0x%llx", NAME_MAX,
			 slash ? slash + 1 : file->path, (unsigned long long)frame->file_offset);
		frame->name = label;
	} else if (place->is_jit) {
		frame->name = "[jit]";
	}
	frame->rule = walk->has_rules ? rule_for(walk, place) : 0;
	walk->has_rules = frame->rule;
	walk->complete = place->flags & SYM_SITE_OUTERMOST;
	return true;
}

/* Code that nothing describes is taken to have frame pointers, until a check fails. */
static bool lacks_cfi(const struct place *place)
{
	return place->is_jit || (place->known && !(place->flags & SYM_SITE_CFI));
}

/*
 * If @callee made no frame record, the one that the frame pointer led to is
 * some caller's. A direct call gives that away, unless it went to @callee.
 */
static bool may_have_skipped(const struct place *callee, const struct place *caller)
{
	if (!(caller->flags & SYM_SITE_DIRECT_CALL))
		return false;
	if (callee->is_jit)
		return !lacks_cfi(caller);
	return !has_name(callee) || caller->address + caller->known->site.callee !=
				    callee->address - callee->known->site.offset;
}

/* An address that a frame pointer led to needs some evidence of its own. */
static bool is_credible(const struct place *place)
{
	return place->known || place->is_jit;
}

/*
 * The frame pointer has passed unchanged through a function without a record,
 * but a caller may have used the register for anything. Believe it only if it
 * leads to a function that keeps a record, and that record to another call.
 */
static bool chain_resumes(struct walk *walk, const struct place *place, const __u64 *rest,
			  size_t nr)
{
	struct place next;

	return nr && ((place->flags & SYM_SITE_RECORD) || (place->is_jit && has_name(place))) &&
	       examine(walk, rest[0], true, &next) && is_credible(&next);
}

/* Goes on from @place, the last frame so far, through the return addresses of records. */
static void follow_chain(struct walk *walk, struct place place, const __u64 *chain, size_t nr)
{
	struct place next;
	bool gap;

	for (; nr && !walk->complete; chain++, nr--, place = next) {
		if (!(place.flags & (SYM_SITE_RECORD | SYM_SITE_KEEPS_FP)) && !lacks_cfi(&place))
			return;
		if (!examine(walk, *chain, true, &next))
			return;
		if (place.flags & SYM_SITE_RECORD) {
			gap = false;
		} else if (place.flags & SYM_SITE_KEEPS_FP) {
			if (!chain_resumes(walk, &next, chain + 1, nr - 1))
				return;
			gap = true;
		} else {
			if (!is_credible(&next))
				return;
			gap = may_have_skipped(&place, &next);
		}
		if ((gap && !add_gap(walk)) || !add_place(walk, &next))
			return;
	}
}

static bool step_by_record(const struct sym_memory *memory, struct sym_regs *regs)
{
	u64 fp = regs->value[SYM_FP], caller_fp, pc;

	if (!(regs->known & SYM_BIT(SYM_FP)) || fp % 8 || fp < regs->value[SYM_SP] ||
	    !sym_memory_read(memory, fp, &caller_fp) || !sym_memory_read(memory, fp + 8, &pc))
		return false;
	regs->value[SYM_FP] = caller_fp;
	regs->value[SYM_PC] = pc;
	/* On arm64 a record can be anywhere in its frame, and this is only a lower bound. */
	regs->value[SYM_SP] = fp + 16;
	regs->known = SYM_BIT(SYM_FP) | SYM_BIT(SYM_PC) | (SYM_CALL_PUSHES ? SYM_BIT(SYM_SP) : 0);
	return true;
}

static bool is_vdso(const struct place *place)
{
	return place->mapping.file && !strcmp(place->mapping.file->path, "[vdso]");
}

/*
 * On arm64 the vDSO has no CFI, and its leaves no record. A link register that
 * points outside the code cannot be left over from a call that this code made.
 */
static bool step_by_link(const struct place *place, const struct sym_memory *memory,
			 struct sym_regs *regs)
{
	u64 link = regs->value[SYM_LINK] & SYM_CODE_MASK, saved;

	if ((link >= place->mapping.start && link < place->mapping.end) || SYM_CALL_PUSHES ||
	    !(regs->known & SYM_BIT(SYM_LINK)) || !is_vdso(place))
		return false;
	if (sym_memory_read(memory, regs->value[SYM_FP] + 8, &saved) &&
	    (saved & SYM_CODE_MASK) == link)
		return false;
	regs->value[SYM_PC] = link;
	regs->known &= SYM_BIT(SYM_FP) | SYM_BIT(SYM_PC);
	return true;
}

static bool step_by_cfi(const struct place *place, const struct sym_memory *memory,
			struct sym_regs *regs)
{
	u64 sp = regs->value[SYM_SP];

	if (!sym_site_run(&place->known->site, place->known->ops, memory, regs))
		return false;
	/* Only the innermost frame can be empty. */
	return (place->flags & CHANGES_STACKS) || regs->value[SYM_SP] > sp ||
	       (regs->value[SYM_SP] == sp && !place->is_return);
}

/* Where the copied memory ends, the module's own walk may go on from the same record. */
static void splice_chain(struct walk *walk, const struct place *place, const struct sym_regs *regs,
			 const struct sp_user_copy *copy, const struct sym_memory *memory)
{
	u64 record = copy->regs[SYM_FP];
	size_t i;

	if (!(regs->known & SYM_BIT(SYM_FP)) || !(copy->valid_regs & SYM_BIT(SYM_FP)))
		return;
	for (i = 1; i < copy->nr; i++) {
		if (record == regs->value[SYM_FP]) {
			follow_chain(walk, *place, copy->frames + i, copy->nr - i);
			return;
		}
		if (!sym_memory_read(memory, record, &record))
			return;
	}
}

/* Steps by what the worker made of the code, if that leads to a call. */
static bool step_by_code(struct walk *walk, const struct place *place,
			 const struct sym_memory *memory, struct sym_regs *regs, struct place *next)
{
	struct sym_regs caller = *regs, by_record = *regs;

	if (!(place->flags & SYM_SITE_DERIVED) || !step_by_cfi(place, memory, &caller) ||
	    !examine(walk, caller.value[SYM_PC], true, next) || !is_credible(next))
		return false;
	/* A frame pointer that agrees settles it. */
	if ((place->flags & SYM_SITE_ESTIMATED) &&
	    !(step_by_record(memory, &by_record) &&
	      by_record.value[SYM_PC] == caller.value[SYM_PC]))
		add_frame(walk, SP_USER_FRAME_GAP, "[estimated]");
	*regs = caller;
	return true;
}

static void unwind(struct walk *walk, struct place place, const struct sp_user_copy *copy,
		   const struct sym_memory *memory)
{
	struct sym_regs regs = { .known = copy->valid_regs | SYM_BIT(SYM_SP) | SYM_BIT(SYM_PC) };
	struct sym_regs caller;
	struct place next;
	bool guessed;

	memcpy(regs.value, copy->regs, sizeof(copy->regs));
	regs.value[SYM_SP] = copy->sp;
	regs.value[SYM_PC] = copy->ip;
	for (; !walk->complete && is_credible(&place); place = next, regs = caller) {
		caller = regs;
		walk->switched = walk->switched || (place.flags & CHANGES_STACKS);
		if (step_by_code(walk, &place, memory, &caller, &next)) {
			if (!add_place(walk, &next))
				return;
			continue;
		}
		guessed = lacks_cfi(&place);
		walk->has_rules = walk->has_rules && !guessed;
		if (guessed && step_by_link(&place, memory, &caller)) {
			guessed = false;
		} else if (guessed ? !step_by_record(memory, &caller) :
				     !step_by_cfi(&place, memory, &caller)) {
			splice_chain(walk, &place, &regs, copy, memory);
			return;
		}
		if (!caller.value[SYM_PC]) {
			walk->complete = !guessed &&
					 !(place.flags & (CHANGES_STACKS | SYM_SITE_DERIVED));
			return;
		}
		if (!examine(walk, caller.value[SYM_PC], !(place.flags & SYM_SITE_SIGNAL), &next))
			return;
		if (guessed && (!is_credible(&next) ||
				(may_have_skipped(&place, &next) && !add_gap(walk))))
			return;
		if (((place.flags & SYM_SITE_SKIPS) && !add_gap(walk)) || !add_place(walk, &next))
			return;
	}
}

/* Adds the innermost frame. Returns false if the walk cannot go on from it. */
static bool begin(struct walk *walk, pid_t tgid, u64 pc, struct place *place)
{
	struct sp_symbols *s = walk->s;

	sym_catch_up(s);
	/* A large snapshot keeps the tool from its poll loop for long. */
	if (s->prefetcher.current && monotonic_ns() - s->prefetcher.ran_ns > NSEC_PER_MSEC)
		sym_prefetch_run(s);
	walk->space = sym_space_at(s, tgid, walk->time_ns);
	/* Without perf events nothing else tells of an exec or a dlopen(). */
	if (walk->space && !s->has_perf)
		sym_fetch_listing(s, walk->space);
	if (walk->space && examine(walk, pc, false, place))
		return add_place(walk, place);
	add_place(walk, &(struct place){ .address = pc });
	return false;
}

static struct sp_user_frames end(struct walk *walk)
{
	sym_count(walk->s, SYM_STACKS);
	if (!walk->complete)
		sym_count(walk->s, SYM_STACKS_CUT);
	return (struct sp_user_frames){
		walk->s->frames, walk->nr, !walk->complete,
		walk->has_rules && walk->s->frames[walk->nr - 1].rule == SP_RULE_OUTERMOST,
		walk->stale
	};
}

/*
 * A stored stack stands for all later waits with its addresses, so it ends where the code
 * has changed since. If the rules of now do not add up to the module's, no caller is sure.
 */
static void follow_rules(struct walk *walk, struct place place, const __u64 *rest, size_t nr)
{
	u32 sum = 0;

	for (; nr && place.known; rest++, nr--) {
		if (had_other_code(walk, &place, SYM_NOW)) {
			walk->stale = true;
			walk->nr--;
			break;
		}
		sum += sym_site_rule(&place.known->site, place.known->ops);
		if (nr == 1 && sum != (u32)*rest) {
			walk->stale = true;
			walk->nr = 1;
		}
		if (nr == 1 || !examine(walk, *rest, true, &place) || !add_place(walk, &place))
			break;
	}
	walk->complete = walk->complete && !walk->stale;
}

struct sp_user_frames sp_symbols_stack(struct sp_symbols *s, const struct sp_stack *stack)
{
	struct walk walk = { s, .time_ns = stack->time_ns };
	struct place place;

	if (!begin(&walk, stack->nr ? (pid_t)stack->tgid : 0, stack->nr ? stack->frames[0] : 0,
		   &place))
		return end(&walk);
	if (stack->flags & SP_STACK_WHOLE)
		follow_rules(&walk, place, stack->frames + 1, stack->nr - 1);
	else
		follow_chain(&walk, place, stack->frames + 1, stack->nr - 1);
	return end(&walk);
}

/* Returns the memory at the stack pointer. The pieces are at the end of the copy. */
static struct sym_memory split_copy(struct walk *walk, const struct sp_user_copy *copy)
{
	const unsigned char *bytes = (const unsigned char *)(copy->frames + copy->nr);
	u64 left = copy->bytes;

	for (size_t i = SP_MAX_PIECES; i; i--) {
		const struct sp_user_piece *piece = &copy->pieces[i - 1];
		u64 size = min_u64(piece->bytes, left);

		left -= size;
		walk->stacks[i] = (struct sym_memory){ piece->start, size, bytes + left };
	}
	walk->nr_stacks = SP_MAX_PIECES + 1;
	return (struct sym_memory){ copy->sp, left, bytes };
}

struct sp_user_frames sp_symbols_copy(struct sp_symbols *s, const struct sp_user_copy *copy)
{
	struct walk walk = {
		s, .time_ns = copy->time_ns, .has_rules = copy->flags & SP_COPY_WANTS_RULES
	};
	struct sym_memory memory;
	struct place place;

	if (!begin(&walk, (pid_t)copy->tgid, copy->ip, &place))
		return end(&walk);
	if (copy->flags & SP_COPY_REMOTE) {
		walk.sleeper = (struct sp_sleeper_id){
			(pid_t)copy->tgid, (pid_t)copy->tid, copy->switches
		};
		memory = fetch_stack(&walk, copy->sp);
		if (!memory.size)
			sym_count(s, SYM_COPIES_MISSED);
	} else {
		memory = split_copy(&walk, copy);
	}
	memory.context = &walk;
	memory.elsewhere = memory.size ? read_other_stack : NULL;
	unwind(&walk, place, copy, &memory);
	return end(&walk);
}
