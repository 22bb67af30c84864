# SPDX-License-Identifier: GPL-2.0
# "make rpm" puts sp_version and sp_release in front. This must suit RHEL 7's
# rpm 4.11, which has no weak or boolean dependencies.

%global module_dir /usr/src/schedprobe-%{sp_version}
%global unit_dir /usr/lib/systemd/system

Name:		schedprobe
Version:	%{sp_version}
Release:	%{sp_release}%{?dist}
Summary:	Show why tasks wait, without BPF
License:	GPLv2
Source0:	schedprobe-%{version}.tar.gz
BuildRequires:	gcc make binutils-devel libseccomp-devel ncurses-devel xz-devel zlib-devel
%if 0%{?suse_version}
BuildRequires:	libdw-devel libelf-devel pkg-config
%else
BuildRequires:	elfutils-devel elfutils-libelf-devel
%endif
Requires:	kmod

%description
schedprobe measures off-CPU time, wakers, run-queue latency, long runs and
kernel mutex waits, in place of bcc's offcputime, offwaketime, runqlat and
klockstat.

This package has the command. To trace, it needs the module of schedprobe-dkms.

%package dkms
Summary:	Kernel module of schedprobe
BuildArch:	noarch
# No one name brings the running kernel's headers: kernel-devel has the wrong
# ones under UEK, and only a part on SUSE. doctor names the right package.
Requires:	dkms gcc make
# For ORC, which RHEL 7 lacks. So this package, built there, installs anywhere.
%if 0%{?suse_version}
Requires:	libelf-devel
%endif
%if 0%{?rhel} >= 8 || 0%{?fedora}
Requires:	elfutils-libelf-devel
%endif
Requires(posttrans): dkms
Requires(preun): dkms

%description dkms
The source of schedprobe's kernel module. DKMS builds it for each kernel whose
headers are installed.

%prep
%setup -q

%build
make %{?_smp_mflags} tools CFLAGS="%{optflags}" \
	LDFLAGS="%{?build_ldflags}%{!?build_ldflags:%{?__global_ldflags}}"

%install
DESTDIR=%{buildroot} PREFIX=%{_prefix} UNITDIR=%{unit_dir} tools/packaging/install
mkdir -p %{buildroot}%{_datadir}/schedprobe %{buildroot}%{unit_dir}
find %{buildroot}%{unit_dir} -type f -printf '%{unit_dir}/%%f\n' >units
echo %{_bindir}/schedprobe >>units

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
	for unit in %{unit_dir}/schedprobe*.timer schedprobe-record.service; do
		systemctl disable --now "${unit##*/}" >/dev/null 2>&1 || :
	done
fi

%postun
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

# On an upgrade this runs before the new package's posttrans, which then builds
# afresh, also where only the release differs.
%preun dkms
dkms remove -m schedprobe -v %{version} --all || :

%posttrans dkms
dkms remove -m schedprobe -v %{version} --all >/dev/null 2>&1
dkms add -m schedprobe -v %{version}
for build in /lib/modules/*/build; do
	[ -e "$build/Makefile" ] || continue
	dkms install -m schedprobe -v %{version} -k "$(basename "$(dirname "$build")")"
done
[ -n "$(dkms status -m schedprobe -k "$(uname -r)" | grep installed)" ] ||
	echo "schedprobe: there is no module for the running kernel; run schedprobe doctor" >&2

%files -f units
%license COPYING
%doc Documentation/*.md Documentation/*.png Documentation/ABI
%{_datadir}/schedprobe
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/schedprobe
%{_mandir}/man8/schedprobe.8*

%files dkms
%license COPYING
%{module_dir}
