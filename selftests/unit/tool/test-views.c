// SPDX-License-Identifier: GPL-2.0
/* The layouts that scripts depend on, byte for byte, and the arithmetic behind them. */
#include "example.h"
#include "model/hist.h"

#define HOSTILE_FOLDED	"a\\x3b\\x1b\\x5c\\xff\"\xc3\xa9\\x201 5\n"

static const struct {
	const char *line, *wanted;
} layouts[] = {
	{ "offcputime -d",
	  "\n"
	  "    -                a;\\x1b\\x5c\\xff\"\xc3\xa9 1 (7)\n"
	  "        5\n\n"
	  "    schedule\n    pipe_read\n    --\n    user1\n    user2\n"
	  "    -                demo (4242)\n"
	  "        2000113\n\n" },
	{ "offcputime -f", HOSTILE_FOLDED "demo;user2;user1;pipe_read;schedule 2000113\n" },
	{ "offcputime -fd", HOSTILE_FOLDED "demo;user2;user1;-;pipe_read;schedule 2000113\n" },
	{ "offcputime -fdU", HOSTILE_FOLDED "demo;user2;user1 2000113\n" },
	{ "offcputime -fsK", HOSTILE_FOLDED "demo;pipe_read+0x20;schedule+0x5a 500112\n"
	  "demo;pipe_read+0x10;schedule+0x5a 1500000\n" },
	{ "offwaketime -K",
	  "\n"
	  "    waker:           [preempted] 0\n"
	  "    --               --\n"
	  "    target:          hog 4250\n"
	  "        9\n\n"
	  "    waker:           writer 4243\n"
	  "    pipe_write\n    try_to_wake_up\n"
	  "    --               --\n"
	  "    schedule\n    pipe_read\n"
	  "    target:          demo 4242\n"
	  "        2000113\n\n" },
	{ "offwaketime -fK", "hog;--;[preempted] 9\n"
	  "demo;pipe_read;schedule;--;try_to_wake_up;pipe_write;writer 2000113\n" },
	{ "wakeuptime",
	  "\n"
	  "    target:          demo\n"
	  "    -                try_to_wake_up\n"
	  "    -                pipe_write\n"
	  "    waker:           writer\n"
	  "        2000050\n\n" },
	{ "wakeuptime -f", "writer;pipe_write;try_to_wake_up;demo 2000050\n" },
	{ "runqlat -T",
	  "\n12:00:03\n"
	  "     usecs               : count     distribution\n"
	  "         0 -> 1          : 10       |**                                      |\n"
	  "         2 -> 3          : 200      |****************************************|\n"
	  "\ncount=210 mean=2.9us p50=3.0us p99=3.0us p99.9=3.0us max=3.0us total=610.0us\n" },
	{ "runqlat -mP",
	  "\n\npid = 4240\n"
	  "     msecs               : count     distribution\n"
	  "         0 -> 1          : 200      |****************************************|\n"
	  "\ncount=200 mean=0.003ms p50=0.003ms p99=0.003ms p99.9=0.003ms max=0.003ms total=0.600ms comm=demo\n"
	  "\npid = [lost]\n"
	  "     msecs               : count     distribution\n"
	  "         0 -> 1          : 10       |****************************************|\n"
	  "\ncount=10 mean=0.001ms p50=0.001ms p99=0.001ms p99.9=0.001ms max=0.001ms total=0.010ms\n" },
	{ "runqslower -P",
	  "12:00:01 demo             4242            15321 hog              4250\n"
	  "\nStill waiting for a CPU:\n"
	  "12:00:03 starved          9               20000 [idle]           0\n" },
	{ "runqslower --ran",
	  "12:00:01 demo             4242            15321\n"
	  "    ran:   hog            4250            15000\n"
	  "    ran:   [idle]         -                  21\n"
	  "    ran:   [others]       -                 300\n"
	  "\nStill waiting for a CPU:\n"
	  "12:00:03 starved          9               20000\n"
	  "    ran:   [others]       -               20000\n" },
	{ "longrun",
	  "kworker/1:2[77] ran_for=312.45ms bt_seq=26 bt_kept=2 cpu=1 start=12:00:01.250 kernel=212.45ms user=100.00ms starved=0.00ms irqs_off=50.00ms\n"
	  "\n  pipe_write\n"
	  "\n  [interrupts off for 40.00ms]\n  user3\n"
	  "\n  [interrupts off for 10.00ms]\n\n" },
	{ "longrun --starving", "" },
	{ "longrun -t 312.46", "" },
	{ "longrun -fK", "kworker/1:2;[interrupts off] 50000\nkworker/1:2;pipe_write 131225\n"
	  "kworker/1:2;[user] 131225\n" },
	{ "klockstat -n 1",
	  "\n                                  Caller   Avg Spin  Count   Max spin Total spin\n"
	  "                         demo_write+0x2e       1500      4       3000       6000\n"
	  "\n                                  Caller   Avg Hold  Count   Max hold Total hold\n"
	  "                         demo_write+0x2e      25000      4      40000     100000\n"
	  "\nHolders while others waited (ns):\n"
	  "                                Taken at Lock                     Holder                  Count      Waited     Running    Runnable     Blocked\n"
	  "                     try_to_wake_up+0x30 demo_state+0x8           writer[4243]                2        6000        1000        2000        3000\n"
	  "\nStill held or awaited (ns):\n"
	  "                             Called from Lock                     Thread                 Role    State             For\n"
	  "                         demo_write+0x2e demo_state+0x8           demo[4242]             holder  running           777 or more\n" },
	{ "klockstat -f -s 2 -L demo_state",
	  "demo;vfs_write+0x50;demo_write+0x2e;[still held] 777\n"
	  "demo;vfs_write+0x50;demo_write+0x2e;[wait] 6000\n"
	  "demo;vfs_write+0x50;demo_write+0x2e;[hold] 70000\n" },
};

