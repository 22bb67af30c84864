// SPDX-License-Identifier: GPL-2.0
/* A flame graph: flamegraph.html, with the tree of stacks in it as JSON. */
#include "formats/flamegraph.h"
#include "formats/format.h"

#define FLAMEGRAPH_FORMAT_VERSION	1

/* Global, because link-time optimization can put this and its user in different objects. */
asm(".pushsection .rodata\n"
	".globl flamegraph_page\n"
	"flamegraph_page: .incbin \"formats/flamegraph.html\"\n"
	".byte 0\n"
	".popsection");

/* The page has the same numbers. */
#define KIND_WAKER	4

/* Node 0 is the root. Weights are those of the stacks that end at the node. */
struct node {
	u32 parent;
	u32 label;
	u64 count;
	total_t ns;
	total_t base_ns;
};

static const struct field node_fields[] = {
	{ "count", FIELD_COUNT, offsetof(struct node, count) },
	{ "ns", FIELD_TOTAL, offsetof(struct node, ns) },
	{ "base_ns", FIELD_TOTAL, offsetof(struct node, base_ns) },
	{}
};

static const struct schema node_schema = {
	"nodes", node_fields, sizeof(struct node), offsetof(struct node, count)
};

/* With no "<" in the data, no name can end the element that it is in. */
static void put_string(FILE *out, const char *text)
{
	fputc('"', out);
	for (; *text; text++) {
		if (strchr("<\"\\", *text))
			fprintf(out, "\\u%04x", *text);
		else
			fputc(*text, out);
	}
	fputc('"', out);
}

/* Steps that look the same share a label. Returns each one's, to be freed. */
static u32 *put_labels(FILE *out, const struct samples *samples)
{
	u32 *label_of = xreallocarray(NULL, samples->nr_steps, sizeof(*label_of));
	struct dict labels = {};

	fputs(",\n\"labels\":[", out);
	for (size_t i = 0; i < samples->nr_steps; i++) {
		const struct step *step = &samples->steps[i];
		const char *file = step->frame ?
				   profile_string(samples->profile, step->frame->module) : "";
		unsigned int kind = step->kind | (step->waker ? KIND_WAKER : 0);
		char *key = xasprintf("%u\t%s\t%s", kind, step->text, file);
		struct dict_entry *entry = dict_add(&labels, key, strlen(key));

		free(key);
		label_of[i] = entry->id;
		if (entry->value++)
			continue;
		fprintf(out, "%s\n[%u,", entry->id ? "," : "", kind);
		put_string(out, step->text);
		fputc(',', out);
		put_string(out, file);
		fputc(']', out);
	}
	fputc(']', out);
	dict_clear(&labels);
	return label_of;
}

/* Four numbers for each node but the root. A parent comes before its children. */
static void put_nodes(FILE *out, const struct samples *samples, const u32 *label_of)
{
	struct table nodes = { .schema = &node_schema };
	const char *comma = "";
	const struct node *node;

	for (size_t i = 0; i < samples->nr; i++) {
		const struct sample *sample = &samples->samples[i];
		u32 parent = 0;

		for (u32 j = 0; j < sample->nr; j++) {
			struct node step = { parent, label_of[sample->steps[j]] };

			if (j + 1 == sample->nr)
				step = (struct node){ parent, step.label, sample->count, sample->ns,
						      sample->base_ns };
			node = table_add(&nodes, &step);
			parent = (u32)(node - (const struct node *)nodes.rows) + 1;
		}
	}
	fputs(",\n\"nodes\":[", out);
	table_for_each(node, &nodes) {
		fprintf(out, "%s\n%u,%u,%" PRIu64 ",%s", comma, node->parent, node->label,
			node->count, total_text(node->ns).text);
		comma = ",";
	}
	fputc(']', out);
	if (samples->compared) {
		fputs(",\n\"base\":[0", out);
		table_for_each(node, &nodes)
			fprintf(out, ",%s", total_text(node->base_ns).text);
		fputc(']', out);
	}
	table_clear(&nodes);
}

static void put_warnings(FILE *out, const struct profile *profile)
{
	const struct counter *counter;
	const char *comma = "";

	fputs(",\n\"warnings\":[", out);
	table_for_each(counter, &profile->tables[TABLE_COUNTERS]) {
		char *loss = profile_loss(profile, counter);

		if (!loss)
			continue;
		fputs(comma, out);
		put_string(out, loss);
		free(loss);
		comma = ",";
	}
	fputc(']', out);
}

static void write_flamegraph(FILE *out, const struct profile *profile,
			     const struct options *options)
{
	const char *mark = strstr(flamegraph_page, DATA_MARK);
	char *origin = profile_origin(profile);
	struct samples samples;
	u32 *label_of;

	format_samples(&samples, profile, options);
	fwrite(flamegraph_page, 1, mark - flamegraph_page, out);
	fprintf(out, "{\"format_version\":%d,\"title\":", FLAMEGRAPH_FORMAT_VERSION);
	put_string(out, samples.title);
	fputs(",\"origin\":", out);
	put_string(out, origin);
	put_warnings(out, profile);
	label_of = put_labels(out, &samples);
	put_nodes(out, &samples, label_of);
	fputc('}', out);
	fputs(mark + strlen(DATA_MARK), out);

	free(label_of);
	free(origin);
	samples_free(&samples);
}

const struct format flamegraph_format = {
	.name = "flamegraph",
	.view = VIEW_STACKS,
	.write = write_flamegraph,
};
