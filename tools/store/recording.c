// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/gzip.h"
#include "lib/progress.h"
#include "store/folder.h"
#include "store/recording.h"
#include "store/text.h"

#define BLOCK_SIZE	65536

static __printf(2, 3) const char *refuse(struct recording *r, const char *fmt, ...)
{
	va_list args;

	free(r->fault);
	va_start(args, fmt);
	r->fault = xvasprintf(fmt, args);
	va_end(args);
	return r->fault;
}

static const char *refuse_size(struct recording *r)
{
	return refuse(r, "is over %" PRIu64 " MiB; if you trust it, give a larger --max-size before its name",
		      r->max_size / MIB);
}

static void add_entry(struct recording *r, struct index_entry entry)
{
	r->entries = grow(r->entries, &r->room, r->nr + 1, sizeof(entry));
	r->entries[r->nr++] = entry;
	r->end = r->nr;
}

static size_t read_at(FILE *in, u64 offset, char *bytes, size_t size)
{
	return fseeko(in, (off_t)offset, SEEK_SET) ? 0 : fread(bytes, 1, size, in);
}

static bool has_member(FILE *in, u64 offset, u64 file_size, struct label *label)
{
	char header[MEMBER_HEADER_SIZE];

	return read_at(in, offset, header, sizeof(header)) == sizeof(header) &&
	       label_parse(label, header) && label->size <= file_size - offset;
}

/* Returns where the first member from @offset on starts, or @file_size. */
static u64 find_member(FILE *in, u64 offset, u64 file_size)
{
	char *block = xzalloc(BLOCK_SIZE);
	u64 found = file_size;
	struct label label;
	size_t got;

	for (; found == file_size &&
	     (got = read_at(in, offset, block, BLOCK_SIZE)) > MEMBER_MAGIC_SIZE;
	     offset += got - MEMBER_MAGIC_SIZE) {
		const char *at = block;

		while (found == file_size &&
		       (at = memmem(at, block + got - at, MEMBER_MAGIC, MEMBER_MAGIC_SIZE))) {
			if (has_member(in, offset + (at - block), file_size, &label))
				found = offset + (at - block);
			at++;
		}
	}
	free(block);
	return found;
}

/* Reads the headers alone, except after damage. */
static void index_members(struct recording *r, FILE *in, u64 file_size, const char *name)
{
	size_t first = r->nr;
	struct label label;

	for (u64 offset = 0; offset < file_size;) {
		struct index_entry *last = r->nr > first ? &r->entries[r->nr - 1] : NULL;

		if (has_member(in, offset, file_size, &label)) {
			if (offset && !last)
				notice("warning: the start of %s is damaged, and is left out", name);
			add_entry(r, (struct index_entry){ label, offset, r->in_file });
			offset += label.size;
			continue;
		}
		/* Bytes can be missing from the last member, so the search starts within it. */
		offset = find_member(in, last ? last->offset + MEMBER_HEADER_SIZE + 1 : offset + 1,
				     file_size);
		if (last) {
			last->junk_follows = offset > last->offset + last->label.size;
			last->label.size = (u32)min_u64(last->label.size, offset - last->offset);
		}
		if (offset < file_size && !has_member(in, offset, file_size, &label))
			return;
	}
}

/* A version 1 file is one chunk. It has no labels, and nor has one that was unpacked. */
static const char *load_whole(struct recording *r)
{
	struct text_source source = { gzip_reader(r->in), r->max_size };

	while (!source.ended && !r->fault) {
		struct profile *chunk = xzalloc(sizeof(*chunk));

		r->fault = text_load(&source, chunk);
		if (!r->fault) {
			add_entry(r, (struct index_entry){ label_of(chunk), .loaded = chunk });
			continue;
		}
		profile_free(chunk);
		free(chunk);
	}
	progress_end();
	fclose(source.in);
	r->has_unknown = source.has_unknown;
	if (r->nr && source.cut_short) {
		free(r->fault);
		r->fault = NULL;
	}
	return r->fault;
}

/* Skipping and searching need a file that can be read twice. */
static bool copy_pipe(struct recording *r)
{
	size_t size = 0, room = 0, got;

	do {
		r->copy = grow(r->copy, &room, size + BLOCK_SIZE, 1);
		got = fread(r->copy + size, 1, BLOCK_SIZE, r->in);
		size += got;
	} while (got && size <= r->max_size);
	fclose(r->in);
	r->in = fmemopen(r->copy, size, "rb");
	if (!r->in)
		die("out of memory");
	return size <= r->max_size;
}

static u64 size_of(FILE *in)
{
	off_t size = fseeko(in, 0, SEEK_END) ? -1 : ftello(in);

	return size < 0 ? 0 : (u64)size;
}

static FILE *open_path(const char *path)
{
	FILE *in = fopen(path, "re");

	/* Most of a long recording is skipped. */
	if (in)
		posix_fadvise(fileno(in), 0, 0, POSIX_FADV_RANDOM);
	return in;
}

static char *load_member(struct recording *r, const struct index_entry *entry)
{
	struct text_source source = { .max_size = r->max_size };
	size_t size = min_u64(entry->label.size, r->max_size);
	char *member = xzalloc(size), *fault;
	FILE *in;

	/* The recorder can delete a folder's file at any time. */
	if (r->paths && (!r->in || r->in_file != entry->file)) {
		if (r->in)
			fclose(r->in);
		r->in_file = entry->file;
		r->in = open_path(r->paths[entry->file]);
	}
	in = r->in && read_at(r->in, entry->offset, member, size) == size ?
	     fmemopen(member, size, "rb") : NULL;
	if (in) {
		source.in = gzip_reader(in);
		fault = text_load(&source, &r->chunk);
		if (!fault && !source.ended)
			fault = xasprintf("is damaged: it goes on after its end");
		fclose(source.in);
		fclose(in);
	} else {
		profile_init(&r->chunk);
		fault = xasprintf("cannot be read");
	}
	r->has_unknown |= source.has_unknown;
	free(member);
	return fault;
}

