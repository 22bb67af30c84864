#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each way to install, in a scratch Debian root whose kernels are then booted.
# The clone is of the last commit: changes that are not committed are not tested.
# slow: builds the module six times and the tool three times
# timeout: 7200
# packages: mmdebstrap
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/lib.sh"

scratch=$SELFTESTS/host/scratch-root

inside()
{
	"$scratch" run root "$1"
}

# Sets $first, the release of its only kernel.
new_root()
{
	"$scratch" create root
	defer '"$scratch" remove root'
	git -C "$TOP" bundle create -q - HEAD | inside 'cat >/root/bundle'
	inside 'git clone -q /root/bundle /root/schedprobe'
	# Where rpm manages the system, this directory is there.
	inside 'mkdir -p /usr/share/licenses'
	first=$(inside 'ls /lib/modules')
	list_files >before
}

# All but logs, the package managers' own records, and the key that DKMS makes for itself.
list_files()
{
	inside 'find / -xdev \( -path /root -o -path /var/log -o -path /var/cache \) -prune -o -print' |
		grep -vE '^/var/lib/(apt/lists/.*|dpkg/[^/]*|systemd(/[^/]*)?|rpm.*|dkms/mok\.(key|pub))$' | sort
}

nothing_is_left()
{
	list_files | diff before - || fail "the root is not as it was"
	assert_eq "$(inside 'dkms status; grep -l schedprobe /lib/modules/*/modules.* || :')" ''
}

# has_module RELEASE
has_module()
{
	assert_eq "$(inside "modinfo -k $1 -F vermagic schedprobe" | cut -d' ' -f1)" "$1" vermagic
}

# has_tool PREFIX
has_tool()
{
	assert_eq "$(inside 'command -v schedprobe')" "$1/bin/schedprobe"
	inside 'man -w 8 schedprobe'
	inside "test -s $1/share/bash-completion/completions/schedprobe"
}

# traces RELEASE
traces()
{
	"$scratch" boot root "$1" '
		schedprobe doctor
		modprobe schedprobe
		schedprobe offcputime 1
		cat /sys/kernel/debug/schedprobe/offcpu >/report
		while read -r line; do echo "file: $line"; done </report
		cat /dev/zero >/dev/null &
		schedprobe why --format json $! 1
		kill $!
		rmmod schedprobe' >guest || fail "in the guest: $(tail -n 30 guest)"
	assert_grep "^ok +module +/lib/modules/$(echo "$1" | tr + .)/updates/dkms/schedprobe.ko" guest
	assert_grep '^ +- +schedprobe \([0-9]+\)' guest
	assert_grep '^file: .*schedule' guest
	assert_grep '"text":"cat \([0-9]+\) is busy' guest
}

# The new kernel's own hooks build the module. What else it brings is no litter of ours.
second_kernel_gets_a_build()
{
	list_files >without
	inside 'dpkg -i /second/*.deb'
	second=$(inside 'ls /lib/modules' | grep -vxF "$first")
	list_files >with
	comm -13 without with | grep -vF -e schedprobe -e "/$second/updates" | sort - before >both
	comm -23 without with | comm -13 - both >before
	has_module "$second"
	traces "$second"
}

# DKMS has signed the module with a key of its own, which no firmware vouches for.
doctor_names_the_untrusted_key()
{
	assert_fails "$scratch" boot root "$first" 'schedprobe doctor' -a lockdown=integrity
	assert_grep '^ok +lockdown +integrity' stdout
	assert_grep "^FAIL +signing +the kernel does not trust the module's key" stdout
}

deb()
{
	new_root
	inside 'cd /root/schedprobe && make deb && apt-get install -y ./*.deb'
	has_tool /usr
	has_module "$first"
	traces "$first"
	doctor_names_the_untrusted_key
	second_kernel_gets_a_build

	assert_fails inside 'make -C /root/schedprobe uninstall'
	assert_grep 'belongs to a package' stderr
	inside 'apt-get purge -y schedprobe schedprobe-dkms'
	nothing_is_left
}

clone()
{
	new_root
	inside 'make -j"$(nproc)" -C /root/schedprobe install'
	has_tool /usr/local
	has_module "$first"
	traces "$first"

	inside 'cd /root/schedprobe && echo "#error broken" >>module/uapi.h'
	assert_fails inside '/root/schedprobe/tools/packaging/install'
	assert_grep 'the installed one is unchanged' stderr
	has_module "$first"

	second_kernel_gets_a_build
	inside 'make -C /root/schedprobe uninstall'
	nothing_is_left
}

# Debian's rpm runs the spec and its scripts, but knows no package to depend on.
rpm()
{
	new_root
	inside 'cd /root/schedprobe && make rpm && rpm -i --nodeps ./*.x86_64.rpm ./*.noarch.rpm'
	has_tool /usr
	has_module "$first"
	inside 'cd /root/schedprobe && rpm -U --nodeps --replacepkgs ./*.noarch.rpm'
	traces "$first"
	inside 'rpm -e schedprobe schedprobe-dkms'
	nothing_is_left
}

check deb
check clone
check rpm
finish
