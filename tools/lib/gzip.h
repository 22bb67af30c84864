/* SPDX-License-Identifier: GPL-2.0 */
/* gzip streams on top of other streams. */
#ifndef SP_GZIP_H
#define SP_GZIP_H

#include "lib/util.h"

/* fclose() completes the stream and leaves @out open. Errors are those of @out. */
FILE *gzip_writer(FILE *out, bool fast);

/*
 * Unpacks @in, or passes it on as it is if it is not gzip. A read that fails
 * sets errno: to ENODATA if @in ends early, and to EBADMSG if it is corrupt or
 * goes on after its end. fclose() leaves @in open.
 */
FILE *gzip_reader(FILE *in);

#endif /* SP_GZIP_H */
