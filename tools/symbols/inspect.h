/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYM_INSPECT_H
#define SYM_INSPECT_H

#include "protocol.h"

/* SYM_ASK_FACTS and SYM_ASK_CRC. */
int sym_inspect_facts(struct sym_exchange *exchange);
int sym_inspect_crc(struct sym_exchange *exchange);

#endif /* SYM_INSPECT_H */