/* Returns false if it is damaged. */
static bool load_entry(struct recording *r, struct index_entry *entry)
{
	char *fault = NULL;

	profile_free(&r->chunk);
	if (entry->loaded) {
		r->chunk = *entry->loaded;
		profile_init(entry->loaded);
	} else {
		fault = load_member(r, entry);
	}
	if (!fault)
		return true;
	if (r->nr_skipped++) {
		free(fault);
	} else {
		r->fault = fault;
		r->fault_ns = entry->label.realtime_ns;
	}
	return false;
}

static void tell_what_follows(const struct recording *r, const struct index_entry *entry)
{
	bool is_last = entry + 1 == r->entries + r->nr;
	bool goes_on = !is_last && entry[1].label.trace_id == entry->label.trace_id;

	if (is_last && r->growing)
		return;
	if (!entry->junk_follows && (goes_on || !entry->label.partial))
		return;
	progress_end();
	if (entry->label.partial && !goes_on)
		notice("warning: %s stops at %s, before its trace ended%s", r->name,
		       date_text(entry->label.realtime_ns).text,
		       is_last ? "" : ", and goes on with a later one");
	else
		notice("warning: %s is damaged after %s, and that part is left out", r->name,
		       date_text(entry->label.realtime_ns).text);
}

static struct profile *next_chunk(struct series *series, bool more)
{
	struct recording *r = (struct recording *)series;

	while (more && r->next < r->end) {
		struct index_entry *entry = &r->entries[r->next++];
		bool loaded = load_entry(r, entry);

		tell_what_follows(r, entry);
		progress("Loading: %zu chunks to go", r->end - r->next);
		if (loaded) {
			r->nr_given++;
			return &r->chunk;
		}
	}
	progress_end();
	if (r->nr_given && r->nr_skipped)
		notice("warning: %zu of the chunks of %s %s left out; the one that ends at %s %s",
		       r->nr_skipped, r->name, r->nr_skipped == 1 ? "is" : "are",
		       date_text(r->fault_ns).text, r->fault);
	if (r->has_unknown)
		notice("%s also has data that only a later release can show", r->name);
	return NULL;
}

static void init(struct recording *r, const char *name, u64 max_size)
{
	*r = (struct recording){ { next_chunk }, name, max_size };
	profile_init(&r->chunk);
}

const char *recording_read(struct recording *r, const char *name, FILE *in, u64 max_size)
{
	struct label label;
	u64 size;

	init(r, name, max_size);
	r->in = in;
	if (ftello(in) != 0) {
		if (ungetc(getc(in), in) != *MEMBER_MAGIC)
			return load_whole(r);
		if (!copy_pipe(r))
			return refuse_size(r);
	}
	size = size_of(r->in);
	if (size > max_size && !has_member(r->in, 0, size, &label))
		return refuse_size(r);
	index_members(r, r->in, size, name);
	if (r->nr)
		return NULL;
	rewind(r->in);
	return load_whole(r);
}

static const char *open_folder(struct recording *r)
{
	struct dirent **names;
	int nr = folder_list(r->name, &names);

	if (nr < 0)
		return refuse(r, "cannot be read: %s", strerror(errno));
	r->growing = folder_has_recorder(r->name);
	r->paths = xzalloc(nr * sizeof(*r->paths));
	for (; r->nr_paths < (u32)nr; r->nr_paths++) {
		char *path = xasprintf("%s/%s", r->name, names[r->nr_paths]->d_name);
		FILE *in = open_path(path);
		u64 size = in ? size_of(in) : 0;
		size_t before = r->nr;

		r->paths[r->nr_paths] = path;
		r->in_file = r->nr_paths;
		if (!in && errno != ENOENT)
			notice("warning: cannot open %s: %s", path, strerror(errno));
		index_members(r, in, size, path);
		if (size && r->nr == before && !(r->growing && r->nr_paths + 1 == (u32)nr))
			notice("warning: %s is damaged or cut short, and is left out", path);
		if (in)
			fclose(in);
		free(names[r->nr_paths]);
	}
	free(names);
	return r->nr ? NULL : refuse(r, "is a directory with no history; schedprobe record --dir makes one");
}

const char *recording_open(struct recording *r, const char *name, u64 max_size)
{
	struct stat status;
	FILE *in;

	init(r, name, max_size);
	if (!stat(name, &status) && S_ISDIR(status.st_mode) && !streq(name, "-"))
		return open_folder(r);
	in = streq(name, "-") ? stdin : open_path(name);
	if (!in)
		die("cannot open %s: %s", name, strerror(errno));
	profile_free(&r->chunk);
	return recording_read(r, name, in, max_size);
}

const char *recording_fault(const struct recording *r)
{
	return r->nr_given ? NULL : r->fault;
}

void recording_close(struct recording *r)
{
	for (size_t i = 0; i < r->nr; i++) {
		if (r->entries[i].loaded)
			profile_free(r->entries[i].loaded);
		free(r->entries[i].loaded);
	}
	for (u32 i = 0; i < r->nr_paths; i++)
		free(r->paths[i]);
	if (r->in)
		fclose(r->in);
	profile_free(&r->chunk);
	free(r->entries);
	free(r->paths);
	free(r->copy);
	free(r->fault);
}
