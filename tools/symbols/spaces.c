// SPDX-License-Identifier: GPL-2.0
/* The executable mappings of each process over time. */
#include "state.h"

#include <signal.h>

#define MAX_CHANGES	4096	/* then the space is continued from /proc */
#define MAX_DEPTH	64
#define MAX_OVER	32768
#define MAX_EXITING	1024
#define KEEP_DRAINS	3	/* a copy can come one drain after its process has ended */
#define RECHECK_DRAINS	16

static void clear_mappings(struct sym_mappings *mappings)
{
	size_t i;

	for (i = 0; i < mappings->nr; i++)
		if (mappings->items[i].file)
			mappings->items[i].file->refs--;
	free(mappings->items);
	memset(mappings, 0, sizeof(*mappings));
}

static struct sym_mapping *add_mapping(struct sym_mappings *mappings,
				       const struct sym_mapping *mapping)
{
	struct sym_mapping *items = try_grow(mappings->items, &mappings->room, mappings->nr + 1,
					     sizeof(*items));

	if (!items)
		return NULL;
	mappings->items = items;
	items[mappings->nr] = *mapping;
	if (mapping->file)
		mapping->file->refs++;
	return &items[mappings->nr++];
}

void sym_space_put(struct sym_space *space)
{
	struct sym_space *parent;

	for (; space && !--space->refs; space = parent) {
		parent = space->parent;
		clear_mappings(&space->changes);
		clear_mappings(&space->listed);
		clear_mappings(&space->origins);
		if (space->jit)
			space->jit->refs--;
		free(space);
	}
}

static void mark_over(struct sp_symbols *s, struct sym_space *space)
{
	if (space->flags & SYM_SPACE_OVER)
		return;
	space->flags |= SYM_SPACE_OVER;
	space->over_drain = s->drain;
	if (s->first_over)
		s->last_over->next_over = space;
	else
		s->first_over = space;
	s->last_over = space;
	s->nr_over++;
}

/* Spaces end in order, so the one that ended first is the oldest of its process id. */
static void drop_first_over(struct sp_symbols *s)
{
	struct sym_space *space = s->first_over;

	s->first_over = space->next_over;
	s->nr_over--;
	if (space->newer)
		space->newer->older = NULL;
	else
		dict_remove(&s->spaces, dict_find(&s->spaces, &space->tgid, sizeof(pid_t)));
	sym_space_put(space);
}

static struct sym_space *begin_space(struct sp_symbols *s, pid_t tgid, u64 start_ns,
				     unsigned int flags)
{
	struct dict_entry *entry = dict_add(&s->spaces, &tgid, sizeof(tgid));
	struct sym_space *older = entry->pointer, *space = xzalloc(sizeof(*space));

	entry->pointer = space;
	space->serial = ++s->serial;
	space->tgid = tgid;
	space->refs = 1;
	space->flags = flags;
	space->start_ns = start_ns;
	space->end_ns = UINT64_MAX;
	if (older) {
		mark_over(s, older);
		older->newer = space;
		space->older = older;
		space->parent_tgid = older->parent_tgid;
		space->stuck_until_ns = flags & SYM_SPACE_BORN ? 0 : older->stuck_until_ns;
	}
	return space;
}

struct sym_space *sym_space_at(struct sp_symbols *s, pid_t tgid, u64 time_ns)
{
	struct sym_space *space = dict_pointer(&s->spaces, &tgid, sizeof(tgid));

	if (tgid <= 0)
		return NULL;
	if (!space)
		return begin_space(s, tgid, 0, 0);
	while (space->start_ns > time_ns && space->older)
		space = space->older;
	if (space->start_ns > time_ns)
		return space->flags & SYM_SPACE_BORN ? NULL : space;
	if (time_ns < space->end_ns)
		return space;
	if (!space->newer)
		return begin_space(s, tgid, space->end_ns, 0);
	return space->newer->flags & SYM_SPACE_BORN ? NULL : space->newer;
}

/* Clocks of CPUs can differ a little, so an event always goes to the newest space. */
static struct sym_space *newest_space(struct sp_symbols *s, pid_t tgid)
{
	return sym_space_at(s, tgid, SYM_NOW);
}

static bool covers(const struct sym_mapping *mapping, u64 address)
{
	return mapping->start <= address && address < mapping->end;
}

static const struct sym_mapping *find_own(const struct sym_space *space, u64 time_ns,
					  u64 address)
{
	const struct sym_mapping *mapping;
	bool listed_too_late = false;
	size_t i;

	for (i = space->changes.nr; i--;) {
		mapping = &space->changes.items[i];
		if (!covers(mapping, address))
			continue;
		if (mapping->time_ns <= time_ns)
			return mapping;
		if (mapping->time_ns <= space->listed_ns)
			listed_too_late = true;
	}
	for (i = 0; i < space->listed.nr && !listed_too_late; i++)
		if (covers(&space->listed.items[i], address))
			return &space->listed.items[i];
	return NULL;
}

