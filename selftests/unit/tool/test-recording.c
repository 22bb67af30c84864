// SPDX-License-Identifier: GPL-2.0
/* Recordings: what they keep, what is refused, and filters. */
#include <zlib.h>

#include "fuzz.h"

#define START	"schedprobe recording 1\ntable\tstrings\t2\ttext\n\ndemo\ntable\ttrace\t1\tcpus\n2\n"

TEST(views_survive)
{
	static const char *const lines[] = {
		"offcputime -s --format json", "offwaketime -s --format json",
		"runqlat -L --format json", "runqlat --cpus", "runqslower --format json",
		"longrun -s --format json", "klockstat -s 9 --format json", "offwaketime -fd",
	};
	struct profile before, after;
	struct bytes bytes;

	example_chunk(&before);
	bytes = saved(&before);
	expect(!load_bytes(&after, bytes.data, bytes.size, MIB), "it loads");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		char *wanted = render(&before, parse(lines[i]));

		expect_text(render(&after, parse(lines[i])), wanted, lines[i]);
		free(wanted);
	}
	expect(streq(profile_setting(&after, "tool"), SP_VERSION), "settings survive");
	free(bytes.data);
	profile_free(&before);
	profile_free(&after);
}

static bool is_refused(const char *data, size_t size, u64 max_size, const char *words)
{
	struct profile total;
	char *fault = load_bytes(&total, data, size, max_size);
	bool right = fault && strstr(fault, words);

	if (!right && *words)
		printf("# %s\n", fault ? fault : "taken");
	free(fault);
	profile_free(&total);
	return right;
}

TEST(refusals)
{
	static const struct {
		const char *text, *words;
	} cases[] = {
		{ "", "is empty" },
		{ "{\"format_version\":1}\n", "is not a recording" },
		{ "schedprobe recording 3\nanything", "has format version 3" },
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

static size_t unpack(struct bytes bytes, char *text, size_t room)
{
	z_stream stream = { (void *)bytes.data, bytes.size, .next_out = (void *)text, room };

	inflateInit2(&stream, 16 + MAX_WBITS);
	inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	return stream.total_out;
}

/* Deflate has several ways to say the same, and a bit can be all that tells them apart. */
static bool unpacks_alike(struct bytes changed, size_t at)
{
	static char before[1 << 16], after[1 << 16];
	size_t size = unpack(changed, after, sizeof(after));
	bool alike;

	changed.data[at] ^= 1;
	alike = unpack(changed, before, sizeof(before)) == size && size && size < sizeof(after) &&
		!memcmp(before, after, size);
	changed.data[at] ^= 1;
	return alike;
}

TEST(damage)
{
	bool cut = true, changed = true;
	struct profile chunk;
	struct bytes bytes;
	char *large;

	example_chunk(&chunk);
	bytes = saved(&chunk);
	profile_free(&chunk);
	for (size_t i = 0; i < bytes.size; i++) {
		cut &= is_refused(bytes.data, i, MIB, i ? "cut short" : "is empty");
		bytes.data[i] ^= 1;
		/* Without its label, a chunk is read like any gzip file. */
		changed &= i < MEMBER_HEADER_SIZE || is_refused(bytes.data, bytes.size, MIB, "") ||
			   unpacks_alike(bytes, i);
		bytes.data[i] ^= 1;
	}
	expect(cut, "any truncation of the only chunk is refused");
	expect(changed, "so is any changed bit that changes the text");
	expect(is_refused(bytes.data, bytes.size, 4096, "unpacks to more"), "and a large chunk");
	free(bytes.data);

	large = xasprintf(START "table\tlater\t1\ttext\n%*s\nend\n", (int)MIB - 200, "");
	expect(is_refused(large, strlen(large), MIB, "more than 1 MiB"), "a long line counts");
	free(large);
}

TEST(later_release)
{
	static const char text[] = START "table\tlater\t1\ta\tb\nx\ty\n"
		"table\toffcpu\t1\ttotal_ns\tlater\tcomm\n7000\tz\t1\nend\n";
	struct recording recording;

	expect(!open_bytes(&recording, text, strlen(text), MIB) && recording.has_unknown,
	       "new tables and columns are skipped, and noticed");
	expect_text(render(recording.series.next(&recording.series, true), parse("offcputime -f")),
		    "demo 7\n", "columns go by name, and missing ones are 0");
	recording_close(&recording);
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
		struct profile chunk;
		char *text;

		example_chunk(&chunk);
		narrow(&chunk, options);
		text = render(&chunk, options);
		expect(strstr(text, cases[i].has) && !strstr(text, cases[i].lacks), cases[i].line);
		free(text);
		profile_free(&chunk);
	}
}
