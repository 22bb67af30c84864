#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The packages ask each distribution only for names that it has. rpm and dpkg read the real
# spec and control file; the distributions are made up of their macros and package names.
# packages: rpm dpkg-dev

. "$(dirname "$0")/../lib/lib.sh"

packaging=$TOP/tools/packaging
everywhere='/bin/sh binutils-devel dkms gcc kmod libseccomp-devel make ncurses-devel xz-devel
	    zlib-devel'
# Without kernel-devel, which has the headers of the wrong kernel under UEK.
redhat="$everywhere elfutils-devel elfutils-libelf-devel"
suse="$everywhere libdw-devel libelf-devel pkg-config"

# rpm_asks --requires|--buildrequires MACRO: one name on each line.
rpm_asks()
{
	rpmspec -q "$1" --define 'sp_version 1' --define 'sp_release 1' --define "$2" \
		"$packaging/schedprobe.spec" >asked || fail "rpmspec refuses the spec"
	sort -u asked
}

# rpm_resolves MACRO NAMES: a rich dependency, which RHEL 7 cannot read, is no such name.
rpm_resolves()
{
	echo "$2" | xargs -n1 >names
	for kind in --requires --buildrequires; do
		assert_eq "$(rpm_asks "$kind" "$1" | grep -vxFf names)" '' "$kind, but not there"
		assert_grep '^gcc$' asked
	done
}

# Built on the oldest release, the module's package must install on the others.
rpm_of_rhel_7_installs_anywhere()
{
	echo "$everywhere" | xargs -n1 >names
	assert_eq "$(rpm_asks --requires 'rhel 7' | grep -vxFf names)" '' "not everywhere"
}

# ubuntu_builds PACKAGE=VERSION[=PROVIDES]...: with these beside those of every release.
ubuntu_builds()
{
	for package in libdw-dev=1 libelf-dev=1 libiberty-dev=1 liblzma-dev=1 libseccomp-dev=1 \
		       zlib1g-dev=1 "$@"; do
		echo "$package" | awk -F= '{
			print "Package: " $1 "\nStatus: install ok installed\nVersion: " $2
			print "Architecture: all" ($3 ? "\nProvides: " $3 : "") "\n"
		}'
	done >status
	dpkg-checkbuilddeps -I --admindir=. "$packaging/debian/control"
}

# There, libncurses-dev is a name for the library without wide characters.
ubuntu_18_04()
{
	set -- debhelper=11.1.6 dkms=2.3-3ubuntu9 libncurses5-dev=6.1-1ubuntu1=libncurses-dev
	assert_fails ubuntu_builds "$@"
	assert_grep libncursesw5-dev stderr
	ubuntu_builds "$@" libncursesw5-dev=6.1-1ubuntu1
}

# deb_depends PACKAGE [MISC]: with a static tool, and what debhelper adds.
deb_depends()
{
	mkdir -p debian/tmp
	cp "$packaging/debian/control" debian
	printf '%s\n' 'schedprobe (1-1) unstable; urgency=low' '' '  * A test.' '' \
		' -- A <a@localhost>  Thu, 01 Jan 2015 00:00:00 +0000' >debian/changelog
	dpkg-gencontrol -O -p"$1" -Vshlibs:Depends= -Vmisc:Depends="${2-}" |
		sed -n 's/^Depends: //p'
}

static_debs_suit_every_ubuntu()
{
	assert_eq "$(deb_depends schedprobe)" kmod
	assert_eq "$(deb_depends schedprobe-dkms 'dkms (>= 3.0.11)')" 'dkms (>= 2.3)'
}

check rhel_7 rpm_resolves 'rhel 7' "$redhat"
check rhel_9_and_uek rpm_resolves 'rhel 9' "$redhat"
check sles_15 rpm_resolves 'suse_version 1500' "$suse"
check rpm_of_rhel_7_installs_anywhere
check ubuntu_18_04
check ubuntu_20_04 ubuntu_builds debhelper=12.10 dkms=2.8.1-5ubuntu2 libncurses-dev=6.2-0ubuntu2
check ubuntu_24_04 ubuntu_builds debhelper=13.14.1 dh-dkms=3.0.11 libncurses-dev=6.4+20240113
check static_debs_suit_every_ubuntu
finish
