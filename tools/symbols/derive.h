/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYM_DERIVE_H
#define SYM_DERIVE_H

#include "site.h"

/*
 * Makes the program of a site that nothing describes, from the instructions at
 * @at, of @size bytes of code in all. False if they do not tell, as on arm64.
 */
bool sym_derive(const unsigned char *code, size_t size, size_t at, bool is_return,
		struct sym_site_reply *reply);

#endif /* SYM_DERIVE_H */
