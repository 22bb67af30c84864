/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYM_RELAY_H
#define SYM_RELAY_H

#include "protocol.h"

/* SYM_ASK_SITE and SYM_ASK_FORGET. */
int sym_relay_site(struct sym_exchange *exchange);
int sym_relay_forget(struct sym_exchange *exchange);

#endif /* SYM_RELAY_H */
