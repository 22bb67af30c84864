# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2153,SC2154
# Makes the guest's only file system: uncompressed cpio archives, joined.
#
# Programs come from $guest_root: the host itself, or a tree of Debian
# packages when the guest has another architecture.

base_programs=(dash jq tar stress-ng)
# A static program starts in half the time, and the tests run these all the time.
# None of them runs other programs, and no test looks at their user stacks.
static_applets=(awk base64 chmod cut dirname dmesg grep gzip head insmod mkdir mkfifo mktemp
		nproc rm rmmod sed seq sort tail tee touch tr wc)

guest_root_select()
{
	guest_root=
	[[ $cross ]] || return 0
	# shellcheck disable=SC2046
	guest_root=$(debian_root bookworm "$guest_arch" "${base_programs[@]}" \
		$("$vm/deps" --list libraries) $("$vm/deps" --list guest))
}

find_program()
{
	local dir

	for dir in /usr/bin /usr/sbin ''; do
		if [[ $1 != */* && -x $guest_root$dir/$1 ]]; then
			echo "$dir/$1"
			return
		fi
	done
	if [[ $guest_root ]] || ! dir=$(type -P "$1"); then
		die "no program $1 for the guest: install it, or name its package in a test"
	fi
	realpath -s "$dir"
}

# libraries FILE...: the shared libraries that these need, as guest paths.
libraries()
{
	local names name dir seen=" " next

	if [[ ! $guest_root ]]; then
		{ ldd "$@" 2>/dev/null || true; } |
			sed -nE 's|^\t(.* => )?(/[^ ]*) \(0x.*|\2|p' | sort -u
		return
	fi
	echo /lib/ld-linux-aarch64.so.1
	while (($#)); do
		next=()
		names=$({ readelf -d "$@" 2>/dev/null || true; } |
			sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
		for name in $names; do
			dir=/usr/lib/${cross%-}
			[[ $seen != *" $name "* && -e $guest_root$dir/$name ]] || continue
			seen+="$name "
			next+=("$guest_root$dir/$name")
			echo "$dir/$name"
		done
		set -- "${next[@]}"
	done
}

# stage_new DIR: an empty root with /usr merged.
stage_new()
{
	mkdir -p "$1"/usr/{bin,sbin,lib,lib64}
	ln -s usr/{bin,sbin,lib,lib64} "$1"
}

stage_pack()
{
	(cd "$1" && find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0)
}

# stage_copy DIR PATH...: copy from the guest root to the same place in DIR.
stage_copy()
{
	local path

	for path in "${@:2}"; do
		mkdir -p "$1${path%/*}"
		cp -RHpT "$guest_root$path" "$1$path"
	done
}

# make_layer PATH... OUTPUT
make_layer()
{
	local stage=$work/layer paths=("${@:1:$#-1}") busybox applet

	stage_new "$stage"
	# The static busybox prefers its own applets to the programs on PATH, and
	# runs them under the wrong task name. It cannot be installed beside the other.
	busybox=$(debian_root bookworm "$guest_arch" busybox)/usr/bin/busybox
	cp "$busybox" "$stage/usr/bin"
	mapfile -t -O "${#paths[@]}" paths < <(libraries "$busybox" \
		"${paths[@]/#/$guest_root}" &&
		find "${paths[@]/#/$guest_root}" -mindepth 1 -name '*.so' | while read -r so; do
			libraries "$so"
		done)
	stage_copy "$stage" "${paths[@]}"
	ln -s dash "$stage/usr/bin/sh"
	mkdir "$stage/usr/static"
	cp "$(debian_root bookworm "$guest_arch" busybox-static)/usr/bin/busybox" "$stage/usr/static"
	for applet in cat sleep tar; do
		ln -s busybox "$stage/usr/static/$applet"
	done
	for applet in "${static_applets[@]}"; do
		[[ -e $stage/usr/bin/$applet || -e $stage/usr/sbin/$applet ]] ||
			ln -s ../static/busybox "$stage/usr/bin/$applet"
	done
	busybox=$(debian_root bookworm amd64 busybox)/usr/bin/busybox
	for applet in $("$busybox" --list); do
		[[ -e $stage/usr/bin/$applet || -e $stage/usr/sbin/$applet ]] ||
			ln -s busybox "$stage/usr/bin/$applet"
	done
	stage_pack "$stage" >"${!#}"
	rm -rf "$stage"
}

# The layer that seldom changes: programs, files and their libraries.
system_layer()
{
	local paths=() name key

	for name in "${base_programs[@]}" "${programs[@]}"; do
		paths+=("$(find_program "$name")")
	done
	# glibc loads this one by itself, to cancel a thread.
	paths+=("/usr/lib/$(guest_triplet)/libgcc_s.so.1")
	for name in "${files[@]}"; do
		[[ $name == *:* ]] && continue
		[[ -e $guest_root$name ]] || die "no file $name for the guest"
		paths+=("$name")
	done
	mapfile -t paths < <(printf '%s\n' "${paths[@]}" | sort -u)
	key=$({
		find -H "${paths[@]/#/$guest_root}" "$guest_root/usr/lib/$(guest_triplet)/libc.so.6" \
			-printf '%p %s %T@\n'
		cat "$vm/initramfs.sh"
	} | digest)
	once "$cache/layers/$key.cpio" make_layer "${paths[@]}" >&2
	touch "$cache/layers/$key.cpio"
	find "$cache/layers" -type f -mtime +7 -delete
	cat "$cache/layers/$key.cpio"
}

guest_triplet()
{
	local triplet=${cross:-x86_64-linux-gnu-}

	echo "${triplet%-}"
}

# stage_module DIR NAME: copy one of the kernel's modules after those it needs,
# for the guest's modprobe.
stage_module()
{
	local dir=$1 name=$2 file needs need

	file=$(find "$MODULES" -name "${name//[-_]/[-_]}.ko*" -print -quit)
	# Built in or not configured: the test finds out which.
	[[ $file ]] || return 0
	case $file in
	*.xz)	xz -dc "$file" ;;
	*.zst)	zstd -dc "$file" ;;
	*)	cat "$file" ;;
	esac >"$dir/$name.ko"
	needs=$(modinfo -F depends "$dir/$name.ko")
	for need in ${needs//,/ }; do
		[[ -e $dir/$need.ko ]] || stage_module "$dir" "$need"
	done
}

# The layer that is made for each boot: the checkout, laid out as if it had
# been built in place, under /schedprobe.
checkout_layer()
{
	local stage=$work/stage to=$work/stage/schedprobe user=$builds/$guest_arch
	local file name needed=()

	stage_new "$stage"
	mkdir -p "$to"/{tools,selftests/bin,selftests/fixture} "$stage"/{modules,usr/local/bin}
	(list_sources selftests Documentation README.md) | grep -v '\.png$' |
		(cd "$top" && cpio --quiet -pd "$to")
	if [[ $build ]]; then
		for file in "$builds/$NAME"/module/*.ko; do
			"${cross}strip" --strip-debug -o "$to/${file##*/}" "$file"
			cp "$to/${file##*/}" "$stage/modules"
		done
		for file in "$builds/$NAME"/fixture/selftests/fixture/*.ko; do
			"${cross}strip" --strip-debug -o "$to/selftests/fixture/${file##*/}" "$file"
		done
		[[ ! -e $user/tools/schedprobe ]] || cp "$user/tools/schedprobe" "$to/tools"
		cp -RT "$user/selftests/bin" "$to/selftests/bin"
	fi
	for file in "${files[@]}"; do
		[[ $file == *:* ]] || continue
		mkdir -p "$stage/$(dirname "${file#*:}")"
		cp -RHT "${file%%:*}" "$stage/${file#*:}"
	done
	for name in "${programs[@]}"; do
		file=$(find_program "$name")
		[[ ${file%/*} =~ ^/usr/s?bin$ ]] || ln -sf "$file" "$stage/usr/local/bin"
	done
	for name in "${modules[@]}"; do
		stage_module "$stage/modules" "$name"
	done
	for file in $(libraries "$to"/tools/* "$to"/selftests/bin/*); do
		[[ $file == "$work"/* ]] || needed+=("$file")
	done
	stage_copy "$stage" "${needed[@]}"
	cp "$KDIR/.config" "$stage/kernel-config"
	cp "$vm/init" "$stage/init"
	cp "$work/job" "$stage/job"
	stage_pack "$stage"
	rm -rf "$stage"
}

make_initramfs()
{
	system_layer
	checkout_layer
}
