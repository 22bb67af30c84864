/* SPDX-License-Identifier: GPL-2.0 */
/* What channels.c knows of sockets, for the search of their other ends in peers.c. */
#ifndef SP_CHANNELS_H
#define SP_CHANNELS_H

#include <linux/in6.h>

#include "lookup.h"

/* Linux gives clients their ports from here on, by default. */
#define FIRST_CLIENT_PORT	32768

struct sp_endpoint {
	struct in6_addr address;
	u16 port;
};

/* A connected IP socket. */
struct sp_connection {
	struct sp_endpoint local, remote;
	const struct net *net;
};

unsigned long sp_sock_of(unsigned long file);
bool sp_connection_of(unsigned long sk, struct sp_connection *connection);
u64 sp_hash_connection(const struct net *net, const struct sp_endpoint *from,
		       const struct sp_endpoint *to);
/* For the @port of the network namespace of @sk. */
u64 sp_hash_listener(unsigned long sk, u16 port);
void sp_describe_socket(struct sp_lookup *lookup, const struct sp_file *file);

#endif /* SP_CHANNELS_H */
