/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYM_GOFRAME_H
#define SYM_GOFRAME_H

#include "gotable.h"
#include "site.h"

/* Fills in the name, program and flags of a site. False if @address is not in Go's code. */
bool sym_go_describe(const struct sym_go_table *table, u64 address, bool is_return,
		     struct sym_site_reply *reply);

#endif /* SYM_GOFRAME_H */
