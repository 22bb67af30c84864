# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# Finds a kernel, fetching or building it if it is one of the matrix.

settings_file=schedprobe-vm.conf

# Booting the ELF image through its PVH entry saves seconds of emulated
# decompression. The offsets are those of the x86 boot protocol.
kernel_decompress()
{
	local image=$1 elf=$2 sectors offset length program

	sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$image")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$image")
	offset=$(((sectors + 1) * 512 + offset))
	case $(od -An -tx1 -j "$offset" -N2 "$image") in
	' fd 37')	program=xz ;;
	' 28 b5')	program=zstd ;;
	*)		return 0 ;;
	esac
	dd if="$image" iflag=skip_bytes,count_bytes skip="$offset" \
	   count=$((length - 4)) bs=1M status=none | "$program" -dc >"$elf"
}

kernel_fetch()
{
	local dir=$1 packages release headers image

	say "fetching kernel $name from $suite"
	packages=$(debian_apt "$suite" "$arch" apt-cache depends --recurse --important \
			"linux-image-$package" "linux-headers-$package" |
		   grep -E '^linux-(image|binary|modules|headers|kbuild|base)-[0-9]')
	# shellcheck disable=SC2046
	debian_unpack "$suite" "$arch" "$dir" $(grep -v kbuild <<<"$packages")
	debian_unpack "$suite" amd64 "$dir" "$(grep kbuild <<<"$packages")"

	cd "$dir" || exit
	headers=$(echo usr/src/linux-headers-*-"$arch")
	release=${headers#usr/src/linux-headers-}
	# Debian's Makefile names the common headers by their installed path.
	sed -i "s|/usr/src/|${dir%.new}/usr/src/|" "$headers/Makefile"
	image=boot/vmlinuz-$release
	[[ -e $image ]] || image=usr/lib/modules/$release/vmlinuz
	if [[ $arch == amd64 ]] && grep -qx CONFIG_PVH=y "$headers/.config"; then
		kernel_decompress "$image" vmlinux
		[[ ! -e vmlinux ]] || image=vmlinux
	fi
	printf '%s\n' "IMAGE=$image" "KDIR=$headers" "MODULES=usr/lib/modules/$release" \
		>"$settings_file"
}

kernel_build()
{
	local dir=$1 config=$vm/$name.config missing

	say "building kernel $name from $package: up to 20 CPU minutes"
	debian_unpack "$suite" "$arch" "$dir" "$package"
	mkdir "$dir/tree"
	tar -xf "$dir/usr/src/$package.tar.xz" -C "$dir/tree" --strip-components=1
	rm -r "${dir:?}/usr"
	quietly make -C "$dir/tree" CC="$compiler" KCONFIG_ALLCONFIG="$config" allnoconfig
	if missing=$(grep ^CONFIG "$config" | grep -vxFf "$dir/tree/.config"); then
		die "$package did not take these options: $missing"
	fi
	quietly nice make -s -C "$dir/tree" CC="$compiler" -j"$(nproc)" bzImage modules
	echo KDIR=tree >"$dir/$settings_file"
}

# kernel_select NAME|TREE: set the variables that Documentation/testing.md
# lists for a tree's settings file.
kernel_select()
{
	local name=$1 suite arch package compiler row

	NAME='' IMAGE='' KDIR=. MODULES='' CC='' MAKE_ARGS='' TOOLCHAIN='' QEMU_CPU='' APPEND=''
	PARAMETERS='' UNUSABLE='' compiler_root='' kernel_tests=''
	tree=$cache/kernels/$name
	row=$(awk -v name="$name" '$1 "" == name' "$vm/kernels")
	if [[ $row ]]; then
		read -r _ _ suite arch package compiler kernel_tests <<<"$row"
		case $package in
		linux-source-*)	once "$tree" kernel_build
				PARAMETERS=$(declared parameters "$vm/$name.config") ;;
		*)		once "$tree" kernel_fetch ;;
		esac
		CC=${compiler#*:}
		if [[ $compiler == *:* ]]; then
			compiler_root=$(debian_root "${compiler%:*}" amd64 "$CC" gcc make bash \
				dash coreutils diffutils findutils grep sed mawk kmod \
				libc6-dev libelf1t64 libdw1t64 libssl3t64)
		fi
	elif [[ -d $name ]]; then
		tree=$name
	elif [[ ! -d $tree ]]; then
		die "$name is neither a kernel tree nor one of: $(matrix all | xargs)"
	fi

	tree=$(realpath "$tree")
	# shellcheck disable=SC1090
	[[ ! -e $tree/$settings_file ]] || . "$tree/$settings_file"
	NAME=${NAME:-$(basename "$name")}
	KDIR=$(cd "$tree" && realpath "$KDIR")
	MODULES=$(cd "$tree" && realpath "${MODULES:-$KDIR}")
	[[ -e $KDIR/.config ]] || die "$KDIR is not a built kernel tree: it has no .config"
	if grep -qx CONFIG_ARM64=y "$KDIR/.config"; then
		guest_arch=arm64 cross=aarch64-linux-gnu-
		IMAGE=${IMAGE:-$KDIR/arch/arm64/boot/Image}
	else
		guest_arch=amd64 cross=
		IMAGE=${IMAGE:-$KDIR/arch/x86/boot/bzImage}
	fi
	IMAGE=$(cd "$tree" && realpath -m "$IMAGE")
	[[ -e $IMAGE ]] || die "there is no kernel image at $IMAGE"
}

# kernel_make ARGS...: run the selected kernel's make with its tool chain.
# Module BTF is left out: it needs pahole and the kernel's own.
kernel_make()
{
	# shellcheck disable=SC2206
	local command=(make -C "$KDIR" CONFIG_DEBUG_INFO_BTF_MODULES= ${CC:+"CC=$CC"} $MAKE_ARGS "$@")

	[[ ! $cross ]] || command+=(ARCH="$guest_arch" CROSS_COMPILE="$cross")
	if [[ $compiler_root ]]; then
		"$vm/with-usr" "$compiler_root" "${command[@]}"
	else
		PATH=${TOOLCHAIN:+$TOOLCHAIN:}$PATH "${command[@]}"
	fi
}
