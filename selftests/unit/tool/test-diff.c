// SPDX-License-Identifier: GPL-2.0
/* diff on made-up profiles of two hosts and two builds. */
#include "example.h"
#include "views/diff.h"

#define MS	NSEC_PER_MSEC

static struct diff_options diff = { .names = { "a", "b" } };

/* Frames are separated by spaces, innermost first. One with a "+" has no symbol. */
static u32 stack(struct profile *profile, const char *text, u32 flags)
{
	char *copy = xasprintf("%s", text), *rest = copy, *name;
	u32 frames[8], nr = 0;

	while ((name = list_next(&rest))) {
		struct frame frame = {
			.name = profile_add_string(profile, name),
			.module = profile_add_string(profile, flags ? "/opt/app" : ""),
			.offset = random_below(99),
			.flags = flags | (strchr(name, '+') ? FRAME_UNNAMED : 0) |
				 (*name == '[' ? FRAME_MARK : 0),
		};

		frames[nr++] = profile_add_frame(profile, &frame);
	}
	free(copy);
	return profile_add_stack(profile, frames, nr);
}

static void waits(enum compared side, const char *comm, const char *kernel, const char *user,
		  u64 ms, u64 runq_ms)
{
	struct profile *profile = &diff.profiles[side];
	struct offcpu_row row = {
		{ profile_add_string(profile, comm), 1 + random_below(30000), 1,
		  stack(profile, kernel, 0), stack(profile, user, FRAME_USER) },
		.state = SP_STATE_SLEEPING, .sum = { 1, (ms + runq_ms) * MS },
		.runq_ns = runq_ms * MS,
	};

	table_add(&profile->tables[TABLE_OFFCPU], &row);
}

/* A is 1 s long, and B is 2 s. */
void case_setup(void)
{
	for (int side = 0; side < NR_COMPARED; side++) {
		profile_init(&diff.profiles[side]);
		diff.profiles[side].tracers = BIT(SP_TRACER_OFFCPU);
		diff.profiles[side].end_ns = (1 + side) * NSEC_PER_SEC;
	}
}

static void expect_part(const char *line, const char *part)
{
	char *text;

	diff.common = *parse(line);
	comparison_init(&diff.comparison, &diff.profiles[BEFORE], &diff.profiles[AFTER], true);
	text = render(&diff.comparison.profile, &diff.common);
	comparison_free(&diff.comparison);
	expect(strstr(text, part), part);
	free(text);
}

TEST(the_same_work_elsewhere)
{
	waits(BEFORE, "app", "__schedule pipe_read.isra.0",
	      "get.constprop.3 run::h0123456789abcdef", 300, 0);
	waits(AFTER, "app", "__schedule schedule pipe_read", "get run::hfedcba9876543210", 600, 0);
	waits(BEFORE, "tool", "ep_poll", "app+0x1234", 100, 0);
	waits(AFTER, "tool", "ep_poll", "app+0x9999", 200, 0);
	waits(BEFORE, "kworker/0:1", "flush", "", 50, 0);
	waits(AFTER, "kworker/u16:3-e", "flush", "", 100, 0);
	waits(BEFORE, "sink", "pipe_read", "get run main", 400, 0);
	waits(AFTER, "sink", "pipe_read", "[skipped] run main", 800, 0);
	waits(AFTER, "schedprobe-sym", "unix_recv", "", 2000, 0);
	expect_part("diff a b", "Nothing waits more or less");
}

TEST(largest_first)
{
	waits(BEFORE, "app", "fsync", "sync save main", 100, 0);
	waits(AFTER, "app", "fsync", "sync save main", 1000, 20);
	waits(BEFORE, "app", "fsync", "sync log main", 700, 0);
	expect_part("diff a b",
		    "   -700.00     700.00       0.00  app              sleeping         fsync < sync < log < main\n"
		    "   +400.00     100.00     500.00  app              sleeping         fsync < sync < save < main\n"
		    "    +10.00       0.00      10.00  app              runq             for a CPU\n");
	expect_part("diff a b --format json", "\"ns_per_s\":0,\"change_ns_per_s\":-700000000}");
	expect_part("diff a b -f", "app;main;log;sync;fsync 700000 0\n");
	expect_part("diff a b -f", "app;main;save;sync;fsync 100000 500000\n");
	expect_part("diff a b --format flamegraph", "\"base\":[0,0,0,0,0,0,100000000,0,0,700000000]");
}
