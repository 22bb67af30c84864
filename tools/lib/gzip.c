// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <zlib.h>

#include "lib/gzip.h"

#define GZIP_WINDOW	(MAX_WBITS + 16)
#define GZIP_FIRST_BYTE	0x1f
#define MEMORY_LEVEL	8

struct gzip {
	FILE *file;
	z_stream stream;
	bool plain;
	bool ended;
	unsigned char buffer[16384];
};

static FILE *open_stream(struct gzip *gzip, int status, const char *mode,
			 cookie_io_functions_t functions)
{
	FILE *file = status == Z_OK ? fopencookie(gzip, mode, functions) : NULL;

	if (!file)
		die("out of memory");
	return file;
}

static void pack(struct gzip *gzip, int flush)
{
	do {
		gzip->stream.next_out = gzip->buffer;
		gzip->stream.avail_out = sizeof(gzip->buffer);
		deflate(&gzip->stream, flush);
		fwrite(gzip->buffer, 1, sizeof(gzip->buffer) - gzip->stream.avail_out, gzip->file);
	} while (!gzip->stream.avail_out);
}

static ssize_t write_packed(void *cookie, const char *bytes, size_t size)
{
	struct gzip *gzip = cookie;

	gzip->stream.next_in = (unsigned char *)bytes;
	gzip->stream.avail_in = (uInt)size;
	pack(gzip, Z_NO_FLUSH);
	return (ssize_t)size;
}

static int close_writer(void *cookie)
{
	struct gzip *gzip = cookie;

	pack(gzip, Z_FINISH);
	deflateEnd(&gzip->stream);
	free(gzip);
	return 0;
}

FILE *gzip_writer(FILE *out, bool fast)
{
	struct gzip *gzip = xzalloc(sizeof(*gzip));
	int status = deflateInit2(&gzip->stream, fast ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION,
				  Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	gzip->file = out;
	return open_stream(gzip, status, "w",
			   (cookie_io_functions_t){ .write = write_packed, .close = close_writer });
}

static ssize_t fail(int error)
{
	errno = error;
	return -1;
}

static ssize_t read_packed(void *cookie, char *bytes, size_t size)
{
	struct gzip *gzip = cookie;
	z_stream *stream = &gzip->stream;

	if (gzip->plain) {
		size = fread(bytes, 1, size, gzip->file);
		return ferror(gzip->file) ? -1 : (ssize_t)size;
	}
	stream->next_out = (unsigned char *)bytes;
	stream->avail_out = (uInt)size;
	while (stream->avail_out == size) {
		int status;

		if (!stream->avail_in) {
			stream->next_in = gzip->buffer;
			stream->avail_in = fread(gzip->buffer, 1, sizeof(gzip->buffer), gzip->file);
		}
		if (ferror(gzip->file))
			return -1;
		if (gzip->ended)
			return stream->avail_in ? fail(EBADMSG) : 0;
		status = inflate(stream, Z_NO_FLUSH);
		gzip->ended = status == Z_STREAM_END;
		if (status != Z_OK && !gzip->ended)
			return fail(status == Z_BUF_ERROR ? ENODATA : EBADMSG);
	}
	return (ssize_t)(size - stream->avail_out);
}

static int close_reader(void *cookie)
{
	struct gzip *gzip = cookie;

	inflateEnd(&gzip->stream);
	free(gzip);
	return 0;
}

FILE *gzip_reader(FILE *in)
{
	struct gzip *gzip = xzalloc(sizeof(*gzip));

	gzip->file = in;
	gzip->plain = ungetc(getc(in), in) != GZIP_FIRST_BYTE;
	return open_stream(gzip, inflateInit2(&gzip->stream, GZIP_WINDOW), "r",
			   (cookie_io_functions_t){ .read = read_packed, .close = close_reader });
}
