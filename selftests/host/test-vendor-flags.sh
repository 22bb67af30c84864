#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tool builds without a warning, and works, with each distribution's package flags.
# slow: builds the tool four times, with link-time optimization
# timeout: 3600

. "$(dirname "$0")/../lib/lib.sh"

recording=$SELFTESTS/host/recordings/v2.rec

# Red Hat's flags name spec files that only its hosts have. -fPIE and -pie stand for the
# hardening ones, and those that only add notes to the binary are left out.
redhat_c='-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall
	  -Werror=format-security -Wp,-D_GLIBCXX_ASSERTIONS -fPIE -fstack-protector-strong -m64
	  -mtune=generic -fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection'
redhat_ld='-Wl,-z,relro -Wl,--as-needed -Wl,-z,now -pie'
frame_pointers='-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer'

# builds_with CFLAGS LDFLAGS
builds_with()
{
	make -s -j"$(nproc)" -C "$TOP/tools" O="$TMP/build" WERROR=1 \
		CFLAGS="$(echo "$1" | xargs)" LDFLAGS="$(echo "$2" | xargs) -Werror"
	# The flame graph's page comes from the assembler, which the optimizer cannot see into.
	for view in 'offwaketime --format flamegraph' 'why --comm reader' klockstat; do
		# shellcheck disable=SC2086
		schedprobe report "$recording" $view >usual
		# shellcheck disable=SC2086
		build/schedprobe report "$recording" $view | cmp usual -
	done
}

check rhel_9 builds_with "$redhat_c -Wp,-D_FORTIFY_SOURCE=2 -march=x86-64-v2" "$redhat_ld"
check fedora builds_with \
	"$redhat_c -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -march=x86-64 -mtls-dialect=gnu2
	 $frame_pointers" "$redhat_ld -Wl,-z,pack-relative-relocs -Wl,--build-id=sha1"
check suse builds_with \
	'-O2 -Wall -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -fstack-protector-strong -funwind-tables
	 -fasynchronous-unwind-tables -fstack-clash-protection -Werror=return-type -flto=auto -g' \
	'-flto=auto -Wl,--as-needed -Wl,--no-undefined -Wl,-z,now'
check ubuntu builds_with \
	"-g -O2 $frame_pointers -flto=auto -ffat-lto-objects -fstack-protector-strong
	 -fstack-clash-protection -Wformat -Werror=format-security -fcf-protection -Wdate-time
	 -D_FORTIFY_SOURCE=3" \
	'-Wl,-Bsymbolic-functions -flto=auto -ffat-lto-objects -Wl,-z,relro -Wl,-z,now'
finish
