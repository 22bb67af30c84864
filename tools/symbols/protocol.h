/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the tool asks of its helpers, and each helper of its worker. A helper is
 * root, and opens files. Only a worker, which is sandboxed, looks inside them.
 *
 * The tool holds files as O_PATH descriptors. One keeps a deleted file readable,
 * and unlike any other it can be closed without a word to its file system. A
 * worker gets descriptors that are open for reading.
 */
#ifndef SYM_PROTOCOL_H
#define SYM_PROTOCOL_H

#include "mapline.h"

#include <limits.h>

#define SYM_MAX_REPLY	(4 << 20)
#define SYM_MAX_FDS	2

enum sym_question {
	/* Answered by sym_fetch(), in a helper. */
	SYM_ASK_MAPS,		/* the executable lines of /proc/PID/maps */
	SYM_ASK_MEMORY,		/* @size bytes at @address, of a thread that has not run */
	SYM_ASK_FILE,		/* struct sym_file_reply, a mapped file and its debug file */
	SYM_ASK_VERSION,	/* struct sym_version of the file that is sent */
	SYM_ASK_JIT,		/* struct sym_jit_owner, and the process's /tmp */
	SYM_ASK_ORIGIN,		/* struct sym_origin of the @size bytes of code at @address */
	SYM_ASK_DEBUGINFOD,	/* the debug file for @build_id */

	/* Answered by sym_read(), in a worker. The tool asks the first two through a helper. */
	SYM_ASK_SITE,		/* struct sym_site_reply for offset @address of an image */
	SYM_ASK_FORGET,		/* nothing; the image is closed */
	SYM_ASK_FACTS,		/* struct sym_facts of the file that is sent */
	SYM_ASK_CRC,		/* the CRC-32 of its first @size bytes */
};

enum sym_image_kind {
	SYM_IMAGE_ELF,
	SYM_IMAGE_VDSO,
	SYM_IMAGE_JIT,
};

struct sym_version {
	u64 device;
	u64 inode;
	u64 size;
	u64 mtime_ns;
};

struct sym_jit_owner {
	u64 started_ns;	/* CLOCK_REALTIME */
	pid_t pid;		/* in its own namespace */
	uid_t uid;
};

struct sym_origin {
	struct sym_file_id id;
	u64 offset;
	char path[PATH_MAX];
};

struct sym_facts {
	struct sym_build_id build_id;
	uint8_t is_elf;		/* for this machine */
	u32 debuglink_crc;
	char debuglink[NAME_MAX + 1];
};

struct sym_file_reply {
	struct sym_version version;
	struct sym_build_id build_id;
	uint8_t is_elf;		/* for this machine */
};

struct sym_request {
	enum sym_question question;
	pid_t tgid;
	pid_t tid;
	pid_t parent;
	u64 address;
	u64 size;
	u64 switches;
	u64 mapped_ns;	/* CLOCK_REALTIME, or a little later */
	struct sym_file_id id;
	struct sym_build_id build_id;

	u64 image;		/* a serial number */
	enum sym_image_kind kind;
	struct sym_version version;
	struct sym_jit_owner owner;
	bool is_return;		/* @address is a return address */
	bool demangle;
	/*
	 * If not 0, the offset at which a mapping of code ends. @address is then where a
	 * variable would be if that mapping went on.
	 */
	u64 code_end;

	char path[PATH_MAX];	/* sent as far as it is used */
};

/* A request's descriptors are closed after it; a reply's once they are sent. */
struct sym_exchange {
	const struct sym_request *request;
	int request_fds[SYM_MAX_FDS];
	void *reply;		/* room for SYM_MAX_REPLY bytes */
	size_t size;
	int reply_fds[SYM_MAX_FDS];
	struct sym_helper *worker;
};

/* These return 0 or a negative errno. */
int sym_fetch(struct sym_exchange *exchange);
int sym_read(struct sym_exchange *exchange);

#endif /* SYM_PROTOCOL_H */
