#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# doctor on a live kernel. unit/tool/test-doctor.c has the made-up hosts.

. "$(dirname "$0")/../lib/lib.sh"

all_attach()
{
	for tracer in offcpu offwake runqlat runqslower longrun mutex threads timeline; do
		assert_grep "^ok +$tracer +attaches" "$1"
	done
}

loads_tries_and_unloads()
{
	modinfo schedprobe >/dev/null 2>&1 || skip "the module is not installed"
	schedprobe doctor --no-load >report
	assert_grep '^warn +tracers +not tried' report

	schedprobe doctor >report || fail "$(cat report)"
	assert_eq "$(awk '$2 == "kernel" { print $1, $3 }' report)" "ok $(uname -r)"
	assert_grep '^ok +module +/lib/modules/.*schedprobe.ko' report
	assert_grep '^ok +debugfs' report
	all_attach report
	[ ! -d /sys/module/schedprobe ] || fail "the module stayed"
}

leaves_a_loaded_module_alone()
{
	load_module tracers=offcpu
	schedprobe doctor --no-load >report || fail "$(cat report)"
	assert_grep "^ok +versions .*loaded module $(cat /sys/module/schedprobe/version)\$" report
	all_attach report
	assert_eq "$(cat "$PROC/tracers")" offcpu
}

explains_a_refusal()
{
	load_module tracers=none
	for instance in $(seq 16); do
		exec 3<>"$PROC/instance"
		for command in 'hello 5' tracers=runqlat max_tasks=64 start; do
			echo "$command" >&3
		done
		spawn sleep 1000
		exec 3>&-
	done
	assert_fails schedprobe doctor
	assert_grep "^FAIL +tracers +all $instance instances" stdout
	assert_grep 'remedy: +end another run' stdout
}

# As RHEL's weak-modules would offer it: the same imports, under another release's name.
module_of_another_kernel_is_refused()
{
	installed=$(find "/lib/modules/$(uname -r)" -name schedprobe.ko)
	[ -n "$installed" ] || skip "the module is not installed"
	running=$(uname -r)
	other=0${running#?}
	# The compiler can split the name over several instructions.
	sed "s/$(printf %.7s "$running")/$(printf %.7s "$other")/g" "$installed" >other.ko
	mount --bind other.ko "$installed"
	defer "umount $installed"
	other=$(echo "$other" | sed 's/[.+]/[&]/g')

	assert_fails schedprobe offcputime 0.1
	[ ! -d /sys/module/schedprobe ] || fail "the module was loaded"
	assert_grep "built for kernel $other, not for" stderr
	# Without symbol versions, the kernel refuses before the module can.
	if has_config MODVERSIONS; then
		dmesg >log
		assert_grep "schedprobe: built for kernel $other, not for" log
	fi
	assert_fails schedprobe doctor
	assert_grep "^FAIL +module .* built for kernel $other" stdout
	assert_grep 'remedy: .*dkms install' stdout
}

suses_refusal_is_explained()
{
	mkdir sbin
	printf '%s\n' '#!/bin/sh' "echo \"modprobe: ERROR: module 'schedprobe' is unsupported\"" \
		'exit 1' >sbin/modprobe
	chmod +x sbin/modprobe
	# The tool looks there first.
	assert_fails unshare -m sh -c 'mount --bind sbin /usr/sbin && exec schedprobe runqlat 1 1'
	assert_grep 'modprobe --allow-unsupported schedprobe' stderr
}

# Older vendor kernels have nothing in securityfs, and only log this.
lockdown_is_found_in_the_log()
{
	defer 'echo "Lifting lockdown" >/dev/kmsg'
	echo 'Kernel is locked down from a selftest' >/dev/kmsg
	unshare -m sh -c 'umount /sys/kernel/security; exec schedprobe doctor --no-load' >report || :
	assert_grep "^ok +lockdown +the vendor's own" report
}

check loads_tries_and_unloads
check leaves_a_loaded_module_alone
check explains_a_refusal
check module_of_another_kernel_is_refused
check suses_refusal_is_explained
check lockdown_is_found_in_the_log
finish
