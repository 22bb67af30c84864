// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for the module: takes a thread's stack with ptrace, and prints it
 * as folded frames, outermost first. Losses follow on stderr.
 *
 * Usage: snap [-f | -r | -R] [-n SAMPLES] [-d DEPTH] [-gM] [-l | -w | -x COMMAND]... TID
 *
 *   -f  frame pointers alone
 *   -r  a remote copy; -R, of a thread that has run since
 *   -g  use debuginfod;  -M, do not demangle
 *   -l  run this between naming the stack and asking for the names that come late
 *   -w  run this to end a wait that ptrace cannot interrupt; the thread stops right after it
 *   -x  run this between reading ahead and naming the stack
 */
#include "symbols/state.h"
#include "symbols/proc.h"
#include "module/uapi.h"

#include <elf.h>
#include <err.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#define DEPTH	127
#define BYTES	32768
/* As in the module, whose chain of frame pointers does not change stacks. */
#define MAX_FRAME_BYTES	(8 << 20)

static void take_registers(struct sp_user_copy *copy)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGSET, copy->tid, NT_PRSTATUS, &(struct iovec){ &r, sizeof(r) }))
		err(1, "registers");
#ifdef __x86_64__
	memcpy(copy->regs, (u64[]){ r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
					 r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
	       128);
	copy->valid_regs = 0xffff;
	copy->ip = r.rip;
	copy->sp = r.rsp;
#else
	memcpy(copy->regs, r.regs, sizeof(r.regs));
	copy->valid_regs = 0x7fffffff;
	copy->ip = r.pc;
	copy->sp = r.sp;
#endif
}

static bool peek(pid_t tid, u64 address, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };

	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static void take(struct sp_user_copy *copy, const char *release)
{
	u64 record[2], floor;
	char *memory;

	if (ptrace(PTRACE_SEIZE, copy->tid, 0, 0) || ptrace(PTRACE_INTERRUPT, copy->tid, 0, 0) ||
	    (release && system(release)) || waitpid(copy->tid, NULL, __WALL) < 0)
		err(1, "cannot stop %d", copy->tid);
	take_registers(copy);
	copy->frames[0] = copy->ip;
	floor = copy->sp;
	record[0] = copy->regs[SYM_FP];
	for (copy->nr = 1; copy->nr < DEPTH && record[0] - floor < MAX_FRAME_BYTES; copy->nr++) {
		floor = record[0] + 16;
		if (!peek(copy->tid, record[0], record, 16))
			break;
		copy->frames[copy->nr] = record[1];
	}
	memory = (char *)(copy->frames + copy->nr);
	for (copy->bytes = 0; copy->bytes < BYTES; copy->bytes += 64)
		if (!peek(copy->tid, copy->sp + copy->bytes, memory + copy->bytes, 64))
			break;
}

static void make_remote(struct sp_user_copy *copy, bool stale)
{
	struct sym_status status;

	if (sym_proc_status(copy->tgid, copy->tid, &status))
		errx(1, "no status");
	copy->flags = SP_COPY_REMOTE;
	copy->bytes = 0;
	copy->switches = status.switches - stale;
}

static struct sp_user_frames resolve_chain(struct sp_symbols *s, const struct sp_user_copy *copy)
{
	struct sp_stack *stack = malloc(sizeof(*stack) + copy->nr * 8);
	struct sp_user_frames frames;

	*stack = (struct sp_stack){ .tgid = copy->tgid, .nr = copy->nr, .flags = SP_STACK_USER };
	memcpy(stack->frames, copy->frames, copy->nr * 8);
	frames = sp_symbols_stack(s, stack);
	free(stack);
	return frames;
}

static void run(const char *command)
{
	if (command && system(command))
		errx(1, "failed: %s", command);
}

static void print(struct sp_symbols *s, struct sp_user_frames frames, const char *meanwhile)
{
	u32 tickets[DEPTH];
	char *names[DEPTH];
	u64 offset;

	for (size_t i = 0; i < frames.nr; i++) {
		names[i] = strdup(frames.frames[i].name);
		tickets[i] = frames.frames[i].ticket;
	}
	run(meanwhile);
	sp_symbols_late_begin(s, true);
	if (frames.cut_short)
		printf("[truncated];");
	for (size_t i = frames.nr; i--;) {
		const char *late = tickets[i] ? sp_symbols_late_name(s, tickets[i], &offset) : NULL;

		printf("%s%c", late ?: names[i], i ? ';' : '\n');
		free(names[i]);
	}
	sp_symbols_late_end(s);
}

static void read_ahead(struct sp_symbols *s)
{
	do {
		poll(&(struct pollfd){ sp_symbols_fd(s), POLLIN, 0 }, 1, -1);
		sp_symbols_service(s);
	} while (s->prefetcher.current);
}

int main(int argc, char **argv)
{
	struct sp_user_copy *copy = calloc(1, sizeof(*copy) + DEPTH * 8 + BYTES);
	struct sp_symbols_options options = { .no_perf = true, .nr_pids = 1 };
	const struct sp_symbols_counter *counters;
	int option, how = 0, samples = 1;
	const char *command = NULL, *release = NULL, *meanwhile = NULL;
	struct sym_status status;
	struct sp_symbols *s;
	size_t nr;
	pid_t tid;

	while ((option = getopt(argc, argv, "frRn:d:gMl:w:x:")) > 0) {
		if (option == 'n')
			samples = atoi(optarg);
		else if (option == 'd')
			options.max_depth = atoi(optarg);
		else if (option == 'g')
			options.debuginfod = true;
		else if (option == 'M')
			options.no_demangle = true;
		else if (option == 'l')
			meanwhile = optarg;
		else if (option == 'w')
			release = optarg;
		else if (option == 'x')
			command = optarg;
		else
			how = option;
	}
	tid = optind < argc ? atoi(argv[optind]) : 0;
	if (how == '?' || sym_proc_status(tid, tid, &status))
		errx(2, "bad option, or no such thread");
	copy->tid = tid;
	copy->tgid = status.tgid;
	options.pids = &tid;
	s = sp_symbols_create(&options);
	if (command)
		read_ahead(s);
	while (samples--) {
		take(copy, release);
		if (how == 'r' || how == 'R')
			make_remote(copy, how == 'R');
		else
			ptrace(PTRACE_DETACH, tid, 0, 0);
		run(command);
		print(s, how == 'f' ? resolve_chain(s, copy) : sp_symbols_copy(s, copy), meanwhile);
		usleep(200);
	}
	for (counters = sp_symbols_counters(s, &nr); nr--; counters++)
		if (counters->warning && counters->value)
			warnx("%llu %s", (unsigned long long)counters->value, counters->warning);
	sp_symbols_advise(s);
	sp_symbols_destroy(s);
	free(copy);
	return 0;
}
