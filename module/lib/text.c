// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>
#include <linux/string.h>

#include "text.h"

char *sp_trim(char *text)
{
	size_t len = strlen(text);

	while (len && strchr(SP_SPACES, text[len - 1]))
		text[--len] = '\0';
	return text + strspn(text, SP_SPACES);
}

void sp_seq_escape(struct seq_file *m, const char *text, size_t len)
{
	u8 c;

	while (len-- && (c = *text++)) {
		if (c < ' ' || c > '~' || c == '\\')
			seq_printf(m, "\\x%02x", c);
		else
			seq_putc(m, c);
	}
}
