// SPDX-License-Identifier: GPL-2.0
/* Recordings: what they keep, what is refused, and filters. */
#include "formats/format.h"
#include "fuzz.h"
#include "store/narrow.h"

#define START	"schedprobe recording 1\ntable\tstrings\t2\ttext\n\ndemo\ntable\ttrace\t1\tcpus\n2\n"

TEST(views_survive)
{
	static const char *const lines[] = {
		"offcputime -s --format json", "offwaketime -s --format json",
		"runqlat -L --format json", "runqlat --cpus", "runqslower --format json",
		"longrun -s --format json", "klockstat -s 9 --format json", "offwaketime -fd",
	};
	struct recording before, after;
	struct bytes bytes;

	example_recording(&before);
	bytes = saved(&before);
	expect(!load_bytes(&after, bytes.data, bytes.size, MIB) && !after.has_unknown, "it loads");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		char *wanted = render(&before.profile, parse(lines[i]));

		expect_text(render(&after.profile, parse(lines[i])), wanted, lines[i]);
		free(wanted);
	}
	expect(streq(recording_setting(&after, "tool"), SP_VERSION), "settings survive");
	free(bytes.data);
	recording_free(&before);
	recording_free(&after);
}

static bool is_refused(const char *data, size_t size, u64 max_size, const char *words)
{
	struct recording recording;
	char *fault = load_bytes(&recording, data, size, max_size);
	bool right = fault && strstr(fault, words);

	if (!right && *words)
		printf("# %s\n", fault ? fault : "taken");
	free(fault);
	recording_free(&recording);
	return right;
}

TEST(refusals)
{
	static const struct {
		const char *text, *words;
	} cases[] = {
		{ "", "is empty" },
		{ "{\"format_version\":1}\n", "is not a recording" },
		{ "schedprobe recording 2\nanything", "has format version 2" },
		{ "schedprobe recording 1\nend\n", "has no trace" },
		{ START, "is cut short" },
		{ START "end\nmore", "goes on after its end" },
		{ START "\033[2J\n", "line 7 has a control code" },
		{ START "table\ttrace\t0\n", "for the second time" },
		{ START "table\toffcpu\t99999999999\tcomm\n", "more than 1 MiB" },
		{ START "table\toffcpu\t1\tcomm\tcomm\n", "a column twice" },
		{ START "table\toffcpu\t1\tcomm\n2\n", "something that is not there" },
		{ START "table\toffcpu\t1\tuser_stack\n1\n", "something that is not there" },
		{ START "table\toffcpu\t1\ttid\n4294967296\n", "out of range" },
		{ START "table\toffcpu\t1\tcount\n18446744073709551616\n", "out of range" },
		{ START "table\toffcpu\t1\tongoing\n2\n", "out of range" },
		{ START "table\toffcpu\t1\tcount\n-1\n", "no number" },
		{ START "table\toffcpu\t1\tstate\nfrozen\n", "the state 'frozen'" },
		{ START "table\toffcpu\t1\ttid\tpid\n1\n", "too few values" },
		{ START "table\toffcpu\t1\ttid\n1\t1\n", "too many values" },
		{ START "table\truns\t1\tsamples.count\n1\n", "rows that are not there" },
		{ START "table\trun_samples\t1\tgap_ns\n0\ntable\truns\t2\tsamples.count\n1\n1\n",
		  "out of order" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect(is_refused(cases[i].text, strlen(cases[i].text), MIB, cases[i].words),
		       cases[i].words);
}

TEST(damage)
{
	/* The time and the system in a gzip header are under no checksum. */
	static const size_t header = 10;
	bool cut = true, changed = true;
	struct recording recording;
	struct bytes bytes;
	char *large;
	u64 size;
	FILE *out;

	example_recording(&recording);
	out = open_memstream(&bytes.data, &bytes.size);
	size = recording_save(&recording, out);
	fclose(out);
	recording_free(&recording);

	for (size_t i = 0; i < bytes.size; i++) {
		cut &= is_refused(bytes.data, i, MIB, "cut short");
		bytes.data[i] ^= 1;
		changed &= i < header || is_refused(bytes.data, bytes.size, MIB, "");
		bytes.data[i] ^= 1;
	}
	expect(cut, "any truncation is refused");
	expect(changed, "a changed bit in any byte is refused");
	expect(is_refused(bytes.data, bytes.size + 1, MIB, "damaged"), "so is one more byte");
	expect(is_refused(bytes.data, bytes.size, size - 1, "unpacks to more") &&
	       !is_refused(bytes.data, bytes.size, size, ""), "both sides agree on the size");
	free(bytes.data);

	large = xasprintf(START "table\tlater\t1\ttext\n%*s\nend\n", (int)MIB, "");
	expect(is_refused(large, strlen(large), MIB, "more than 1 MiB"), "a long line counts");
	free(large);
}

TEST(later_release)
{
	static const char text[] = START "table\tlater\t1\ta\tb\nx\ty\n"
		"table\toffcpu\t1\ttotal_ns\tlater\tcomm\n7000\tz\t1\nend\n";
	struct recording recording;

	expect(!load_bytes(&recording, text, strlen(text), MIB) && recording.has_unknown,
	       "new tables and columns are skipped, and noticed");
	expect_text(render(&recording.profile, parse("offcputime -f")), "demo 7\n",
		    "columns go by name, and missing ones are 0");
	recording_free(&recording);
}

TEST(filters)
{
	static const struct {
		const char *line, *has, *lacks;
	} cases[] = {
		{ "offwaketime -f -p 4240", "demo;", "hog" },
		{ "offwaketime -f -t 4250", "hog;", "demo" },
		{ "offwaketime -f --comm hog", "hog;", "demo" },
		{ "offwaketime -f --state R", "hog;", "demo" },
		{ "offwaketime -k", "\n", "demo" },
		{ "runqslower -t 9", "starved", "demo" },
		{ "runqlat -P", "pid = 4240", "4242" },
		{ "runqlat -p 4240", "count=200 ", "count=210" },
		{ "runqlat -p 1", "count=0 ", "usecs" },
		{ "klockstat -P -t 4242", "demo_state+0x8           writer[4243]", "       100 " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct options *options = parse(cases[i].line);
		struct recording recording;
		char *text;

		example_recording(&recording);
		recording_narrow(&recording, options);
		text = render(&recording.profile, options);
		expect(strstr(text, cases[i].has) && !strstr(text, cases[i].lacks), cases[i].line);
		free(text);
		recording_free(&recording);
	}
}
