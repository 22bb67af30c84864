// SPDX-License-Identifier: GPL-2.0
/*
 * One search of all tables of open files finds the other ends of pipes and sockets, the
 * holders of file locks, and FUSE daemons. What is looked for is a number: the address of
 * a table, of a file, of a FUSE connection, or of a pipe's inode plus the mode that it is
 * open in; or the hash of a connection's addresses.
 */
#include <linux/fdtable.h>
#include <linux/major.h>
#include <linux/miscdevice.h>
#include <linux/tcp.h>
#include <net/af_unix.h>
#include <net/tcp_states.h>

#include "channels.h"
#include "peek.h"

/* So many of a table's files are read at once. */
#define FILES_AT_ONCE	32
/* How far into the structs behind /dev/fuse its connection is looked for, in words. */
#define FUSE_REACH	8

/* The search of one process's files. */
struct sp_search {
	struct sp_lookup *lookup;
	struct task_struct *p;
	unsigned long files;
	unsigned long request;		/* the file of the latest so far, and when it was sent */
	u32 sent;
};

static void sp_search_files(struct sp_search *search,
			    void (*visit)(struct sp_search *search, unsigned long file))
{
	unsigned long table = sp_peek_member(search->files, struct files_struct, fdt);
	unsigned long array = sp_peek_member(table, struct fdtable, fd);
	unsigned long nr = sp_peek_member(table, struct fdtable, max_fds);
	unsigned long files[FILES_AT_ONCE], at, i;

	for (at = 0; at < nr && sp_lookup_goes_on(search->lookup); at += FILES_AT_ONCE) {
		/* A table that has been replaced or freed can be anything. */
		if (!sp_peek(files, array + at * sizeof(long), sizeof(files)) ||
		    (unsigned long)READ_ONCE(search->p->files) != search->files ||
		    sp_peek_member(search->files, struct files_struct, fdt) != table)
			return;
		for (i = 0; i < FILES_AT_ONCE; i++) {
			if (files[i])
				visit(search, files[i]);
		}
	}
}

static umode_t sp_type_of(unsigned long file)
{
	return sp_peek_member(sp_peek_member(file, struct file, f_inode), struct inode, i_mode);
}

/* A client's TCP connection on which it was the last to speak. */
static void sp_search_request(struct sp_search *search, unsigned long file)
{
	unsigned long sk = S_ISSOCK(sp_type_of(file)) ? sp_sock_of(file) : 0;
	struct sp_connection connection;
	u32 sent, received;

	if (!sk || sp_peek_member(sk, struct sock_common, skc_state) != TCP_ESTABLISHED ||
	    sp_peek_member(sp_peek_member(file, struct file, private_data), struct socket, type) !=
	    SOCK_STREAM || !sp_connection_of(sk, &connection) ||
	    connection.local.port < FIRST_CLIENT_PORT)
		return;
	sent = sp_peek_member(sk, struct tcp_sock, lsndtime);
	received = sp_peek_member(sk, struct inet_connection_sock, icsk_ack.lrcvtime);
	/* Both are in jiffies, and a first request follows the handshake at once. */
	if (sp_peek_member(sk, struct tcp_sock, bytes_received) > 1 ?
	    (s32)(sent - received) <= 0 : sp_peek_member(sk, struct tcp_sock, bytes_acked) <= 1)
		return;
	if (!search->request || (s32)(sent - search->sent) > 0) {
		search->request = file;
		search->sent = sent;
	}
}

/* What an event loop waits for cannot be seen, but what its process has asked for can. */
bool sp_find_request(struct sp_lookup *lookup)
{
	struct task_struct *p = lookup->sleeper.p;
	struct sp_search search = { lookup, p, (unsigned long)READ_ONCE(p->files) };
	struct sp_map_slot *slot;
	struct sp_file file;

	if (!lookup->thorough || !(lookup->sleeper.kinds & SP_FN_POLLS) || !search.files)
		return false;
	if (!sp_map_find(&lookup->requests, search.files))
		sp_search_files(&search, sp_search_request);
	slot = sp_lookup_note(lookup, &lookup->requests, search.files);
	if (!slot)
		return false;
	slot->value = slot->value ?: search.request;
	if (!sp_file_of_file(slot->value, &file) || !S_ISSOCK(sp_file_type(&file)))
		return false;
	lookup->found.row.flags |= SP_AWAITED_INFERRED;
	sp_describe_socket(lookup, &file);
	return true;
}

