// SPDX-License-Identifier: GPL-2.0
/*
 * Runs in a worker: makes a site's program from Go's table. That has only the size
 * of each frame. The code shows where the frame pointer is, and the runtime's
 * functions that change stacks are known by name.
 */
#include "goframe.h"
#include "derive.h"
#include "x86.h"

#define MAX_RESTORE_STEPS	12
#define G_STACK_TOP		8	/* in a goroutine's record; cgo's C code relies on it too */

struct frame {
	struct sym_go_function function;
	const unsigned char *code;	/* of the whole function */
	size_t size;
	size_t at;
	bool is_return;
	int64_t depth;
	bool has_record;		/* just now */
};

/* The goroutine that called mcall() or morestack() may run on another thread by now. */
static const char *const tops[] = {
	"runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.mcall", "runtime.morestack",
	NULL
};

/* These leave the frame pointer on the stack that they came from. */
static const char *const switches[] = { "runtime.systemstack", "runtime.asmcgocall", NULL };

/* The others that change stacks, in the versions whose table does not say so. */
static const char *const old_switches[] = {
	"runtime.cgocallback", "runtime.cgocallback_gofunc", "runtime.nanotime1",
	"runtime.walltime", "runtime.walltime1", "runtime.sigfwd", "runtime.callCgoMmap",
	"runtime.callCgoMunmap", "runtime.callCgoSigaction", "runtime.clone", NULL
};

static bool is_one_of(const struct frame *frame, const char *const *names)
{
	for (; *names; names++)
		if (streq(frame->function.name, *names))
			return true;
	return false;
}

static bool decode(const struct frame *frame, size_t *at, struct x86_instruction *insn)
{
	if (*at >= frame->size || !x86_decode(frame->code + *at, frame->size - *at, insn))
		return false;
	*at += insn->length;
	return true;
}

static bool is_on_stack(const struct x86_instruction *insn, unsigned int opcode)
{
	return insn->wide && insn->opcode == opcode && insn->base == X86_RSP;
}

/*
 * Right after the stack first grows comes "mov %rsp, %rbp", or before Go 1.21 a
 * store of rbp and a lea. Those versions load it back before the stack shrinks.
 */
static bool has_x86_record(const struct sym_go_table *table, const struct frame *frame)
{
	const struct sym_go_function *function = &frame->function;
	struct x86_instruction insn;
	struct sym_go_depth entry, grown;
	size_t at, length;

	if (!sym_go_depth(table, function, function->start, &entry) ||
	    !sym_go_depth(table, function, entry.end, &grown))
		return false;
	at = entry.end - function->start;
	if (!decode(frame, &at, &insn) || !insn.wide || insn.opcode != 0x89)
		return false;
	if (insn.reg == X86_RSP && insn.rm == X86_RBP)
		return grown.bytes == 8 && frame->at >= at;
	length = insn.length;
	if (insn.reg != X86_RBP || !decode(frame, &at, &insn) || !is_on_stack(&insn, 0x8d) ||
	    insn.reg != X86_RBP || insn.displacement != grown.bytes - 8L || frame->at < at)
		return false;
	at = frame->at - length;
	return frame->is_return || !decode(frame, &at, &insn) || at != frame->at ||
	       !is_on_stack(&insn, 0x8b) || insn.reg != X86_RBP;
}

static void emit_load(struct sym_site_reply *reply, unsigned int reg, int64_t from_cfa)
{
	sym_emit(reply, SYM_PUSH_CFA, 0, 0);
	sym_emit(reply, SYM_PUSH, 0, from_cfa);
	sym_emit(reply, SYM_ADD, 0, 0);
	sym_emit(reply, SYM_LOAD_REG, reg, 0);
}

/* The CFA has been pushed. Go keeps no register for its caller but the frame pointer. */
static void emit_rest(const struct frame *frame, bool by_record, struct sym_site_reply *reply)
{
	sym_emit(reply, SYM_SET_CFA, 0, 0);
	sym_emit(reply, SYM_FORGET, 0, SYM_CALLEE_SAVED & ~SYM_BIT(SYM_FP));
	if (SYM_CALL_PUSHES || frame->depth) {
		emit_load(reply, SYM_PC, SYM_CALL_PUSHES ? -8 : -frame->depth);
	} else {
		sym_emit(reply, SYM_PUSH_REG, SYM_LINK, 0);
		sym_emit(reply, SYM_SET_REG, SYM_PC, 0);
	}
	if (by_record)
		emit_load(reply, SYM_FP, SYM_CALL_PUSHES ? -16 : -frame->depth - 8);
}

static void emit_stack_word(struct sym_site_reply *reply, int64_t offset)
{
	sym_emit(reply, SYM_PUSH_REG, SYM_SP, offset);
	sym_emit(reply, SYM_DEREF, 0, 0);
}

