// SPDX-License-Identifier: GPL-2.0
/* Files and images, shared by all processes, and the sites that are known in them. */
#include "state.h"

#define MAX_SITES	(1 << 17)
#define MAX_IDLE_IMAGES	2048
#define IDLE_NS		(30 * NSEC_PER_SEC)

static void take_files(struct sym_image *image, struct sym_answer *answer)
{
	memcpy(image->fds, answer->fds, sizeof(image->fds));
	memset(answer->fds, -1, sizeof(answer->fds));
	image->idle_since_ns = 0;
}

/* Unless it is of a file that others can share, an image's key is its serial number. */
static void set_key(struct sp_symbols *s, struct sym_image *image, const void *key, size_t size)
{
	if (image->entry)
		dict_remove(&s->images, image->entry);
	image->entry = dict_add(&s->images, key, size);
	image->entry->pointer = image;
}

static struct sym_image *add_image(struct sp_symbols *s, enum sym_image_kind kind,
				   struct sym_answer *answer)
{
	struct sym_image *image;

	if (answer && (answer->fds[0] < 0 || s->images.nr >= s->max_images)) {
		sym_count(s, SYM_NO_DESCRIPTORS);
		return NULL;
	}
	image = xzalloc(sizeof(*image));
	image->serial = ++s->serial;
	set_key(s, image, &image->serial, sizeof(image->serial));
	image->kind = kind;
	image->is_elf = kind == SYM_IMAGE_VDSO;
	memset(image->fds, -1, sizeof(image->fds));
	if (answer)
		take_files(image, answer);
	return image;
}

/* These two take the answer's descriptors if they need them. */
struct sym_image *sym_image_of_file(struct sp_symbols *s, struct sym_answer *answer)
{
	struct sym_file_reply reply;
	char key[sizeof(reply.version) + sizeof(reply.build_id)];
	struct sym_image *image;

	if (!sym_answer_take(answer, &reply, sizeof(reply)))
		return NULL;
	memcpy(mempcpy(key, &reply.version, sizeof(reply.version)), &reply.build_id,
	       sizeof(reply.build_id));
	image = dict_pointer(&s->images, key, sizeof(key));
	if (image && image->rewritten) {
		set_key(s, image, &image->serial, sizeof(image->serial));
		image = NULL;
	}
	if (image && image->fds[0] < 0)
		take_files(image, answer);
	if (image)
		return image;
	image = add_image(s, SYM_IMAGE_ELF, answer);
	if (image) {
		set_key(s, image, key, sizeof(key));
		image->version = reply.version;
		image->build_id = reply.build_id;
		image->is_elf = reply.is_elf;
	}
	return image;
}

struct sym_image *sym_image_of_jit(struct sp_symbols *s, struct sym_answer *answer)
{
	struct sym_jit_owner owner;
	struct sym_image *image;

	if (!sym_answer_take(answer, &owner, sizeof(owner)))
		return NULL;
	image = add_image(s, SYM_IMAGE_JIT, answer);
	if (image)
		image->owner = owner;
	return image;
}

void sym_file_set_image(struct sym_file *file, struct sym_image *image)
{
	if (file->image)
		file->image->refs--;
	file->image = image;
	if (image)
		image->refs++;
	sym_build_id_hex(image ? &image->build_id : &(struct sym_build_id){ 0 }, file->build_id);
}

struct sym_file *sym_file_get(struct sp_symbols *s, const struct sym_space *space,
			      const struct sym_mapline *map)
{
	bool identified = map->id.inode || map->path[0] == '[';
	size_t size = strlen(map->path) + 1;
	/* A file that nothing else identifies is known within its space alone. */
	u64 serial = identified ? 0 : space->serial;
	size_t key_size = sizeof(serial) + sizeof(map->id) + size;
	char *key = xzalloc(key_size);
	struct dict_entry *entry;
	struct sym_file *file;

	memcpy(mempcpy(mempcpy(key, &serial, sizeof(serial)), &map->id, sizeof(map->id)), map->path,
	       size);
	entry = dict_add(&s->files, key, key_size);
	free(key);
	if (entry->pointer)
		return entry->pointer;
	file = xzalloc(sizeof(*file) + size);
	entry->pointer = file;
	file->entry = entry;
	file->id = map->id;
	memcpy(file->path, map->path, size);
	sym_file_set_image(file, NULL);
	if (!strcmp(file->path, "[vdso]")) {
		if (!s->vdso)
			s->vdso = add_image(s, SYM_IMAGE_VDSO, NULL);
		sym_file_set_image(file, s->vdso);
	}
	return file;
}

static bool is_fault_of_file(int err)
{
	return err == -ETIME || err == -ECHILD || err == -ENOMEM;
}