bool sym_space_find(const struct sym_space *space, u64 time_ns, u64 address,
		    struct sym_mapping *mapping)
{
	const struct sym_mapping *found;

	for (; space; time_ns = space->start_ns, space = space->parent) {
		found = find_own(space, time_ns, address);
		if (found) {
			*mapping = *found;
			return true;
		}
	}
	return false;
}

static void find_nearer(const struct sym_mappings *mappings, u64 address, struct sym_mapping *best)
{
	for (size_t i = 0; i < mappings->nr; i++) {
		const struct sym_mapping *mapping = &mappings->items[i];

		if (mapping->file && mapping->start <= address && mapping->start >= best->start)
			*best = *mapping;
	}
}

/* The nearest code of a file below @address. A file's variables come after its code. */
bool sym_space_find_below(const struct sym_space *space, u64 address, struct sym_mapping *mapping)
{
	struct sym_mapping nearest = {};

	for (const struct sym_space *each = space; each; each = each->parent) {
		find_nearer(&each->listed, address, &nearest);
		find_nearer(&each->changes, address, &nearest);
	}
	return nearest.file && sym_space_find(space, SYM_NOW, nearest.start, mapping) &&
	       mapping->file;
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "[anon", "[heap]", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return !*path;
}

static void make_mapping(struct sp_symbols *s, const struct sym_space *space,
			 const struct sym_mapline *map, struct sym_mapping *mapping)
{
	*mapping = (struct sym_mapping){ .start = map->start, .end = map->end };
	if (is_anonymous(map->path))
		return;
	/* Old kernels give the vDSO's address as its offset. */
	mapping->offset = map->path[0] == '[' ? 0 : map->offset;
	mapping->file = sym_file_get(s, space, map);
}

void sym_space_set_listed(struct sp_symbols *s, struct sym_space *space,
			  const struct sym_answer *answer)
{
	char *text = strndup(answer->bytes, answer->size), *rest = text, *line;
	u64 now = clock_ns(CLOCK_REALTIME);
	struct sym_mapping mapping;
	struct sym_mapline map;

	if (!text)
		return;
	clear_mappings(&space->listed);
	while ((line = strsep(&rest, "\n"))) {
		if (!sym_mapline_parse(line, &map))
			continue;
		make_mapping(s, space, &map, &mapping);
		mapping.realtime_ns = now;
		add_mapping(&space->listed, &mapping);
		sym_prefetch_mapping(s, space, &mapping);
	}
	free(text);
	space->listed_ns = s->events.latest_ns;
	if (s->has_perf)
		space->flags |= SYM_SPACE_COMPLETE;
}

const struct sym_mapping *sym_space_origin(const struct sym_space *space,
					   const struct sym_mapping *mapping)
{
	for (size_t i = 0; i < space->origins.nr; i++) {
		const struct sym_mapping *known = &space->origins.items[i];

		if (known->start == mapping->start && known->end == mapping->end &&
		    known->time_ns == mapping->time_ns)
			return known;
	}
	return NULL;
}

void sym_space_set_origin(struct sp_symbols *s, struct sym_space *space,
			  const struct sym_mapping *mapping, const struct sym_origin *origin)
{
	struct sym_mapping known = *mapping;

	if (origin) {
		known.file = sym_file_get(s, space, &(struct sym_mapline){
			.id = origin->id, .path = origin->path
		});
		known.offset = origin->offset;
		known.realtime_ns = clock_ns(CLOCK_REALTIME);
	}
	add_mapping(&space->origins, &known);
}

static void handle_fork(struct sp_symbols *s, const struct sym_event *event)
{
	struct sym_space *parent = newest_space(s, event->parent);
	struct sym_space *space = begin_space(s, event->tgid, event->time_ns, SYM_SPACE_BORN);

	if (!parent)
		return;
	space->parent_tgid = event->parent;
	if (parent->depth == MAX_DEPTH || event->time_ns <= s->lossy_until_ns)
		return;
	parent->refs++;
	space->parent = parent;
	space->depth = parent->depth + 1;
	space->flags |= parent->flags & SYM_SPACE_COMPLETE;
}

static struct sym_space *handle_exec(struct sp_symbols *s, pid_t tgid, u64 time_ns)
{
	return begin_space(s, tgid, time_ns,
			   SYM_SPACE_BORN | (time_ns > s->lossy_until_ns ? SYM_SPACE_COMPLETE : 0));
}

