/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile is what the tracers saw in one window, with every name resolved: a
 * chunk (see series.h), or a sum of chunks. It holds no address, and needs neither
 * the module nor the traced host. Every report is a function of a profile and of
 * options.
 *
 * Strings, frames and stacks are stored once, and named by ids that count from
 * 0. String 0 is "" and stack 0 is empty. Every string is printable UTF-8.
 */
#ifndef SP_PROFILE_H
#define SP_PROFILE_H

#include "model/rows.h"

enum frame_flags {
	FRAME_USER = 1,
	FRAME_UNNAMED = 2,	/* no symbol: the name is a file and an offset */
	FRAME_MARK = 4,		/* no code: "[truncated]", "[lost]" and so on */
};

struct frame {
	u64 file_offset;	/* in @module, for a user frame */
	u32 name;
	u32 module;		/* a kernel module, a file, or "" */
	u32 build_id;
	u32 offset;		/* from the start of the function */
	u32 flags;
	u32 zero;
};

/* Frame ids, innermost first. Valid as long as the profile. */
struct stack {
	const u32 *frames;
	u32 nr;
};

struct host {
	u32 name;
	u32 release;
	u32 machine;
	u32 cpus;
};

struct profile {
	struct host host;
	u64 trace_id;		/* the chunks of one trace share it, and their clock */
	u64 start_ns;		/* the window, on the kernel's clock */
	u64 end_ns;
	u64 missing_ns;		/* the part of it that no chunk of a sum covers */
	u64 realtime_ns;	/* since 1970, at @end_ns */
	u32 tracers;		/* a bit for each enum sp_tracer_id that ran */
	u32 tracer_errors[SP_NR_TRACERS];	/* strings: why one could not */
	u32 runq_by;		/* enum runq_by: the groups besides CPUs */
	u32 runq_unit;		/* enum time_unit: see hist.h */
	u32 partial;		/* the trace goes on, and more chunks follow */
	struct table tables[NR_TABLES];
	struct dict strings;
	struct dict frames;
	struct dict stacks;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* Drops all rows but the counters and settings. Ids stay valid. */
void profile_clear_rows(struct profile *profile);
/* The same, and begins the next window where this one ends. */
void profile_next_window(struct profile *profile);
/* With its strings, frames and stacks. */
u64 profile_count_rows(const struct profile *profile);

/* Adds a name of any bytes, up to a zero or @size. Backslashes become \x5c. */
u32 profile_add_name(struct profile *profile, const char *bytes, size_t size);
/* Adds text whose backslashes stay, such as a string of another profile. */
u32 profile_add_string(struct profile *profile, const char *text);
u32 profile_add_frame(struct profile *profile, const struct frame *frame);
u32 profile_add_stack(struct profile *profile, const u32 *frames, u32 nr);
/* Adds a frame with FRAME_MARK and @flags. */
u32 profile_add_mark(struct profile *profile, const char *name, u32 flags);

/* Sets a counter from its total since the trace began. */
const struct counter *profile_set_counter(struct profile *profile, const char *name,
					  enum sp_counter_kind kind, const char *warning,
					  total_t total);
/* Returns 0 if there is no such counter. */
total_t profile_counter(const struct profile *profile, const char *name);
void profile_set_setting(struct profile *profile, const char *name, const char *value);
/* Returns NULL if there is no such setting. */
const char *profile_setting(const struct profile *profile, const char *name);

/* Returns the words for a loss, to be freed, or NULL if this is none. */
char *profile_loss(const struct profile *profile, const struct counter *counter);
/* Prints a warning for each loss, and for each tracer that could not run. */
void profile_warn(const struct profile *profile);

static inline const char *profile_string(const struct profile *profile, u32 id)
{
	return dict_key(&profile->strings, id);
}

static inline const struct frame *profile_frame(const struct profile *profile, u32 id)
{
	return dict_key(&profile->frames, id);
}

static inline struct stack profile_stack(const struct profile *profile, u32 id)
{
	const struct dict_entry *entry = profile->stacks.entries[id];

	return (struct stack){ dict_key(&profile->stacks, id), entry->size / sizeof(u32) };
}

/* The id of the same stack without offsets into functions. */
static inline u32 profile_bare_stack(const struct profile *profile, u32 id)
{
	return (u32)profile->stacks.entries[id]->value;
}

static inline u64 profile_window_ns(const struct profile *profile)
{
	return excess(excess(profile->end_ns, profile->start_ns), profile->missing_ns);
}

/* Converts a point in time to nanoseconds since 1970. */
u64 profile_realtime_ns(const struct profile *profile, u64 ns);

struct clock_text {
	char text[sizeof("12:00:01.000000000")];
};

/* The local time of day of a point in time, with up to 9 @decimals. */
struct clock_text profile_clock(const struct profile *profile, u64 ns, int decimals);
/* "on HOST at DATE for N secs." To be freed. */
char *profile_origin(const struct profile *profile);

#endif /* SP_PROFILE_H */
