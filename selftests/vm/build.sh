# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Builds the checkout for the selected kernel, outside the checkout.

# list_sources PATH...: the files under these paths of the checkout, without
# what a build inside it has left.
list_sources()
{
	local file

	cd "$top" || exit
	if [[ -e .git ]]; then
		git ls-files --cached --others --exclude-standard -- "$@"
	else
		find "$@" -type f ! -name '*.o' ! -name '*.ko' ! -name '*.mod*' \
			! -name '.*' ! -path 'selftests/bin/*' 2>/dev/null || true
	fi | sort -u | while read -r file; do
		[[ ! -e $file ]] || echo "$file"
	done
}

# copy_sources DIR PATH...: bring DIR's copy up to date. Only files that
# differ get a new time, and those remove DIR/.built.
copy_sources()
{
	local dir=$1 changes

	mkdir -p "$dir"
	touch "$dir/.sources"
	(list_sources "${@:2}") >"$dir/.sources.new"
	changes=$(cd "$dir" && comm -23 .sources .sources.new | xargs -rd '\n' rm -fv)
	changes+=$(rsync -lpci --files-from="$dir/.sources.new" "$top" "$dir")
	mv "$dir/.sources.new" "$dir/.sources"
	[[ ! $changes ]] || rm -f "$dir/.built"
}

# Kbuild writes beside the sources, so each kernel gets a copy of them.
# build_module DIR SUBDIR PATH...
build_module()
{
	local dir=$1 key log=$1/.log

	key="$KDIR $CC $MAKE_ARGS $TOOLCHAIN $(stat -c %Y "$IMAGE")"
	[[ $(cat "$dir/.kernel" 2>/dev/null) == "$key" ]] || rm -rf "$dir"
	copy_sources "$dir" "${@:3}"
	echo "$key" >"$dir/.kernel"
	[[ ! -e $dir/.built ]] || return 0

	say "building ${dir##*/} for $NAME"
	# modpost and objtool have no -Werror. The notes that the compiler or
	# pahole differs from the kernel's are not about our code.
	if ! kernel_make -s -j"$(nproc)" M="$(realpath "$dir/$2")" KCFLAGS="-Werror -g0" \
			modules >"$log" 2>&1 ||
	   grep -v 'differs from the one used' "$log" | grep -qi 'warning:'; then
		sed "s|$dir/||g" "$log" >&2
		# Those two warn only while they build.
		if grep -qE 'objtool|modpost' "$log"; then
			rm -rf "$dir"
		fi
		die "${dir##*/} does not build cleanly for $NAME"
	fi
	touch "$dir/.built"
}

build_modules()
{
	local dir=$builds/$NAME

	if [[ -e $top/Kbuild ]]; then
		locked "$dir" build_module "$dir/module" . Kbuild module
	fi
	if [[ -d $top/selftests/fixture ]]; then
		locked "$dir" build_module "$dir/fixture" selftests/fixture \
			selftests/fixture module/compat
	fi
}

# build_user DIR: run the checkout's DIR/Makefile for the guest's architecture.
build_user()
{
	local out=$builds/$guest_arch/$1 settings=()

	[[ -e $top/$1/Makefile ]] || return 0
	if [[ $cross ]]; then
		settings=(CC="${cross}gcc --sysroot=$guest_root" AR="${cross}ar"
			  PKG_CONFIG_SYSROOT_DIR="$guest_root"
			  PKG_CONFIG_LIBDIR="$guest_root/usr/lib/${cross%-}/pkgconfig")
	fi
	mkdir -p "$out"
	locked "$out" env "${settings[@]}" \
		make -s -j"$(nproc)" -C "$top/$1" O="$out" "${settings[@]}" >&2 ||
		die "$1 does not build for $guest_arch"
}