/*
 * A call back into Go can move the goroutine's stack, and then the frame pointer
 * that C has saved is stale. So this does what asmcgocall() is about to: it loads the
 * goroutine from its frame, takes the top of that one's stack, and subtracts a depth.
 */
static bool emit_way_back_from_c(const struct frame *frame, struct sym_site_reply *reply)
{
	struct x86_instruction g = {}, top = {}, insn = {};
	size_t at = frame->at;

	for (int i = 0; i < MAX_RESTORE_STEPS && !is_on_stack(&insn, 0x2b); i++) {
		g = top;
		top = insn;
		if (!decode(frame, &at, &insn))
			return false;
	}
	if (!is_on_stack(&g, 0x8b) || top.opcode != 0x8b || top.base != g.reg ||
	    top.displacement != G_STACK_TOP || !is_on_stack(&insn, 0x2b) || insn.reg != top.reg)
		return false;
	emit_stack_word(reply, g.displacement);
	sym_emit(reply, SYM_PUSH, 0, G_STACK_TOP);
	sym_emit(reply, SYM_ADD, 0, 0);
	sym_emit(reply, SYM_DEREF, 0, 0);
	emit_stack_word(reply, insn.displacement);
	sym_emit(reply, SYM_SUB, 0, 0);
	sym_emit(reply, SYM_PUSH, 0, frame->depth + 8);
	sym_emit(reply, SYM_ADD, 0, 0);
	emit_rest(frame, frame->has_record, reply);
	return true;
}

/* A site that gets no program ends the walk, as all of these do on arm64. */
static void describe_switch(const struct frame *frame, struct sym_site_reply *reply)
{
	bool known = is_one_of(frame, switches);

	if (!SYM_CALL_PUSHES)
		return;
	if (!frame->has_record && !known) {
		/* clone() and vfork(), in the parent. */
		if (!frame->is_return)
			sym_derive(frame->code, frame->size, frame->at, false, reply);
		return;
	}
	reply->site.flags |= SYM_SITE_SWITCH;
	reply->site.flags |= frame->has_record ? SYM_SITE_RECORD : SYM_SITE_KEEPS_FP;
	if (known && frame->is_return && emit_way_back_from_c(frame, reply))
		return;
	if (!frame->has_record)
		reply->site.flags |= SYM_SITE_SKIPS;
	sym_emit(reply, SYM_PUSH_REG, SYM_FP, 16);
	emit_rest(frame, true, reply);
}

static void describe_frame(const struct frame *frame, struct sym_site_reply *reply)
{
	const struct sym_go_function *function = &frame->function;

	/* The kernel enters sigtramp(), with a signal frame to return to. */
	if (is_one_of(frame, tops) ||
	    (function->is_top && !streq(function->name, "runtime.sigtramp"))) {
		reply->site.flags |= SYM_SITE_OUTERMOST;
		/* A new goroutine is made to look as if goexit() had called it. */
		if (frame->is_return && streq(function->name, "runtime.goexit"))
			reply->site.flags |= SYM_SITE_INDIRECT_CALL;
	} else if (function->writes_sp || frame->depth < 0 || is_one_of(frame, switches) ||
		   (!function->has_flags && is_one_of(frame, old_switches))) {
		describe_switch(frame, reply);
	} else {
		reply->site.flags |= frame->has_record ? SYM_SITE_RECORD : SYM_SITE_KEEPS_FP;
		sym_emit(reply, SYM_PUSH_REG, SYM_SP, frame->depth + (SYM_CALL_PUSHES ? 8 : 0));
		emit_rest(frame, frame->has_record, reply);
	}
}

bool sym_go_describe(const struct sym_go_table *table, u64 address, bool is_return,
		     struct sym_site_reply *reply)
{
	struct frame frame = { .is_return = is_return };
	struct sym_go_depth depth;

	if (!sym_go_find(table, address - is_return, &frame.function))
		return false;
	frame.size = frame.function.end - frame.function.start;
	frame.code = sym_segment_bytes(table->relocs.segments, frame.function.start, frame.size);
	frame.at = address - frame.function.start;
	if (!frame.code || !sym_go_depth(table, &frame.function, address - is_return, &depth))
		return false;
	frame.depth = depth.bytes;
	frame.has_record = depth.bytes > 0 && (!SYM_CALL_PUSHES || has_x86_record(table, &frame));
	snprintf(reply->name, sizeof(reply->name), "%s", frame.function.name);
	reply->site.offset = frame.at;
	reply->site.flags |= SYM_SITE_CFI;
	describe_frame(&frame, reply);
	return true;
}
