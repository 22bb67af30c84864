# SPDX-License-Identifier: GPL-2.0
# Checks for trace.sh's "expect". Each gives true, or else what is wrong.

# A log is an array of steps. A trace is its last report, with the events of all
# its reports, and those themselves as "reports".
def files:
	reduce inputs as $value ({}; .[input_filename[2:-5]] += [$value]) |
	map_values(if .[0].format_version? // false then
		last + { reports: ., runs: [.[].runs[]?], runq_waits: [.[].runq_waits[]?] }
	else . end);

def verdict(checks):
	[checks] | if . == [] then "nothing was checked" else .[] | select(. != true) end;

def brief: tojson | .[:700];

def eq($what; got; wanted):
	([got] == [wanted] and [got] != [] and [got] != [null]) //
	"\($what): got \([got] | brief), wanted \([wanted] | brief)";

def between($what; got; low; high):
	[got, low, high] |
	(map(type) == ["number", "number", "number"] and .[1] <= .[0] and .[0] <= .[2]) //
	"\($what): got \(.[0]), wanted \(.[1]) to \(.[2])";

def at_least($what; got; low): between($what; got; low; infinite);

def near($what; got; wanted; $percent):
	between($what; got; wanted * (1 - $percent / 100); wanted * (1 + $percent / 100));

def holds($what; truth): ([truth] == [true]) // "not true: \($what): \(brief)";

def each($what; rows; checks):
	[rows] | if . == [] then "there is no \($what)" else .[] | checks end;

def one($what; rows; checks):
	[rows] | if length == 1 then .[0] | checks else "not one \($what): \(brief)" end;

def none($what; rows): [rows] | (. == []) // "unwanted \($what): \(brief)";

# Under QEMU, kernels before 4.11 give each CPU a clock of its own, and those disagree.
def has_one_clock: [.host.release | scan("[0-9]+") | tonumber] >= [4, 11];
def no_loss:
	eq("losses"; if has_one_clock then . else del(.losses["clock.negative_durations"]) end |
		     .losses; {});

def sum(numbers): reduce numbers as $n (0; . + $n);
def count(rows): sum(rows | 1);
def us: . * 1000;
def ms: . * 1000000;
# The longest of the matrix. It is also the longest turn that a guest's CPU takes.
def tick: 4 | ms;

# Rows of a trace

def named($comm): .[] | select(.comm == $comm);
def ended: select(.ongoing | not);
def function: split("+")[0] | split(".")[0] | split(" ")[0];
def calls($name): any(.kernel_stack[]; function == $name);
def within($name): select(calls($name));
def in_nanosleep: select(.state == "sleeping" and any(.kernel_stack[]; contains("nanosleep")));

# Steps of a log

def steps($prefix): .[] | select(.step | startswith($prefix));
def script($comm): named($comm) | select(.kernel != []);

# The least and the most time for which a step can have been off the CPU.
def least_ns: [.wall_ns - .cpu_ns, 0] | max;
def most_ns: .wall_ns;

# A step that was also preempted is only known to have slept as long as it asked to.
def least_slept_ns:
	if .preempted > 0 and (.step | startswith("sleep=")) then .step[6:] | tonumber | ms
	else least_ns end;

# These rows have the time that these steps slept, but for the rates of the two clocks.
# A task's CPU clock stops before the scheduler looks for work on other CPUs, which can
# take 200 us here. Let the steps sleep long enough for that to be within the 0.1%.
def slept_as_logged($what; rows; steps):
	eq("\($what): count"; sum(rows.count); sum(steps.slept)),
	between("\($what): time"; sum(rows.total_ns);
		0.999 * sum(steps | least_slept_ns); 1.001 * sum(steps | most_ns));

# The rows of the fixture's "stacks:N": each stack spells its own count.
def all_stacks($n; rows):
	[rows | select(.state == "uninterruptible") | {
		count,
		number: (reduce (.kernel_stack[] | { fixture_zero: 0, fixture_one: 1 }[.] // empty)
			 as $bit (null; 2 * (. // 0) + $bit))
	} | select(.number)] |
	eq("stacks"; map(.number) | sort; [range($n)]),
	none("stack with another's count"; .[] | select(.count != 1 + .number % 3));