/* Only an exec maps the vDSO, so the rename before it was one. */
static struct sym_space *handle_late_exec(struct sp_symbols *s, struct sym_space *before)
{
	struct sym_space *space = handle_exec(s, before->tgid, before->renamed_ns);
	size_t i;

	for (i = 0; space && i < before->changes.nr; i++)
		if (before->changes.items[i].time_ns >= before->renamed_ns)
			add_mapping(&space->changes, &before->changes.items[i]);
	return space;
}

/* A JIT compiler makes the same memory executable again and again. */
static bool changes_nothing(const struct sym_space *space, const struct sym_mapping *new)
{
	const struct sym_mapping *old;
	size_t i;

	for (i = space->changes.nr; i-- && !new->file;) {
		old = &space->changes.items[i];
		if (old->start >= new->end || old->end <= new->start)
			continue;
		if (old->file)
			return false;
		if (old->start <= new->start && old->end >= new->end)
			return true;
	}
	return false;
}

static void handle_map(struct sp_symbols *s, const struct sym_event *event)
{
	struct sym_space *space = newest_space(s, event->tgid);
	struct sym_mapping mapping;

	if (space && space->renamed_ns && !strcmp(event->map.path, "[vdso]"))
		space = handle_late_exec(s, space);
	if (space && space->changes.nr >= MAX_CHANGES)
		space = begin_space(s, event->tgid, event->time_ns, 0);
	if (!space)
		return;
	make_mapping(s, space, &event->map, &mapping);
	if (changes_nothing(space, &mapping))
		return;
	mapping.time_ns = event->time_ns;
	mapping.realtime_ns = event->realtime_ns;
	add_mapping(&space->changes, &mapping);
	sym_prefetch_mapping(s, space, &mapping);
}

/* After a loss any process may have been replaced. Each starts afresh from /proc. */
static void invalidate(struct sp_symbols *s, struct sym_space *space, const struct sym_event *event)
{
	space->flags &= ~SYM_SPACE_COMPLETE;
	if (event->type == SYM_EVENT_LOSS && space->end_ns == UINT64_MAX) {
		space->end_ns = event->time_ns;
		mark_over(s, space);
	}
}

void sym_spaces_handle(void *symbols, const struct sym_event *event)
{
	struct sp_symbols *s = symbols;
	struct sym_space *space;

	if (event->type == SYM_EVENT_LOSS || event->type == SYM_EVENT_NEW_CPU) {
		dict_for_each_pointer(space, &s->spaces)
			invalidate(s, space, event);
		if (event->type == SYM_EVENT_LOSS) {
			s->lossy_until_ns = event->until_ns;
			s->prefetcher.wants_sweep = true;
		}
		return;
	}
	if (event->tgid <= 0)	/* outside our PID namespace */
		return;
	switch (event->type) {
	case SYM_EVENT_MAP:
		handle_map(s, event);
		break;
	case SYM_EVENT_FORK:
		handle_fork(s, event);
		break;
	case SYM_EVENT_EXEC:
		handle_exec(s, event->tgid, event->time_ns);
		break;
	case SYM_EVENT_RENAME:
		space = newest_space(s, event->tgid);
		if (space)
			space->renamed_ns = event->time_ns;
		break;
	default:
		space = dict_pointer(&s->spaces, &event->tgid, sizeof(pid_t));
		if (space && !(space->flags & SYM_SPACE_EXITING)) {
			space->flags |= SYM_SPACE_EXITING;
			s->nr_exiting++;
		}
		break;
	}
}

/* No record says that a thread was its process's last, so ask. */
static void check_alive(struct sp_symbols *s, struct sym_space *space)
{
	if (space->flags & SYM_SPACE_OVER)
		return;
	if (!(space->flags & SYM_SPACE_EXITING) && s->has_perf && s->drain % RECHECK_DRAINS)
		return;
	if (kill(space->tgid, 0) && errno == ESRCH)
		mark_over(s, space);
}

void sym_spaces_collect(struct sp_symbols *s, bool drained)
{
	struct sym_space *space;

	if (drained || s->nr_exiting > MAX_EXITING) {
		dict_for_each_pointer(space, &s->spaces)
			check_alive(s, space);
		s->nr_exiting = 0;
	}
	while (s->first_over && s->first_over->over_drain + KEEP_DRAINS <= s->drain)
		drop_first_over(s);
	while (s->first_over && s->nr_over > MAX_OVER) {
		drop_first_over(s);
		sym_count(s, SYM_SPACES_DROPPED);
	}
}

void sym_spaces_free(struct sp_symbols *s)
{
	struct sym_space *space;

	dict_for_each_pointer(space, &s->spaces)
		mark_over(s, space);
	while (s->first_over)
		drop_first_over(s);
	dict_clear(&s->spaces);
}
