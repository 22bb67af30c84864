# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# Boots the guest once and judges the outcome.

# Some sandboxes have a /dev/kvm without hardware support, that ordinary
# kernels cannot boot on.
kvm_usable()
{
	[[ ${ACCEL-} != tcg* && -r /dev/kvm && -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# Set $qemu, the command line, and the names of the guest's ports.
qemu_configure()
{
	local args="loglevel=5 panic=-1 oops=panic panic_print=0xc1 printk.time=1"
	local job_device=stdio,id=job,signal=on root

	[[ ${ACCEL:=} =~ ^(|tcg|tcg,thread=single)$ ]] ||
		die "ACCEL is tcg or tcg,thread=single, not '$ACCEL'"
	args+=" log_buf_len=4M cryptomgr.notests"
	# QEMU translates a library anew for each address that it is mapped at,
	# which makes every exec three times as slow.
	args+=" norandmaps"
	[[ ! $interactive ]] || job_device=stdio,id=job,signal=off
	qemu=(-nodefaults -no-user-config -display none -no-reboot -nic none
	      -smp "$cpus" -m "$memory" -kernel "$IMAGE" -initrd "$work/initramfs"
	      -monitor "pipe:$work/monitor" -serial "file:$work/console"
	      -chardev "$job_device" -chardev "file,id=result,path=$work/result")

	if [[ $guest_arch == arm64 ]]; then
		qemu=(qemu-system-aarch64 "${qemu[@]}" -M virt -accel "${ACCEL:-tcg}"
		      -cpu "${QEMU_CPU:-max,pauth-impdef=on,sve=off}"
		      -device "pci-serial,chardev=job" -device "pci-serial,chardev=result")
		args+=" console=ttyAMA0"
		job_port=/dev/ttyS0 result_port=/dev/ttyS1
	else
		qemu=(qemu-system-x86_64 "${qemu[@]}" -serial chardev:job -serial chardev:result)
		if [[ ! $icount ]] && kvm_usable; then
			qemu+=(-accel kvm -accel tcg -cpu "${QEMU_CPU:-max}")
		else
			qemu+=(-accel "${ACCEL:-tcg}" -cpu "${QEMU_CPU:-max,la57=off}")
		fi
		args+=" console=ttyS0 tsc=reliable no_timer_check unknown_nmi_panic reboot=t"
		job_port=/dev/ttyS1 result_port=/dev/ttyS2
	fi
	if [[ $icount ]]; then
		qemu+=(-icount "shift=0,sleep=off")
		args+=" mitigations=off"
	fi
	# Emulating several CPUs, QEMU 7 often runs code that another has patched since,
	# and when it counts instructions, a busy one starves the others for good.
	if [[ $cpus != 1 && " ${qemu[*]} " != *' -accel kvm '* &&
	      $("${qemu[0]}" --version) == *' version 7.'* ]]; then
		root=$(debian_root trixie amd64 qemu-system-x86 qemu-system-arm)
		qemu=("$vm/with-usr" "$root" "${qemu[@]}")
	fi
	qemu+=(-append "$args $APPEND $append")
}

# Wait for a core that no other guest has, of any checkout. It is ours until
# this shell and QEMU have ended.
claim_core()
{
	local core

	mkdir -p "$cache/cores"
	exec 7>"$cache/cores/queue"
	flock 7
	while :; do
		for core in $(seq "$(nproc)"); do
			exec 8>"$cache/cores/$core"
			! flock -n 8 || break 2
		done
		sleep 0.2
	done
	exec 7>&-
}

# qemu_run: the job's output goes to stdout. Sets $timed_out.
qemu_run()
{
	local watchdog

	claim_core
	rm -f "$work"/{monitor.in,monitor.out,console,result,timed-out}
	mkfifo "$work/monitor.in"
	: >"$work/monitor.out"
	if [[ $interactive ]]; then
		"${qemu[@]}" || true
		return
	fi

	"${qemu[@]}" </dev/null &
	qemu_pid=$!
	# At the time limit, an NMI makes the guest list its tasks and panic.
	(
		deadline=$((SECONDS + timeout))
		# A panic can hang on a lock while it lists them.
		until grep -aqs 'Kernel panic' "$work/console"; do
			timeout 2 tail --pid="$qemu_pid" -s 0.2 -f /dev/null && exit
			((SECONDS >= deadline)) || continue
			touch "$work/timed-out"
			printf '%s\n' 'info registers -a' nmi 1<>"$work/monitor.in"
			break
		done
		timeout 15 tail --pid="$qemu_pid" -f /dev/null || kill "$qemu_pid"
	) >/dev/null 2>&1 8>&- &
	watchdog=$!
	wait "$qemu_pid" || true
	qemu_pid=
	[[ ! -e $work/timed-out ]] || wait "$watchdog" || true
}

# qemu_verdict: set $status to the job's, or fail if the guest is to blame.
qemu_verdict()
{
	local log=$builds/$NAME/console.log problem='' first

	mkdir -p "${log%/*}"
	[[ -e $work/console ]] || die "QEMU did not start"
	tr -d '\r' <"$work/console" >"$log"
	# Where each CPU was at the time limit, also one that cannot say so itself.
	grep -aE '^ ?(RIP|PC)=' "$work/monitor.out" | tr -d '\r' >>"$log" || true
	status=$(sed -n '1{s/^status \([0-9]*\)$/\1/p;q}' "$work/result")
	first=$(grep -anEf "$top/selftests/lib/splats" "$log" | sed -n '1s/:.*//p') || true

	if [[ -e $work/timed-out ]]; then
		problem="no result after $timeout seconds"
	elif [[ $first ]]; then
		problem="the kernel reported a fault"
	elif [[ ! $status ]] || ! grep -aq 'schedprobe-vm: finished' "$log"; then
		problem="the guest ended without a result"
	fi
	[[ $problem ]] || return 0

	if [[ $first ]]; then
		sed -n "$first,+50s/^/# /p" "$log"
	else
		tail -n 40 "$log" | sed 's/^/# /'
	fi >&2
	say "$NAME: $problem; the whole console is in $log"
	! grep -aq 'int3: 0000' "$log" ||
		say "QEMU may have run a removed breakpoint: see Documentation/testing.md"
	return 1
}
