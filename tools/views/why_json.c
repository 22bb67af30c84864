// SPDX-License-Identifier: GPL-2.0
#include "analysis/summary.h"
#include "analysis/words.h"
#include "views/why_json.h"

static void json_party(struct json *json, const char *name, const struct party *party)
{
	if (!party->comm)
		return;
	json_open(json, name, '{');
	json_task(json, party);
	json_close(json, '}');
}

static void json_evidence(struct json *json, enum inference inference)
{
	json_string(json, "evidence", inference ? "inferred" : "observed");
	json_string(json, "reason", inference_text(inference));
}

static void json_hops(struct json *json, const char *name, const struct profile *profile,
		      const struct hop *hops, u32 nr)
{
	static const char *const links[NR_LINKS] = {
		"start", "waker", "earlier waker", "holder", "peer", "convoy", "child", "cpu",
		"worker"
	};

	json_open(json, name, '[');
	for (const struct hop *hop = hops; hop < hops + nr; hop++) {
		struct place place = evidence_place(&hop->evidence);
		total_t borrowed_ns = hop->evidence.all_ns - hop->evidence.observed_ns;

		json_open(json, NULL, '{');
		json_string(json, "link", links[hop->link]);
		json_task(json, &hop->task);
		json_number(json, "threads", hop->nr_threads);
		json_string(json, "part", hop->unknown ? "unknown" : part_names[hop->part]);
		json_bool(json, "by_sums", hop->by_sums);
		json_number(json, "total_ns", hop->ns);
		json_bool(json, "ongoing", hop->ongoing);
		json_id(json, "kernel_frame", place.kernel);
		json_id(json, "user_frame", place.user);
		json_number(json, "user_frame_ns",
			    place.user ? excess_total(hop->ns, borrowed_ns) : 0);
		json_id(json, "lock", hop->lock);
		view_object_json(json, &hop->object);
		json_string(json, "syscall", hop->syscall);
		json_evidence(json, hop_inference(hop));
		json_id(json, "via_kernel_frame", hop->via.kernel);
		json_id(json, "via_user_frame", hop->via.user);
		json_stack(json, "kernel_stack",
			   profile_stack(profile, profile_bare_stack(profile, hop->task.kstack)));
		json_stack(json, "user_stack",
			   profile_stack(profile, profile_bare_stack(profile, hop->task.ustack)));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_spike(struct json *json, const struct profile *profile, const struct spike *spike)
{
	if (!spike->length_ns)
		return;
	json_open(json, "wait", '{');
	json_number(json, "start_ns", spike->start_ns);
	json_number(json, "realtime_ns", profile_realtime_ns(profile, spike->start_ns));
	json_number(json, "length_ns", spike->length_ns);
	if (spike->others)
		json_number(json, "usual_ns", spike->usual_ns);
	json_close(json, '}');
}

static void json_path(struct json *json, const struct path *path)
{
	static const char *const kinds[] = { "running", "runq", "sleeping", "unknown" };
	static const struct wait_kind none = { .part = PART_RUNQ };

	if (!path->nr)
		return;
	json_open(json, "critical_path", '{');
	json_task(json, &path->subject);
	json_number(json, "total_ns", path->ns);
	json_open(json, "parts", '[');
	for (const struct path_part *part = path->parts; part < path->parts + path->nr; part++) {
		const struct wait_kind *wait = part->wait ?: &none;

		json_open(json, NULL, '{');
		json_task(json, &part->task);
		json_string(json, "part",
			    wait->part == PART_RUNQ ? kinds[part->kind] : part_names[wait->part]);
		json_number(json, "total_ns", part->ns);
		json_id(json, "kernel_frame", wait->place.kernel);
		json_id(json, "user_frame", wait->place.user);
		view_object_json(json, &wait->object);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void json_chain(struct json *json, const char *name, const struct profile *profile,
		       const struct chain *chain)
{
	static const char *const causes[NR_CAUSES] = {
		"unknown", "timer", "disk", "network", "interrupt", "busy", "cpu", "throttled",
		"deadlock", "cycle", "stuck", "stopped", "untraced", "lock", "frozen",
		"memory.high", "memory", "dirty", "journal", "io limit", "server", "interrupt load",
		"steal"
	};
	const struct hop *hop = last_hop(chain);
	struct text text = { profile };
	struct object object;

	while (hop > chain->hops && !hop->object.kind)
		hop--;
	object = chain->cgroup ? (struct object){ SP_OBJECT_FREEZER, chain->cgroup } : hop->object;
	say_cause(&text, chain);
	json_open(json, name, '{');
	json_spike(json, profile, &chain->spike);
	json_string(json, "cause", causes[chain->cause]);
	json_string(json, "text", text.bytes);
	view_object_json(json, &object);
	json_string(json, "syscall", hop->syscall);
	json_evidence(json, chain_inference(chain));
	json_number(json, "threads", chain->held.nr_threads);
	json_number(json, "total_ns", chain->held.ns);
	json_hops(json, "hops", profile, chain->hops, chain->nr);
	json_hops(json, "also_stuck", profile, chain->suspects, chain->nr_suspects);
	json_id(json, "handler", chain->source.handler);
	json_id(json, "module", chain->source.module);
	json_id(json, "cgroup", chain->cgroup);
	json_number(json, "throttled_ns", chain->throttled_ns);
	json_id(json, "limit", chain->limit);
	json_id(json, "device", chain->device.name);
	json_bool(json, "pinned", chain->pinned);
	json_party(json, "other", &chain->other);
	json_party(json, "heaviest", &chain->culprit);
	json_close(json, '}');
	free(text.bytes);
}

void answer_json(struct json *json, const struct answer *answer)
{
	struct text summary = { answer->tasks->profile };

	if (answer->nr_subjects)
		say_summary(&summary, answer, MAX_HOPS);
	json_bool(json, "stalled", answer->stalled);
	json_string(json, "summary", summary.bytes ?: "");
	free(summary.bytes);

	json_open(json, "chains", '[');
	for (size_t i = 0; i < answer->nr_chains; i++)
		json_chain(json, NULL, answer->tasks->profile, &answer->chains[i]);
	json_close(json, ']');
	if (answer->spike)
		json_chain(json, "spike", answer->tasks->profile, answer->spike);
	json_path(json, &answer->path);

	json_open(json, "threads", '[');
	for (size_t i = 0; i < answer->nr_subjects; i++) {
		json_open(json, NULL, '{');
		view_task_json(json, answer->subjects[i].task);
		json_bool(json, "idle", answer->subjects[i].idle);
		json_close(json, '}');
	}
	json_close(json, ']');
}
