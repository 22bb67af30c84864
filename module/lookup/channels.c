// SPDX-License-Identifier: GPL-2.0
/* The pipe or socket that a sleeper waits for, and by what its other end is known. */
#include <linux/magic.h>
#include <linux/net.h>
#include <linux/poll.h>
#include <linux/un.h>
#include <net/af_unix.h>
#include <net/ipv6.h>
#include <net/sock.h>
#include <net/tcp_states.h>

#include "../lib/table.h"
#include "channels.h"
#include "peek.h"

unsigned long sp_sock_of(unsigned long file)
{
	return sp_peek_member(sp_peek_member(file, struct file, private_data), struct socket, sk);
}

/* Only to tell namespaces apart. A kernel without networking has no init_net. */
static const struct net *sp_net_of(const struct sock_common *common)
{
	return IS_ENABLED(CONFIG_NET_NS) ? read_pnet(&common->skc_net) : NULL;
}

static bool sp_is_loopback(const struct in6_addr *address)
{
	return ipv6_addr_v4mapped(address) ? ipv4_is_loopback(address->s6_addr32[3]) :
					     ipv6_addr_loopback(address);
}

static bool sp_is_local(const struct sp_connection *connection)
{
	return sp_is_loopback(&connection->remote.address) ||
	       ipv6_addr_equal(&connection->local.address, &connection->remote.address);
}

bool sp_connection_of(unsigned long sk, struct sp_connection *connection)
{
	struct sock_common common;

	if (!sp_peek(&common, sk, sizeof(common)) || !common.skc_dport ||
	    (common.skc_family != AF_INET && common.skc_family != AF_INET6))
		return false;
	ipv6_addr_set_v4mapped(common.skc_rcv_saddr, &connection->local.address);
	ipv6_addr_set_v4mapped(common.skc_daddr, &connection->remote.address);
#if IS_ENABLED(CONFIG_IPV6)
	if (common.skc_family == AF_INET6) {
		connection->local.address = common.skc_v6_rcv_saddr;
		connection->remote.address = common.skc_v6_daddr;
	}
#endif
	connection->local.port = common.skc_num;
	connection->remote.port = ntohs(common.skc_dport);
	/* Each network namespace has loopback addresses of its own. */
	connection->net = sp_is_loopback(&connection->local.address) ? sp_net_of(&common) : NULL;
	return true;
}

static u64 sp_hash_endpoint(u64 hash, const struct sp_endpoint *end)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(end->address.s6_addr32); i++)
		hash = rol64((hash + (__force u32)end->address.s6_addr32[i]) * SP_HASH_FACTOR, 32);
	return rol64((hash + end->port) * SP_HASH_FACTOR, 32);
}

u64 sp_hash_connection(const struct net *net, const struct sp_endpoint *from,
		       const struct sp_endpoint *to)
{
	return sp_hash_endpoint(sp_hash_endpoint((unsigned long)net, from), to) | 1;
}

u64 sp_hash_listener(unsigned long sk, u16 port)
{
	struct sock_common common;

	if (!sp_peek(&common, sk, sizeof(common)))
		return 0;
	return ((unsigned long)sp_net_of(&common) + port) * SP_HASH_FACTOR | 1;
}

static void sp_name_connection(struct sp_found *found, const struct sp_connection *connection)
{
	const struct sp_endpoint *end = &connection->remote;
	struct sp_awaited *row = &found->row;

	if (ipv6_addr_v4mapped(&end->address))
		snprintf(row->name, sizeof(row->name), "connection to %pI4:%u",
			 &end->address.s6_addr32[3], end->port);
	else
		snprintf(row->name, sizeof(row->name), "connection to [%pI6c]:%u", &end->address,
			 end->port);
}

/* The name that a Unix socket is bound to, with "@" before an abstract one. */
static bool sp_name_unix_socket(struct sp_found *found, unsigned long sk)
{
	unsigned long address = sp_peek_member(sk, struct unix_sock, addr);
	unsigned long len = sp_peek_member(address, struct unix_address, len);
	unsigned long path = address + offsetof(struct unix_address, name) +
			     offsetof(struct sockaddr_un, sun_path);
	char *name = found->row.name;
	bool abstract;
	size_t at;

	if (len <= offsetof(struct sockaddr_un, sun_path))
		return false;
	len -= offsetof(struct sockaddr_un, sun_path);
	abstract = !sp_peek_number(path, 1);
	at = sprintf(name, "socket %s", abstract ? "@" : "");
	sp_peek_text(name + at, path + abstract,
		     min(sizeof(found->row.name) - at, len + 1 - abstract));
	return true;
}