static int ask_worker(struct sp_symbols *s, struct sym_image *image, u64 offset,
		      bool is_return, u64 code_end, struct sym_site_reply *reply)
{
	struct sym_request request = {
		.question = SYM_ASK_SITE, .address = offset, .is_return = is_return,
		.code_end = code_end,
		.image = image->serial, .kind = image->kind, .version = image->version,
		.owner = image->owner, .demangle = !s->options.no_demangle,
	};
	struct sym_answer answer;
	int err;

	if (!image->loaded) {
		image->loaded = true;
		sym_count(s, SYM_FILES_LOADED);
	}
	err = sym_call(s, &s->fetcher, &request, image->fds, &answer);
	if (err == -ENOMEM)
		sym_count(s, SYM_NO_MEMORY);
	if (is_fault_of_file(err) && image->fds[1] >= 0) {
		/* The debug file may be the one at fault. */
		close_fd(&image->fds[1]);
		err = sym_call(s, &s->fetcher, &request, image->fds, &answer);
	}
	sym_answer_close(&answer);
	if (!err && (!sym_answer_take(&answer, reply, sizeof(*reply)) ||
		     reply->site.nr_ops > SYM_MAX_OPS))
		err = -ECHILD;
	if (is_fault_of_file(err))
		image->broken = true;
	if (err == -ESTALE)
		image->rewritten = true;
	return err;
}

/* Returns NULL if the file cannot be read, or has no code there. */
const struct sym_known_site *sym_image_site(struct sp_symbols *s, struct sym_image *image,
					    u64 offset, bool is_return)
{
	u64 key = offset << 1 | is_return;
	struct sym_known_site *known = dict_pointer(&image->sites, &key, sizeof(key));
	struct sym_site_reply reply;
	size_t ops, name;

	if (known)
		return known;
	if (image->broken || image->rewritten ||
	    ask_worker(s, image, offset, is_return, 0, &reply))
		return NULL;
	ops = reply.site.nr_ops * sizeof(*reply.ops);
	name = strnlen(reply.name, sizeof(reply.name));
	known = xzalloc(sizeof(*known) + ops + name + 1);
	dict_add(&image->sites, &key, sizeof(key))->pointer = known;
	known->site = reply.site;
	memcpy(known->ops, reply.ops, ops);
	known->name = memcpy((char *)known->ops + ops, reply.name, name);
	s->nr_sites++;
	return known;
}

char *sym_image_variable(struct sp_symbols *s, struct sym_image *image, u64 offset,
			 u64 code_end)
{
	struct sym_site_reply reply;
	char *name;

	if (image->broken || image->rewritten || !image->is_elf ||
	    ask_worker(s, image, offset, false, code_end, &reply) || !reply.name[0])
		return NULL;
	name = xasprintf("%.*s", (int)sizeof(reply.name), reply.name);
	if (reply.site.offset)
		append(&name, "+0x%" PRIx64, reply.site.offset);
	return name;
}

static void forget_sites(struct sp_symbols *s, struct sym_image *image)
{
	struct sym_known_site *known;

	s->nr_sites -= image->sites.nr;
	dict_for_each_pointer(known, &image->sites)
		free(known);
	dict_clear(&image->sites);
}

static void unload_image(struct sp_symbols *s, struct sym_image *image)
{
	if (image->loaded && s->fetcher.pid) {
		struct sym_request request = { .question = SYM_ASK_FORGET, .image = image->serial };
		struct sym_answer answer;

		sym_call(s, &s->fetcher, &request, NULL, &answer);
		sym_answer_close(&answer);
	}
	image->loaded = false;
}

static void close_image(struct sp_symbols *s, struct sym_image *image)
{
	unload_image(s, image);
	if (image->fds[1] >= 0)
		image->download = SYM_DOWNLOAD_NONE;
	close_fd(&image->fds[0]);
	close_fd(&image->fds[1]);
}

static void free_image(struct sp_symbols *s, struct sym_image *image)
{
	close_image(s, image);
	forget_sites(s, image);
	dict_remove(&s->images, image->entry);
	free(image);
}

/*
 * An open file keeps its file system from being unmounted, so one that nobody
 * maps is closed. Its sites are kept for a while, in case it is run again.
 */
static void collect_image(struct sp_symbols *s, struct sym_image *image, u64 now, size_t *nr_idle)
{
	if (s->nr_sites > MAX_SITES)
		forget_sites(s, image);
	if (image->refs || image == s->vdso)
		return;
	close_image(s, image);
	if (!image->idle_since_ns)
		image->idle_since_ns = now;
	if (!image->sites.nr || !image->build_id.size ||
	    now - image->idle_since_ns >= IDLE_NS || ++*nr_idle >= MAX_IDLE_IMAGES ||
	    s->images.nr >= s->max_images / 2)
		free_image(s, image);
}

void sym_files_refresh(struct sp_symbols *s)
{
	struct sym_image *image;

	dict_for_each_pointer(image, &s->images) {
		if (image->download == SYM_DOWNLOAD_ARRIVED) {
			image->download = SYM_DOWNLOAD_OVER;
			unload_image(s, image);
			forget_sites(s, image);
		} else if (image->kind == SYM_IMAGE_JIT) {
			forget_sites(s, image);
		}
	}
}

void sym_files_collect(struct sp_symbols *s)
{
	u64 now = monotonic_ns();
	struct sym_image *image;
	struct sym_file *file;
	size_t nr_idle = 0;

	dict_for_each_pointer(file, &s->files) {
		if (file->refs)
			continue;
		sym_file_set_image(file, NULL);
		dict_remove(&s->files, file->entry);
		free(file);
	}
	dict_for_each_pointer(image, &s->images)
		collect_image(s, image, now, &nr_idle);
}

void sym_files_free(struct sp_symbols *s)
{
	struct sym_image *image;
	struct sym_file *file;

	dict_for_each_pointer(file, &s->files)
		free(file);
	dict_for_each_pointer(image, &s->images)
		free_image(s, image);
	dict_clear(&s->files);
	dict_clear(&s->images);
}
