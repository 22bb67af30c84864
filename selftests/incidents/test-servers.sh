#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Incidents of PostgreSQL, a JVM and an NFS server. "run" prepares /servers.
# by name: it takes minutes
# icount: yes
# programs: mkfs.ext4 setpriv rpc.nfsd rpc.mountd exportfs
# modules: scsi_debug sd_mod ext4 crc32c_generic nfsd nfsv4
# packages: postgresql default-jdk-headless nfs-kernel-server e2fsprogs util-linux
# memory: 2048
# timeout: 900

. "$(dirname "$0")/../lib/incident.sh"

# commits CLIENTS
commits()
{
	[ -d /servers/cluster ] || skip "needs a cluster: use make incidents"
	make_scsi_disk
	make_fs ext4 /dev/sda
	cp -R /servers/cluster data/pg
	sed -i /timezone/d data/pg/postgresql.conf
	chown -R nobody data/pg
	chmod 700 data/pg
	spawn setpriv --reuid 65534 --regid 65534 --clear-groups postgres -D data/pg -k /tmp \
		-c shared_buffers=16MB -c jit=off
	defer 'wait_for not killall -9 postgres; rm -f /tmp/.s.PGSQL.*'
	echo "select pg_logical_emit_message(true, 'a', 'b');" >commit.sql
	wait_for -t 10 test -S /tmp/.s.PGSQL.5432
	wait_for pgbench -h /tmp -U postgres -n -f commit.sql -t 1 postgres
	slow_scsi_disk 20
	spawn pgbench -h /tmp -U postgres -n -f commit.sql -c "$1" -T 1000 postgres
	sleep 3
	diagnose postgres
	names '^Cause: postgres ' "in fdatasync for $TMP/data/pg/pg_wal/[0-9A-F]+" 'the disk sda'
}

java_monitor()
{
	[ -e /servers/java ] || skip "needs a JVM: use make incidents"
	spawn /servers/java -Xmx32m -Xint -XX:+UseSerialGC -cp /servers Monitor
	wait_for test -e ready
	diagnose $!
	names "^Cause: handler-[0-3] $TASK is .*waiting for a lock in .*ObjectMonitor::" '4 threads' \
		'who holds that is not known'
}

nfs_server()
{
	modprobe -a nfsd nfsv4
	mkdir -p export remote /var/lib/nfs/v4recovery
	touch /var/lib/nfs/etab export/file
	mount -t nfsd nfsd /proc/fs/nfsd
	exportfs -i -o fsid=0,no_subtree_check,no_root_squash "127.0.0.1:$TMP/export"
	spawn rpc.mountd -F -N 2 -N 3
	rpc.nfsd -p 2049 -N 3 1
	mount -t nfs4 -o addr=127.0.0.1,clientaddr=127.0.0.1,vers=4.1,noac 127.0.0.1:/ remote
	defer 'umount -l remote'
	rpc.nfsd 0
	spawn cat remote/file
	waits_in $! rpc_wait
	diagnose $!
	names "^Cause: cat \\($!\\) is waiting" \
		"the file server 127.0.0.1:/ of the mount $TMP/remote, which does not answer"
}

check postgres_one_client commits 1
check postgres_eight_clients commits 8
check java_monitor
check nfs_server
finish
