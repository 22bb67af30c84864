// SPDX-License-Identifier: GPL-2.0
#include "views/diff.h"
#include "views/view.h"

#define USUAL_ROWS	20
/* What would be printed as 0.00. */
#define LEAST_CHANGE_NS	(5 * NSEC_PER_USEC)

static const char *state_text(const struct change *change)
{
	return change->state == SP_STATE_PREEMPTED ? "runq" : state_names[change->state];
}

static void print_origin(FILE *out, const struct diff_options *own, enum compared side)
{
	char *name = escape(own->names[side], strlen(own->names[side]), "");
	char *origin = profile_origin(&own->profiles[side]);

	fprintf(out, "%s: %s, recorded %s\n", side == BEFORE ? "A" : "B", name, origin);
	free(name);
	free(origin);
}

static void print_change(FILE *out, const struct profile *profile, const struct change *change)
{
	const u32 stacks[] = { change->kstack, change->ustack };
	const char *between = "";

	fprintf(out, "%+10.2f %10.2f %10.2f  %-15s  %-15s  ",
		to_ms(change->ns[AFTER]) - to_ms(change->ns[BEFORE]), to_ms(change->ns[BEFORE]),
		to_ms(change->ns[AFTER]), profile_string(profile, change->comm),
		state_text(change));
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		struct stack stack = profile_stack(profile, stacks[i]);

		for (u32 j = 0; j < stack.nr; j++) {
			fprintf(out, "%s%s", between,
				profile_string(profile,
					       profile_frame(profile, stack.frames[j])->name));
			between = " < ";
		}
	}
	fputs(*between ? "\n" : change->state == SP_STATE_PREEMPTED ? "for a CPU\n" : "-\n", out);
}

void diff_text(FILE *out, const struct profile *profile, const struct options *options)
{
	const struct diff_options *own = (const void *)options;
	const struct table *changes = &own->comparison.by_place;
	size_t nr = 0, shown;

	while (nr < changes->nr && change_size(table_row(changes, nr)) >= LEAST_CHANGE_NS)
		nr++;
	shown = min_u64(nr, own->rows ?: USUAL_ROWS);
	print_origin(out, own, BEFORE);
	print_origin(out, own, AFTER);
	if (!nr) {
		fputs("\nNothing waits more or less in B than in A.\n", out);
		return;
	}
	fprintf(out, "\nWaiting in ms per second, summed over threads:\n%10s %10s %10s  %-15s  %-15s  %s\n",
		"CHANGE", "A", "B", "COMMAND", "STATE", "WHERE");
	for (size_t i = 0; i < shown; i++)
		print_change(out, profile, table_row(changes, i));
	if (shown < nr)
		fprintf(out, "... and %zu smaller changes; --rows shows more.\n", nr - shown);
}

void diff_json(struct json *json, const struct profile *profile, const struct options *options)
{
	const struct diff_options *own = (const void *)options;
	const struct table *changes = &own->comparison.by_place;

	json_open(json, "base", '{');
	json_origin(json, &own->profiles[BEFORE]);
	json_close(json, '}');
	json_open(json, "changes", '[');
	for (size_t i = 0; i < min_u64(changes->nr, own->rows ?: SIZE_MAX); i++) {
		const struct change *change = table_row(changes, i);

		json_open(json, NULL, '{');
		json_id(json, "comm", change->comm);
		json_string(json, "state", state_text(change));
		json_stack(json, "kernel_frames", profile_stack(profile, change->kstack));
		json_stack(json, "user_frames", profile_stack(profile, change->ustack));
		json_number(json, "base_count", change->count[BEFORE]);
		json_number(json, "count", change->count[AFTER]);
		json_number(json, "base_ns_per_s", change->ns[BEFORE]);
		json_number(json, "ns_per_s", change->ns[AFTER]);
		json_difference(json, "change_ns_per_s", change->ns[AFTER], change->ns[BEFORE]);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void diff_stacks(struct samples *samples, const struct profile *profile,
		 const struct options *options)
{
	const struct diff_options *own = (const void *)options;
	const struct change *change;

	samples->title = "Change in off-CPU time";
	samples->type = "off_cpu_per_second";
	samples->compared = true;
	table_for_each(change, &own->comparison.by_stack) {
		view_push_party(samples, options, &(struct party){
			.comm = change->comm, .kstack = change->kstack, .ustack = change->ustack,
		});
		if (change->state == SP_STATE_PREEMPTED)
			samples_push_label(samples, "[waiting for a CPU]");
		samples_commit(samples, change->count[AFTER], change->ns[AFTER])->base_ns +=
			change->ns[BEFORE];
	}
}
