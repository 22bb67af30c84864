# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Debian packages of any release and architecture, unpacked into the cache.
# Nothing here needs root or touches the host's package database.

# debian_mirror LABEL: where the host's apt gets "Debian" or "Debian-Security".
debian_mirror()
{
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . ||
		die "apt knows no $1 archive: add one and run apt-get update," \
		    "or set DEBIAN_MIRROR and DEBIAN_SECURITY_MIRROR"
}

debian_sources()
{
	local suite=$1 main security
	local deb='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	main=${DEBIAN_MIRROR:-$(debian_mirror Debian)}
	security=${DEBIAN_SECURITY_MIRROR:-$(debian_mirror Debian-Security)}
	case $suite in
	*-security)	echo "$deb $security $suite main" ;;
	*-backports)	echo "$deb $main $suite main" ;;
	*)		echo "$deb $main $suite main"
			echo "$deb $security $suite-security main" ;;
	esac
}

# debian_apt SUITE ARCH PROGRAM ARGS...: run apt-get or apt-cache on a private
# state in which nothing is installed.
debian_apt()
{
	local state=$cache/apt/$1-$2
	local options=(
		-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null
		-o "Dir::State=$state" -o "Dir::State::status=$state/status"
		-o "Dir::Cache=$state" -o Dir::Cache::pkgcache=pkgcache.bin
		-o "APT::Architecture=$2" -o "APT::Architectures=$2"
		-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1
		-o Acquire::Languages=none -o Acquire::Retries=3
		-o APT::Install-Recommends=0
	)

	locked "$state" debian_update "$1"
	"$3" "${options[@]}" "${@:4}"
}

debian_update()
{
	[[ -z $(find "$state/updated" -mmin -60 2>/dev/null) ]] || return 0
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	: >"$state/status"
	debian_sources "$1" >"$state/sources.list"
	# The host's hooks are for the host's own lists.
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success \
		>"$state/apt.conf"
	quietly apt-get -c "$state/apt.conf" "${options[@]}" --error-on=any update
	touch "$state/updated"
}

# debian_closure SUITE ARCH PACKAGE...: the packages and all that they need.
debian_closure()
{
	debian_apt "$1" "$2" apt-get --simulate install "${@:3}" |
		awk '$1 == "Inst" { print $2 }'
}

# debian_unpack SUITE ARCH DIR PACKAGE...: with /usr merged, as on the host.
debian_unpack()
{
	local dir=$3 name deb link

	mkdir -p "$dir/debs"
	for name in bin sbin lib lib64; do
		mkdir -p "$dir/usr/$name"
		ln -sfn "usr/$name" "$dir/$name"
	done
	(cd "$dir/debs" && quietly debian_apt "$1" "$2" apt-get download "${@:4}")
	for deb in "$dir"/debs/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$dir" --keep-directory-symlink --no-same-owner \
			    --exclude=./usr/share/{doc,man,locale}
	done
	rm -r "$dir/debs"
	find "$dir" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$dir$(readlink "$link")" "$link"
	done
}

# debian_root SUITE ARCH PACKAGE...: print the path of a tree that holds the
# packages and all that they need.
debian_root()
{
	local root

	root=$cache/roots/$1-$2-$(digest <<<"${*:3}")
	once "$root" debian_make_root "$@" >&2
	echo "$root"
}

debian_make_root()
{
	local packages

	say "fetching from $1 ($2): ${*:3:$#-3}"
	packages=$(debian_closure "${@:1:$#-1}")
	# shellcheck disable=SC2086
	debian_unpack "$1" "$2" "${!#}" $packages
	[[ ! -e ${!#}/usr/bin/mawk ]] || ln -s mawk "${!#}/usr/bin/awk"
}