void sp_describe_socket(struct sp_lookup *lookup, const struct sp_file *file)
{
	unsigned long sk = sp_sock_of(file->file), peer;
	struct sp_found *found = &lookup->found;
	struct sp_connection connection;
	bool serves = true;

	found->row.kind = SP_OBJECT_SOCKET;
	found->row.inode = sp_peek_member(file->inode, struct inode, i_ino);
	found->object = sk;
	snprintf(found->row.name, sizeof(found->row.name), "socket:[%llu]", found->row.inode);
	if (sp_connection_of(sk, &connection)) {
		sp_name_connection(found, &connection);
		found->open_as[0] = sp_hash_connection(connection.net, &connection.remote,
						       &connection.local);
		lookup->wants_sockets = true;
		serves = connection.local.port < FIRST_CLIENT_PORT &&
			 connection.remote.port >= FIRST_CLIENT_PORT;
		if (!serves && sp_is_local(&connection))
			found->listener = sp_hash_listener(sk, connection.remote.port);
	} else if (sp_peek_member(sk, struct sock_common, skc_family) == AF_UNIX) {
		peer = sp_peek_member(sk, struct unix_sock, peer);
		/* A socket that was accepted has the name of the one that listens. */
		serves = !sp_name_unix_socket(found, peer) &&
			 (sp_name_unix_socket(found, sk) || !peer);
		found->open_as[0] = sp_peek_member(sp_peek_member(peer, struct sock, sk_socket),
						   struct socket, file);
		if (!found->open_as[0])
			found->listener = sp_peek_member(peer, struct unix_sock, addr);
	}
	found->row.flags |= serves ? SP_AWAITED_SERVES : 0;
}

static void sp_describe_pipe(struct sp_found *found, const struct sp_file *file, bool full)
{
	found->row.kind = SP_OBJECT_PIPE;
	found->object = file->inode | (__force unsigned int)(full ? FMODE_READ : FMODE_WRITE);
	found->open_as[0] = found->object;
	if (sp_peek_member(file->sb, struct super_block, s_magic) == PIPEFS_MAGIC)
		snprintf(found->row.name, sizeof(found->row.name), "pipe:[%llu]", found->row.inode);
	else
		sp_file_describe(file, found);
}

/* The file that poll() or select() waits for, if there is just one; or 0. */
static unsigned long sp_polled_file(const struct sp_sleeper *sleeper)
{
	const size_t task_at = offsetof(struct poll_wqueues, polling_task) / sizeof(long);
	const struct poll_wqueues *queues;
	const unsigned long *word;
	int i;

	sp_for_each_word(word, sleeper) {
		queues = (const void *)(word - task_at);
		if (*word != (unsigned long)sleeper->p || word < sleeper->words + task_at ||
		    (const void *)(queues + 1) > (const void *)sleeper->end ||
		    (unsigned long)queues->inline_entries[0].wait.private !=
		    sleeper->sp + (word - task_at - sleeper->words) * sizeof(long))
			continue;
		/* A file can have a queue for each direction. */
		if (queues->table || queues->inline_index < 1 || queues->inline_index > 2)
			return 0;
		for (i = 1; i < queues->inline_index; i++) {
			if (queues->inline_entries[i].filp != queues->inline_entries[0].filp)
				return 0;
		}
		return (unsigned long)queues->inline_entries[0].filp;
	}
	return 0;
}

static bool sp_is_pipe(const struct sp_file *file)
{
	return file->file && S_ISFIFO(sp_file_type(file));
}

bool sp_find_channel(struct sp_lookup *lookup, unsigned long given)
{
	const struct sp_sleeper *sleeper = &lookup->sleeper;
	bool full = sleeper->kinds & SP_FN(FULL), known;
	struct sp_found *found = &lookup->found;
	struct sp_file file;

	if (!(sp_task_state(sleeper->p) & TASK_INTERRUPTIBLE) || (sleeper->kinds & SP_FN_STORAGE))
		return false;
	if (sleeper->kinds & SP_FN(POLL))
		given = sp_polled_file(sleeper);
	known = sp_file_of_file(given, &file);
	if (known && S_ISSOCK(sp_file_type(&file))) {
		if (sp_peek_member(sp_sock_of(given), struct sock_common, skc_state) == TCP_LISTEN)
			return false;
		sp_describe_socket(lookup, &file);
	} else {
		/* splice() has the pipe as either argument. */
		known = known && sp_is_pipe(&file);
		if (!known && !(full && sp_file_on_stack(sleeper, &file, sp_is_pipe)))
			return false;
		if (!(sp_peek_member(file.file, struct file, f_mode) & (__force u32)FMODE_READ))
			full = true;
		else if (!(sp_peek_member(file.file, struct file, f_mode) &
			   (__force u32)FMODE_WRITE) &&
			 full)
			return false;
		found->row.inode = sp_peek_member(file.inode, struct inode, i_ino);
		found->row.flags |= known ? 0 : SP_AWAITED_INFERRED;
		sp_describe_pipe(found, &file, full);
	}
	found->row.flags |= full ? SP_AWAITED_FULL : 0;
	return true;
}
