#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# This kernel has a function for each line of module/functions.h that it should.
# modules: crc32c_generic fuse ext4 xfs nfs

. "$(dirname "$0")/../lib/lib.sh"

names_exist()
{
	for module in crc32c_generic fuse ext4 xfs nfs; do
		modprobe "$module" 2>/dev/null || :
	done
	functions </proc/kallsyms >missing
	while read -r option names; do
		if [ "$option" = - ] || has_config "$option"; then
			echo "no function is named as any of: $names"
		fi
	done <missing >wrong
	assert_no_grep . wrong
}

a_missing_name_shows()
{
	echo '0 T do_nanosleep' | functions >missing
	assert_grep '^- balance_dirty_pages$' missing
	assert_no_grep nanosleep missing
}

check names_exist
check a_missing_name_shows
finish
