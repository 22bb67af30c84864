#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Root's outputs among other users' files, and the programs that the tool runs as root.
# tool: files are written in user space

. "$(dirname "$0")/../lib/lib.sh"

CALLER=1234
OTHER=4321

# save FILE: the quickest of the commands, which all open their output alike.
save()
{
	schedprobe export --output "$1"
}

as_sudo()
{
	export SUDO_UID="$CALLER" SUDO_GID="$CALLER"
}

failed_run_keeps_the_old_file()
{
	load_module tracers=none
	mkdir dir
	echo precious >dir/file
	for command in 'offcputime -K' runqslower why 'top -b'; do
		# shellcheck disable=SC2086
		assert_fails schedprobe $command --output dir/file -- no-such-program
		assert_grep 'cannot run no-such-program' stderr
		assert_eq "$(ls -A dir) $(cat dir/file)" 'file precious' "after $command"
	done
	spawn schedprobe runqlat --verbose --output dir/file 2>stderr
	wait_for grep -q ': tracing$' stderr
	kill -9 $!
	wait $! || :
	assert_eq "$(ls -A dir) $(cat dir/file)" 'file precious' "after kill -9"
}

has_reports()
{
	[ "$(grep -c '^count=' "$2")" -ge "$1" ]
}

intervals_appear_as_they_end()
{
	load_module tracers=none
	echo old >file
	spawn schedprobe runqlat --output file 0.2
	wait_for has_reports 2 file
	assert_no_grep '^old' file
}

files_belong_to_the_sudo_caller()
{
	load_module
	as_sudo
	umask 022
	schedprobe runqlat --output report 0.1 1
	schedprobe record -K --tracers offcpu -o recording 0.1
	umask 077
	save metrics
	assert_eq "$(stat -c %a:%u:%g report recording metrics | xargs)" \
		"600:$CALLER:$CALLER 600:$CALLER:$CALLER 644:0:0"
}

planted_file_lends_no_rights()
{
	load_module tracers=none
	mkdir -m 1777 shared
	: >shared/report
	chmod 666 shared/report
	chown "$OTHER" shared/report
	schedprobe runqlat --output shared/report 0.1 1
	assert_eq "$(stat -c %a:%u shared/report)" 600:0
}

# refused FILE COMMAND...
refused()
{
	file=$1
	shift
	assert_fails timeout 60 schedprobe "$@" --output "$file"
	assert_grep "cannot write to $file: another user could have planted" stderr
	assert_eq "$(ls -A safe) $(cat safe/victim)" 'victim precious'
}

planted_links_are_refused()
{
	load_module
	mkdir safe theirs
	mkdir -m 777 open
	mkdir -m 1777 shared
	echo precious >safe/victim
	ln -s ../safe/victim theirs/file
	ln -s ../safe/new theirs/dangling
	ln -s ../safe theirs/dir
	ln -s ../safe shared/dir
	mkfifo shared/fifo
	chown -h "$OTHER" theirs theirs/* shared/*
	# These two are root's, but another user can have moved them there.
	ln -s ../safe/victim theirs/moved
	ln -s ../safe/victim open/moved
	ln -s theirs/file mine
	for path in theirs/file theirs/dangling theirs/dir/victim shared/dir/new shared/fifo \
		    theirs/moved open/moved mine; do
		refused "$path" export
	done
	refused theirs/file runqlat -d 0.1
	refused theirs/file record -K 0.1

	ln safe/victim theirs/hard
	save theirs/hard
	assert_grep '^schedprobe_' theirs/hard
	assert_eq "$(cat safe/victim)" precious
}

callers_links_are_followed()
{
	load_module
	as_sudo
	mkdir -m 775 home
	mkdir -m 1777 shared
	ln -s ../shared/link home/link
	ln -s ../home/file shared/link
	chown -h "$CALLER:$CALLER" home home/link shared/link
	save home/link
	assert_grep '^schedprobe_' home/file
}

# Without /proc the file is copied to its name, as it is without O_TMPFILE.
odd_mounts()
{
	load_module tracers=none
	schedprobe record -K --tracers offcpu -o recording 0.1
	schedprobe report recording >wanted
	mkdir dir
	: >dir/mounted
	echo old >outside
	unshare -m sh -ec 'mount -t tmpfs none /proc; mount --bind outside dir/mounted
		schedprobe report --output dir/copied recording
		schedprobe report --output dir/mounted recording'
	cmp wanted dir/copied
	cmp wanted outside
	assert_eq "$(find dir -type f | sort | xargs)" 'dir/copied dir/mounted'
}

path_is_not_searched()
{
	modinfo schedprobe >/dev/null 2>&1 || skip "the module is not installed"
	printf '#!/bin/sh\necho "$%s" >>"%s/ran"\n' 0 "$TMP" >modprobe
	chmod +x modprobe
	cp modprobe modinfo
	: >ran
	PATH=$TMP:$PATH schedprobe doctor --no-load >checks || :
	PATH=$TMP:$PATH schedprobe runqlat 0.1 1 >report || :
	assert_no_grep . ran
	assert_grep '^count=' report
}

check failed_run_keeps_the_old_file
check intervals_appear_as_they_end
check files_belong_to_the_sudo_caller
check planted_file_lends_no_rights
check planted_links_are_refused
check callers_links_are_followed
check odd_mounts
check path_is_not_searched
finish
