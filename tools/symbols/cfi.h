/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYM_CFI_H
#define SYM_CFI_H

#include "site.h"

#include <elfutils/libdw.h>

/* Fills in the program and flags of a site. False if @cfi does not cover @address. */
bool sym_cfi_compile(struct Dwarf_CFI_s *cfi, u64 address, struct sym_site_reply *reply);

/* Call before the sandbox closes. */
void sym_cfi_preload(void);

#endif /* SYM_CFI_H */
