// SPDX-License-Identifier: GPL-2.0
/* A fuzz of the settings parser, on the machine that kernel.h describes. */
#include "core/values.h"
#include "unit.h"

static const char *const pieces[] = {
	"", " ", "\t", "\r\n", ",", ",,", "-", "+", "=", ".", "\\", "\\x", "\\x0", "\\x00", "\\x20",
	"\\x5c", "\\xFF", "\xc3\xa0", "\x1b[2J", "%s%n", "0", "1", "5", "7", "8", "0-4", "99", "100",
	"199", "200", "255", "0x10", "1e3", "2147483647", "2147483648", "4294967295", "4294967296",
	"9223372036854775", "18446744073709551615", "18446744073709551616", "all", "none", "on",
	"No", "offcpu", "THREADS", "/tmp", "/cg/a", "/cg/b", "fifteen_bytes__", "ms", "d",
};

struct sp_demo_settings {
	u64 us;
	u64 unit;
};

static const char *const units[] = { "ns", "us", "ms", NULL };

static const struct sp_setting demo_settings[] = {
	SP_TRACER_SETTING(0, demo, us, length, .initial = 1000, .min = 100, .max = SP_DAY_US),
	SP_TRACER_SETTING(0, demo, unit, choice, .words = units, .initial = 1),
	{ }
};

void case_setup(void)
{
	static const struct sp_tracer_options options[SP_NR_TRACERS] = {
		{ "offcpu", demo_settings, .by_default = true }, { "b", .implies = 4 }, { "c" },
		{ "d" }, { "e" }, { "f" }, { "threads", .private = true },
	};

	for (int id = 0; id < SP_NR_TRACERS; id++)
		sp_settings_add_tracer(id, &options[id]);
}

static const struct sp_setting *random_setting(void)
{
	size_t nr = 0;

	while (sp_setting_at(nr))
		nr++;
	return sp_setting_at(random_below(nr));
}

static void add_piece(struct seq_file *text, const struct sp_setting *setting)
{
	size_t nr_words = 0;

	while (setting->words && setting->words[nr_words])
		nr_words++;

	switch (random_below(8)) {
	case 0:
		seq_putc(text, 1 + (int)random_below(255));
		break;
	case 1:
		seq_printf(text, "%llu", (random_below(2) ? setting->min : setting->max) +
					 random_below(3) - 1);
		break;
	case 2 ... 4:
		if (nr_words)
			seq_puts(text, setting->words[random_below(nr_words)]);
		else
			seq_printf(text, "%llu", 1 + random_below(1 << random_below(8)));
		break;
	default:
		seq_puts(text, pieces[random_below(ARRAY_SIZE(pieces))]);
	}
}

static void random_text(struct seq_file *text, const struct sp_setting *setting)
{
	u32 nr = 1 + random_below(random_below(50) ? 1 + random_below(4) : 1000);
	u32 kind = random_below(8);

	text->count = 0;
	/* A list that is valid but for its length. */
	for (u32 i = kind ? 0 : SP_MAX_IDS - 2 + random_below(5); i; i--)
		seq_printf(text, "%u,", i);
	while (kind && nr-- && text->count < SP_MAX_SETTING - 32) {
		add_piece(text, setting);
		if (nr && kind > 4)
			seq_putc(text, ',');
	}
}

/* The parser gets a block of just the text's size, so that ASan sees it overrun. */
static int set(struct sp_settings *settings, const struct sp_setting *setting, const char *text)
{
	char *copy = strdup(text);
	int err;

	kernel_log.count = 0;
	err = sp_settings_set(settings, setting, copy);
	free(copy);
	return err;
}

static const char *show(const struct sp_settings *settings, const struct sp_setting *setting)
{
	static struct seq_file m;

	m.count = 0;
	m.buf[0] = '\0';
	sp_settings_show(settings, setting, &m);
	for (size_t i = 0; i < m.count; i++)
		expect(isprint((unsigned char)m.buf[i]));
	return m.buf;
}

/* Whether @text turns @before into @after. */
static bool has_effect(const struct sp_settings *before, const struct sp_setting *setting,
		       const char *text, const struct sp_settings *after)
{
	struct sp_settings *copy = sp_settings_copy(before);
	bool same = !set(copy, setting, text) && !memcmp(copy, after, sizeof(*copy));

	sp_settings_free(copy);
	if (!same)
		printf("# %s: '%s'\n", setting->name, text);
	return same;
}

static void check_accepted(const struct sp_settings *before, const struct sp_setting *setting,
			   const char *text, const struct sp_settings *after)
{
	const u64 *number = (const void *)after + setting->offset;
	char *variant;

	if (setting->type == &sp_value_number)
		expect(*number >= setting->min && *number <= setting->max &&
		       *number == strtoull(text, NULL, 10));
	if (setting->type == &sp_value_length)
		expect(*number >= setting->min && *number <= setting->max);
	expect(has_effect(before, setting, show(after, setting), after));
	expect(has_effect(after, setting, text, after));

	expect(asprintf(&variant, " \t%s \r\n", text) > 0);
	for (char *c = variant; *c; c++) {
		if (setting->type != &sp_value_comm && setting->type != &sp_value_cgroup)
			*c = toupper((unsigned char)*c);
	}
	expect(has_effect(before, setting, variant, after));
	free(variant);
}

TEST(settings_take_any_text_and_a_refusal_changes_nothing, 200)
{
	struct sp_settings *settings = sp_settings_new(random_below(2));
	static struct seq_file text;
	u32 accepted = 0;

	for (u32 step = 0; step < 500; step++) {
		const struct sp_setting *setting = random_setting();
		struct sp_settings *before = sp_settings_copy(settings);
		int err;

		random_text(&text, setting);
		err = set(settings, setting, text.buf);
		if (err) {
			expect(err == -EINVAL || err == -ERANGE || err == -E2BIG || err == -ESRCH ||
			       err == -ENOENT || err == -ENOTDIR || err == -ENAMETOOLONG);
			expect(!memcmp(settings, before, sizeof(*before)));
			expect(kernel_log.count && strstr(kernel_log.buf, setting->name));
		} else {
			check_accepted(before, setting, text.buf, settings);
			accepted++;
		}
		sp_settings_free(before);
		expect(kernel_references == settings->pid.nr + settings->tid.nr);
	}
	expect(accepted > 25 && accepted < 475);
	sp_settings_free(settings);
	expect(!kernel_references);
}

TEST(settings_keep_every_byte_of_a_name, 2000)
{
	const struct sp_setting *setting = sp_setting_find("COMM");
	struct sp_settings *settings = sp_settings_new(false);
	char name[SP_COMM_LEN] = "";

	for (u32 len = 1 + random_below(SP_COMM_LEN - 1); len--;) {
		while (!name[len] || name[len] == '\\' || isspace((unsigned char)name[len]))
			name[len] = random_below(256);
	}
	expect(!set(settings, setting, name));
	expect(!memcmp(settings->comm, name, sizeof(name)));
	sp_settings_free(settings);
}