static void sp_search_for(const struct sp_search *search, u64 open_as)
{
	struct sp_map_slot *slot = open_as ? sp_map_find(&search->lookup->open, open_as) : NULL;

	/* Its @extra is the table in which it was last found. That may have been freed by now. */
	if (!slot || slot->extra == search->files ||
	    (unsigned long)READ_ONCE(search->p->files) != search->files)
		return;
	slot->extra = search->files;
	sp_lookup_report(search->lookup, slot->value, search->p, SP_EVIDENCE_OPEN);
}

/* The structs that lead from the file to its connection are FUSE's own, and keep changing. */
static void sp_search_fuse_device(const struct sp_search *search, unsigned long file)
{
	unsigned long device = sp_peek_member(file, struct file, private_data), member;
	unsigned int i, j;

	sp_search_for(search, device);
	for (i = 0; i < FUSE_REACH / 2; i++) {
		member = sp_peek_word(device + i * sizeof(long));
		sp_search_for(search, member);
		for (j = 0; j < FUSE_REACH; j++)
			sp_search_for(search, sp_peek_word(member + j * sizeof(long)));
	}
}

static void sp_search_socket(const struct sp_search *search, unsigned long sk)
{
	struct sp_lookup *lookup = search->lookup;
	struct sp_connection connection;
	struct sp_map_slot *slot;
	u64 key;

	if (lookup->wants_sockets && sp_connection_of(sk, &connection))
		sp_search_for(search, sp_hash_connection(connection.net, &connection.local,
							 &connection.remote));
	if (!lookup->last_client || sp_peek_member(sk, struct sock_common, skc_state) != TCP_LISTEN)
		return;
	key = sp_peek_member(sk, struct sock_common, skc_family) == AF_UNIX ?
	      sp_peek_member(sk, struct unix_sock, addr) :
	      sp_hash_listener(sk, sp_peek_member(sk, struct sock_common, skc_num));
	slot = key ? sp_lookup_note(lookup, &lookup->listeners, key) : NULL;
	if (slot && !slot->value)
		slot->value = search->p->pid;
}

static void sp_search_file(struct sp_search *search, unsigned long file)
{
	unsigned long inode = sp_peek_member(file, struct file, f_inode), mode;
	umode_t type = sp_peek_member(inode, struct inode, i_mode);

	sp_search_for(search, file);
	if (S_ISFIFO(type)) {
		mode = sp_peek_member(file, struct file, f_mode);
		sp_search_for(search, inode | (mode & (__force u32)FMODE_READ));
		sp_search_for(search, inode | (mode & (__force u32)FMODE_WRITE));
	} else if (S_ISSOCK(type)) {
		sp_search_socket(search, sp_sock_of(file));
	} else if (S_ISCHR(type) &&
		   sp_peek_member(inode, struct inode, i_rdev) == MKDEV(MISC_MAJOR, FUSE_MINOR)) {
		sp_search_fuse_device(search, file);
	}
}

static void sp_search_process(struct sp_lookup *lookup, struct task_struct *p)
{
	struct sp_search search = { lookup, p, (unsigned long)READ_ONCE(p->files) };

	/* Threads share a table. */
	if (!search.files || sp_map_find(&lookup->files, search.files) ||
	    !sp_lookup_note(lookup, &lookup->files, search.files))
		return;
	sp_search_for(&search, search.files);
	sp_search_files(&search, sp_search_file);
}

/* A connection has no file at its other end until that is accepted. */
static void sp_report_listeners(struct sp_lookup *lookup)
{
	const struct sp_map_slot *client, *listener;
	struct task_struct *p;
	u64 object;

	for (object = lookup->last_client; object && sp_lookup_goes_on(lookup);
	     object = client->extra) {
		client = sp_map_find(&lookup->clients, object);
		listener = sp_map_find(&lookup->listeners, client->value);
		if (!listener || sp_map_find(&lookup->objects, object)->extra)
			continue;
		rcu_read_lock();
		p = get_pid_task(find_pid_ns(listener->value, &init_pid_ns), PIDTYPE_PID);
		rcu_read_unlock();
		if (p) {
			sp_lookup_report(lookup, object, p, SP_EVIDENCE_LISTENS);
			put_task_struct(p);
		}
	}
}

void sp_lookup_peers(struct sp_lookup *lookup)
{
	if (lookup->open.nr || lookup->last_client)
		sp_lookup_each_task(lookup, sp_search_process);
	sp_report_listeners(lookup);
}
