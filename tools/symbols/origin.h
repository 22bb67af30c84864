/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYM_ORIGIN_H
#define SYM_ORIGIN_H

#include "protocol.h"

int sym_find_origin(struct sym_exchange *exchange);

#endif /* SYM_ORIGIN_H */
