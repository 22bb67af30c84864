#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The man page, completion and dkms.conf follow the tool, and a staged install
# is complete. test-install.sh has the real installs.
# packages: groff-base

. "$(dirname "$0")/../lib/lib.sh"

packaging=$TOP/tools/packaging
page=$TOP/Documentation/schedprobe.8
version=$(schedprobe --version | cut -d' ' -f2)

commands()
{
	schedprobe --help | awk '/^  / { print $1 }'
}

# flags COMMAND: every letter and long name, sorted.
flags()
{
	schedprobe "$1" --help | grep -oE '^ {2,6}(-., )?--[^ ]+' | tr -s ', ' '\n' | grep . | sort
}

# offers WORD...: what completion offers for the last word, sorted.
offers()
{
	bash -c '. "$0"
		COMP_WORDS=(schedprobe "$@") COMP_CWORD=$#
		_schedprobe schedprobe "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
		printf "%s\n" "${COMPREPLY[@]}"' "$packaging/completion.bash" "$@" | sort
}

man_page_is_current()
{
	cp "$page" page
	"$packaging/update-man" "$(command -v schedprobe)" page
	diff -u "$page" page || fail "run make tools and tools/packaging/update-man"
}

man_page_has_every_flag()
{
	groff -man -ww -Tascii -P-cbou -rLL=200n "$page" >text 2>warnings
	assert_no_grep . warnings
	for command in $(commands); do
		assert_grep "^   $command \[OPTIONS\]" text
		awk -v name="$command" '/^[A-Z]/ { on = /^TRACING/ } /^   [a-z]/ { on = $1 == name } on' \
			text | grep -oE '^ {7}(-., )?--[^ ]+' | tr -s ', ' '\n' | sort -u >listed
		assert_eq "$(flags "$command" | comm -23 - listed)" '' "missing from $command"
	done
}

# Flags before --help are parsed first, and nothing is traced.
man_page_examples_parse()
{
	sed -n '/^.SH EXAMPLES/,$s/^schedprobe //p' "$page" | sed 's/\\-/-/g; s/ -- .*//' >examples
	assert_grep offcputime examples
	while read -r example; do
		# shellcheck disable=SC2086
		schedprobe $example --help >/dev/null
	done <examples
}

completion_has_every_flag()
{
	assert_eq "$(offers '')" "$(commands | sort)"
	assert_eq "$(offers help runq | xargs)" 'runqlat runqslower'
	for command in $(commands); do
		assert_eq "$(offers "$command" - | grep -vx -e --help)" "$(flags "$command")" "$command"
	done
}

completion_knows_values()
{
	touch 'a file'
	assert_eq "$(offers offcputime --format fo)" folded
	assert_eq "$(offers runqlat --format fo)" ''
	assert_eq "$(offers runqlat --format = js)" json
	assert_eq "$(offers runqlat --output a)" 'a file'
	assert_eq "$(offers offcputime -p "1,$$" | head -n 1)" "1,$$"
	assert_eq "$(offers offcputime -m '')" ''
	assert_eq "$(offers offcputime -f --user-s)" --user-stacks-only
	assert_eq "$(offers offcputime -- schedprob | head -n 1)" schedprobe
	assert_eq "$(offers offcputime -- cat a)" 'a file'
	assert_eq "$(offers nonsense -)" ''
}

dkms_has_the_version()
{
	assert_grep "^PACKAGE_VERSION=\"$version\"\$" "$TOP/dkms.conf"
}

# DKMS reads the file as a shell script.
dkms_makes_no_weak_links()
{
	assert_eq "$(bash -c '. "$0" && echo "$NO_WEAK_MODULES"' "$TOP/dkms.conf")" yes
}

staged_install_and_removal()
{
	# A checkout with the tool in place, and the litter of a build.
	mkdir -p tree/tools tree/Documentation stage/opt/sp/bin
	cp -R "$TOP/Kbuild" "$TOP/dkms.conf" "$TOP/module" tree
	cp -R "$packaging" "$(command -v schedprobe)" tree/tools
	cp "$page" tree/Documentation
	touch tree/module/main.o tree/module/.main.o.cmd stage/opt/sp/bin/other
	echo ExecStart=/usr/bin/schedprobe >tree/tools/packaging/made-up.service

	export DESTDIR="$TMP/stage" PREFIX=/opt/sp
	(umask 077 && tree/tools/packaging/install)
	for file in bin/schedprobe share/man/man8/schedprobe.8 \
		    share/bash-completion/completions/schedprobe; do
		[ -s "stage/opt/sp/$file" ] || fail "$file is missing"
	done
	set -- stage/opt/sp/share/schedprobe/bcc/*
	assert_eq $# 36 "links under bcc's names"
	for link; do
		"$link" --help | grep -q '^Usage: schedprobe [a-z]* \[OPTIONS' || fail "$link"
	done
	assert_grep '^ExecStart=/opt/sp/bin/schedprobe$' stage/opt/sp/lib/systemd/system/made-up.service
	for file in Kbuild dkms.conf module/uapi.h; do
		cmp "$TOP/$file" "stage/usr/src/schedprobe-$version/$file"
	done
	assert_eq "$(find stage -name '*.o' -o -name '.*' -o ! -perm -o=r)" '' "litter, or unreadable"

	tree/tools/packaging/install --remove
	assert_eq "$(find stage ! -type d -o -name '*schedprobe*')" stage/opt/sp/bin/other

	PREFIX=relative
	assert_fails tree/tools/packaging/install
	assert_grep 'PREFIX must be an absolute path' stderr
}

check man_page_is_current
check man_page_has_every_flag
check man_page_examples_parse
check completion_has_every_flag
check completion_knows_values
check dkms_has_the_version
check dkms_makes_no_weak_links
check staged_install_and_removal
finish
