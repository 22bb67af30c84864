/* SPDX-License-Identifier: GPL-2.0 */
/* Handling text that comes from users. */
#ifndef SP_TEXT_H
#define SP_TEXT_H

#include <linux/types.h>

#define SP_SPACES	" \t\n\v\f\r"

struct seq_file;

/* Cut off white space at both ends. strim() takes a byte of UTF-8 for one. */
char *sp_trim(char *text);

/* Print up to @len bytes, with \xNN for all but printable ASCII. */
void sp_seq_escape(struct seq_file *m, const char *text, size_t len);

#endif /* SP_TEXT_H */
