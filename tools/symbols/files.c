// SPDX-License-Identifier: GPL-2.0
/* Files and images, shared by all processes, and the sites that are known in them. */
#include "state.h"

#define MAX_SITES	(1 << 17)
#define MAX_IDLE_IMAGES	2048
#define IDLE_NS		(30 * SYM_SECOND)

static void take_files(struct sym_image *image, struct sym_answer *answer)
{
	memcpy(image->fds, answer->fds, sizeof(image->fds));
	memset(answer->fds, -1, sizeof(answer->fds));
	image->idle_since_ns = 0;
}

static struct sym_image *add_image(struct sp_symbols *s, enum sym_image_kind kind, uint64_t key,
				   struct sym_answer *answer)
{
	struct sym_image *image;

	if (answer && (answer->fds[0] < 0 || s->images.nr >= s->max_images)) {
		sym_count(s, SYM_NO_DESCRIPTORS);
		return NULL;
	}
	image = calloc(1, sizeof(*image));
	if (!image || !sym_hash_add(&s->images, &image->node, key)) {
		free(image);
		return NULL;
	}
	image->serial = ++s->serial;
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
	struct sym_image *image;
	uint64_t key;

	if (!sym_answer_take(answer, &reply, sizeof(reply)))
		return NULL;
	key = sym_hash_bytes(0, &reply.version, sizeof(reply.version));
	for (image = sym_hash_first(&s->images, key); image; image = sym_hash_next(&image->node))
		if (!image->rewritten &&
		    !memcmp(&image->version, &reply.version, sizeof(reply.version)) &&
		    !memcmp(&image->build_id, &reply.build_id, sizeof(reply.build_id)))
			break;
	if (image && image->fds[0] < 0)
		take_files(image, answer);
	if (image)
		return image;
	image = add_image(s, SYM_IMAGE_ELF, key, answer);
	if (image) {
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
	image = add_image(s, SYM_IMAGE_JIT, s->serial, answer);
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
	uint64_t serial = identified ? 0 : space->serial;
	size_t size = strlen(map->path) + 1;
	struct sym_file *file;
	uint64_t key;

	key = sym_hash_bytes(sym_hash_bytes(serial, &map->id, sizeof(map->id)), map->path, size);
	for (file = sym_hash_first(&s->files, key); file; file = sym_hash_next(&file->node)) {
		if (file->space == serial && !memcmp(&file->id, &map->id, sizeof(map->id)) &&
		    !strcmp(file->path, map->path))
			return file;
	}
	file = calloc(1, sizeof(*file) + size);
	if (!file || !sym_hash_add(&s->files, &file->node, key)) {
		free(file);
		return NULL;
	}
	file->id = map->id;
	file->space = serial;
	memcpy(file->path, map->path, size);
	sym_file_set_image(file, NULL);
	if (!strcmp(file->path, "[vdso]")) {
		if (!s->vdso)
			s->vdso = add_image(s, SYM_IMAGE_VDSO, 0, NULL);
		sym_file_set_image(file, s->vdso);
	}
	return file;
}

static void ask_debuginfod(struct sp_symbols *s, struct sym_image *image)
{
	struct sym_request request = { .question = SYM_ASK_DEBUGINFOD };
	struct sym_answer answer;
	int err;

	if (!s->options.debuginfod || image->kind != SYM_IMAGE_ELF || !image->build_id.size ||
	    image->fds[1] >= 0)
		return;
	request.build_id = image->build_id;
	err = sym_call(s, &s->fetcher, &request, NULL, &answer);
	if (!err)
		image->fds[1] = answer.fds[0];
	if (err == -ENOEXEC || err == -ETIME) {
		s->options.debuginfod = false;
		sym_count(s, SYM_NO_DEBUGINFOD);
	}
}

static bool is_fault_of_file(int err)
{
	return err == -ETIME || err == -ECHILD || err == -ENOMEM;
}

static int ask_worker(struct sp_symbols *s, struct sym_image *image, uint64_t offset,
		      bool is_return, struct sym_site_reply *reply)
{
	struct sym_request request = {
		.question = SYM_ASK_SITE, .address = offset, .is_return = is_return,
		.image = image->serial, .kind = image->kind, .version = image->version,
		.owner = image->owner, .demangle = !s->options.no_demangle,
	};
	struct sym_answer answer;
	int err;

	if (!image->loaded) {
		image->loaded = true;
		sym_count(s, SYM_FILES_LOADED);
		ask_debuginfod(s, image);
	}
	err = sym_call(s, &s->fetcher, &request, image->fds, &answer);
	if (err == -ENOMEM)
		sym_count(s, SYM_NO_MEMORY);
	if (is_fault_of_file(err) && image->fds[1] >= 0) {
		/* The debug file may be the one at fault. */
		sym_close(&image->fds[1]);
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
					    uint64_t offset, bool is_return)
{
	uint64_t key = offset << 1 | is_return;
	struct sym_known_site *known = sym_hash_first(&image->sites, key);
	struct sym_site_reply reply;
	size_t ops, name;

	if (known)
		return known;
	if (image->broken || image->rewritten || ask_worker(s, image, offset, is_return, &reply))
		return NULL;
	ops = reply.site.nr_ops * sizeof(*reply.ops);
	name = strnlen(reply.name, sizeof(reply.name));
	known = calloc(1, sizeof(*known) + ops + name + 1);
	if (!known || !sym_hash_add(&image->sites, &known->node, key)) {
		free(known);
		return NULL;
	}
	known->site = reply.site;
	memcpy(known->ops, reply.ops, ops);
	known->name = memcpy((char *)known->ops + ops, reply.name, name);
	s->nr_sites++;
	return known;
}

static void forget_sites(struct sp_symbols *s, struct sym_image *image)
{
	s->nr_sites -= image->sites.nr;
	sym_hash_clear(&image->sites);
}

static void close_image(struct sp_symbols *s, struct sym_image *image)
{
	if (image->loaded && s->fetcher.pid) {
		struct sym_request request = { .question = SYM_ASK_FORGET, .image = image->serial };
		struct sym_answer answer;

		sym_call(s, &s->fetcher, &request, NULL, &answer);
		sym_answer_close(&answer);
	}
	image->loaded = false;
	sym_close(&image->fds[0]);
	sym_close(&image->fds[1]);
}

static void free_image(void *node, void *symbols)
{
	struct sym_image *image = node;
	struct sp_symbols *s = symbols;

	close_image(s, image);
	forget_sites(s, image);
	sym_hash_remove(&s->images, &image->node);
	free(image);
}

struct sweep {
	struct sp_symbols *s;
	uint64_t now;
	size_t nr_idle;
};

/*
 * An open file keeps its file system from being unmounted, so one that nobody
 * maps is closed. Its sites are kept for a while, in case it is run again.
 */
static void collect_image(void *node, void *arg)
{
	struct sym_image *image = node;
	struct sweep *sweep = arg;
	struct sp_symbols *s = sweep->s;

	if (image->kind == SYM_IMAGE_JIT || s->nr_sites > MAX_SITES)
		forget_sites(s, image);
	if (image->refs || image == s->vdso)
		return;
	close_image(s, image);
	if (!image->idle_since_ns)
		image->idle_since_ns = sweep->now;
	if (!image->sites.nr || !image->build_id.size ||
	    sweep->now - image->idle_since_ns >= IDLE_NS || ++sweep->nr_idle >= MAX_IDLE_IMAGES ||
	    s->images.nr >= s->max_images / 2)
		free_image(image, s);
}

static void collect_file(void *node, void *symbols)
{
	struct sym_file *file = node;
	struct sp_symbols *s = symbols;

	if (file->refs)
		return;
	sym_file_set_image(file, NULL);
	sym_hash_remove(&s->files, &file->node);
	free(file);
}

void sym_files_collect(struct sp_symbols *s)
{
	sym_hash_each(&s->files, collect_file, s);
	sym_hash_each(&s->images, collect_image, &(struct sweep){ s, sym_now(), 0 });
}

void sym_files_free(struct sp_symbols *s)
{
	sym_hash_clear(&s->files);
	sym_hash_each(&s->images, free_image, s);
	sym_hash_clear(&s->images);
}
