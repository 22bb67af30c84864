// SPDX-License-Identifier: GPL-2.0
/*
 * A FUSE file system that shows FILE under every name, and caches no name or
 * attribute. Stopping this process hangs it, like a mount whose server is gone.
 *
 * Usage: hangfs DIRECTORY FILE
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static int device, file;

static void reply(const struct fuse_in_header *request, int error, void *body, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, -error, request->unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { body, size } };

	if (writev(device, parts, 2) < 0 && errno != ENOENT)
		err(1, "reply");
}

static struct fuse_attr attributes(uint64_t node)
{
	return (struct fuse_attr){
		.ino = node, .size = lseek(file, 0, SEEK_END), .nlink = 1,
		.mode = (node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG) | 0755,
	};
}

static void serve(const struct fuse_in_header *request)
{
	static char data[1 << 20];
	const struct fuse_read_in *range = (const void *)(request + 1);
	struct fuse_init_out init = { .major = 7, .minor = 22, .max_write = 4096 };
	struct fuse_entry_out entry = { .nodeid = 2, .attr = attributes(2) };
	struct fuse_attr_out attr = { .attr = attributes(request->nodeid) };
	struct fuse_open_out handle = { 0 };

	switch (request->opcode) {
	case FUSE_INIT:
		return reply(request, 0, &init, FUSE_COMPAT_22_INIT_OUT_SIZE);
	case FUSE_LOOKUP:
		return reply(request, 0, &entry, sizeof(entry));
	case FUSE_GETATTR:
		return reply(request, 0, &attr, sizeof(attr));
	case FUSE_OPEN:
		return reply(request, 0, &handle, sizeof(handle));
	case FUSE_READ:
		return reply(request, 0, data, pread(file, data, range->size, range->offset));
	case FUSE_FLUSH:
	case FUSE_RELEASE:
		return reply(request, 0, NULL, 0);
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		return;
	default:
		return reply(request, ENOSYS, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	static uint64_t request[8192];
	char options[128];

	if (argc != 3)
		errx(2, "usage: hangfs DIRECTORY FILE");
	file = open(argv[2], O_RDONLY);
	device = open("/dev/fuse", O_RDWR);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other",
		 device);
	if (file < 0 || device < 0 || mount("hangfs", argv[1], "fuse", 0, options))
		err(1, "cannot mount %s", argv[1]);
	for (;;) {
		if (read(device, request, sizeof(request)) > 0)
			serve((const void *)request);
		else if (errno == ENODEV)
			return 0;
	}
}