static const struct {
	const char *line, *part;
} parts[] = {
	{ "offcputime --format json",
	  "{\"comm\":\"a;\\\\x1b\\\\x5c\\\\xff\\\"\xc3\xa9 1\",\"tid\":7," },
	{ "offcputime --format json", "\"losses\":{\"runqlat.lost_ns\":10000}" },
	{ "klockstat -S acq_count", "Total spin\n                     try_to_wake_up+0x30 " },
	{ "klockstat -S acq_count", "Total hold\n                         demo_write+0x2e " },
	{ "klockstat -S acq_max,hld_count", "Total hold\n                     try_to_wake_up" },
	{ "klockstat -n 1 -c wake", "Total hold\n                     try_to_wake_up+0x30 " },
	{ "klockstat -s 2", " 100000\n                          vfs_write+0x50\n" },
	{ "klockstat -P", "  demo[4242]      25000      4 " },
};

TEST(layouts_and_parts)
{
	struct profile profile;

	example_profile(&profile);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		expect_text(render(&profile, parse(layouts[i].line)), layouts[i].wanted,
			    layouts[i].line);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		char *text = render(&profile, parse(parts[i].line));

		expect(strstr(text, parts[i].part), parts[i].line);
		free(text);
	}
	profile_free(&profile);
}

/* The rule of module/uapi.h. */
static unsigned int bucket_of(u64 ns, enum time_unit unit)
{
	u64 scaled = unit == UNIT_NS ? ns : unit == UNIT_US ? ns * 1024 / 1000 :
							      ns * 1048576 / 1000000;
	unsigned int shift = 0;

	while (scaled >> shift >= 16)
		shift++;
	return scaled < 8 ? scaled : (shift + 1) * 8 + (scaled >> shift) - 8;
}

TEST(histograms, 1)
{
	static const u64 unit_ns[] = { 1, NSEC_PER_USEC, NSEC_PER_MSEC };
	bool exact = true, near = true;

	for (int i = 0; i < 30000; i++) {
		enum time_unit unit = i % 3;
		u64 edge = unit_ns[unit] << random_word() % 20;
		u64 ns = i & 1 ? edge - (i >> 1 & 1) : random_word() >> (24 + random_word() % 34);
		struct hist hist = { unit, { 1, ns, UINT64_MAX } };
		u64 counts[HIST_POWERS], median;

		hist.buckets[bucket_of(ns, unit)] = 1;
		exact &= hist_powers(&hist, unit, counts) ==
			 64U - __builtin_clzll(ns / unit_ns[unit] | 1);
		median = hist_percentile_ns(&hist, 500);
		near &= ns < 500 || (excess(median, ns) + excess(ns, median)) * 100 <= 7 * ns;
	}
	expect(exact, "powers of two are exact");
	expect(near, "percentiles are within 7%");
}

TEST(ranks)
{
	struct hist hist = { UNIT_NS, { 1000, 0, 7 }, { [1] = 500, [2] = 490, [3] = 9, [7] = 1 } };

	expect(hist_percentile_ns(&hist, 500) == 1 && hist_percentile_ns(&hist, 990) == 2 &&
	       hist_percentile_ns(&hist, 999) == 3 && hist_percentile_ns(&hist, 1000) == 7,
	       "ranks");
}

TEST(escapes)
{
	static const char *const pairs[][2] = {
		{ "\n\x7f", "\\x0a\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" },			/* CSI */
		{ "\xe2\x80\xae", "\\xe2\\x80\\xae" },		/* right to left */
		{ "\xc0\xaf", "\\xc0\\xaf" },			/* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },		/* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },
		{ "\xe2\x82\xac\xe2\x82", "\xe2\x82\xac\\xe2\\x82" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		expect_text(escape(pairs[i][0], strlen(pairs[i][0]), ""), pairs[i][1], pairs[i][1]);
}

TEST(flags_become_settings)
{
	static const char *const cases[][3] = {
		{ "offcputime", "min_us", "1" },
		{ "offcputime --state 0", "state", "R" },
		{ "offcputime --state 2", "state", "D" },
		{ "offcputime --state 0x403", "state", "S,D,I" },
		{ "offcputime --state d,r", "state", "R,D" },
		{ "offcputime 5 --user-only", "kind", "user" },
		{ "offcputime --comm a\\x20\\x5c", "comm", "a\\x20\\x5c" },
		{ "runqlat 1 2 -m", "runqlat_unit", "ms" },
		{ "runqslower", "runqslower_us", "10000" },
		{ "runqslower 0", "runqslower_us", "0" },
		{ "longrun -t 0.3", "longrun_us", "300" },
		{ "longrun -i 2.5", "longrun_interval_us", "2500" },
		{ "longrun -t 1.5s", "longrun_us", "1500000" },
		{ "offcputime -m 2ms", "min_us", "2000" },
		{ "offcputime -M 1h30m", "max_us", "5400000000" },
		{ "runqslower 1d", "runqslower_us", "86400000000" },
		{ "longrun -p", "longrun_percpu", "1" },
		{ "klockstat -L x", "mutex_by_lock", "1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_text(setting_text(setting_find(cases[i][1]), &parse(cases[i][0])->query),
			    cases[i][2], cases[i][0]);
}
