/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYM_LOCATE_H
#define SYM_LOCATE_H

#include "protocol.h"

/* SYM_ASK_FILE and SYM_ASK_DEBUGINFOD. */
int sym_locate_file(struct sym_exchange *exchange);
int sym_locate_debuginfod(struct sym_exchange *exchange);

#endif /* SYM_LOCATE_H */
