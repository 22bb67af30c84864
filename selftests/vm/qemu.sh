# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# Boots the guest once and judges the outcome.

# By default an instruction takes 2 to this power nanoseconds.
counted_shift=3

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
	# A file never makes the guest wait, during which its clock would race ahead.
	local job_device=file,id=job,path=$work/output model=max,la57=off root

	[[ ${ACCEL:=} =~ ^(|tcg)$ ]] || die "ACCEL can only be tcg, not '$ACCEL'"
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
		qemu=(qemu-system-aarch64 "${qemu[@]}" -M virt -accel tcg
		      -cpu "${QEMU_CPU:-max,pauth-impdef=on,sve=off}"
		      -device "pci-serial,chardev=job" -device "pci-serial,chardev=result")
		args+=" console=ttyAMA0"
		job_port=/dev/ttyS0 result_port=/dev/ttyS1
	else
		qemu=(qemu-system-x86_64 "${qemu[@]}" -serial chardev:job -serial chardev:result)
		# With these, the kernel and libc clear and copy memory by the byte or with
		# vectors, both slow to emulate. The benchmark counts on the full model.
		[[ $clock == icount ]] || model+=,erms=off,fsrm=off,fsrs=off,fzrm=off,fsrc=off,avx=off,avx2=off
		if [[ $clock == parallel ]] && kvm_usable; then
			qemu+=(-accel kvm -accel tcg -cpu "${QEMU_CPU:-max}")
		else
			qemu+=(-accel tcg -cpu "${QEMU_CPU:-$model}")
		fi
		args+=" console=ttyS0 tsc=reliable no_timer_check unknown_nmi_panic reboot=t"
		# The workloads take all that is not their CPU time for time off the CPU.
		args+=" tsc=noirqtime"
		job_port=/dev/ttyS1 result_port=/dev/ttyS2
	fi
	case $clock in
	icount)	qemu+=(-icount "shift=0,sleep=off")
		args+=" mitigations=off" ;;
	counted)
		qemu+=(-icount "shift=$counted_shift,sleep=off" -rtc clock=vm)
		# A kernel without a PM timer checks its local timers against the HPET, which
		# ticks double when instructions are counted, and then keeps a periodic tick.
		args+=" mitigations=off hpet=disable" ;;
	esac
	# Emulating several CPUs, QEMU 7 often runs code that another has patched since,
	# and when it counts instructions, a busy one starves the others for good.
	if [[ ($cpus != 1 || $clock != icount) && " ${qemu[*]} " != *' -accel kvm '* &&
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
	local watchdog copier

	claim_core
	rm -f "$work"/{monitor.in,monitor.out,console,result,timed-out}
	mkfifo "$work/monitor.in"
	: >"$work/monitor.out"
	: >"$work/output"
	if [[ $interactive ]]; then
		"${qemu[@]}" || true
		return
	fi

	"${qemu[@]}" </dev/null &
	qemu_pid=$!
	tail -c +1 -s 0.1 -f --pid="$qemu_pid" "$work/output" 8>&- &
	copier=$!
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
	wait "$copier" || true
	[[ ! -e $work/timed-out ]] || wait "$watchdog" || true
}

# qemu_verdict: set $status to the job's, or fail if the guest is to blame.
qemu_verdict()
{
	local log=$work/console.log kept=$builds/$NAME/console.log problem='' first

	mkdir -p "${kept%/*}"
	[[ -e $work/console ]] || die "QEMU did not start"
	tr -d '\r' <"$work/console" >"$log"
	# Where each CPU was at the time limit, also one that cannot say so itself.
	grep -aE '^ ?(RIP|PC)=' "$work/monitor.out" | tr -d '\r' >>"$log" || true
	status=$(sed -n '1{s/^status \([0-9]*\)$/\1/p;q}' "$work/result")
	first=$(awk -f "$top/selftests/lib/excuse.awk" "$log" |
		grep -anEf "$top/selftests/lib/splats" | sed -n '1s/:.*//p') || true

	if [[ -e $work/timed-out ]]; then
		problem="no result after $timeout seconds"
	elif [[ $first ]]; then
		problem="the kernel reported a fault"
	elif [[ ! $status ]] || ! grep -aq 'schedprobe-vm: finished' "$log"; then
		problem="the guest ended without a result"
	fi
	# The next boot must not overwrite the evidence.
	[[ ! $problem ]] || kept=${kept%.log}-$BASHPID.log
	cp "$log" "$kept"
	[[ $problem ]] || return 0

	if [[ $first ]]; then
		sed -n "$first,+50s/^/# /p" "$log"
	else
		tail -n 40 "$log" | sed 's/^/# /'
	fi >&2
	say "$NAME: $problem; the whole console is in $kept"
	[[ $clock != parallel ]] || ! grep -aqE 'int3: 0000|RIP: 0010:0x0$' "$log" ||
		say "QEMU may have run a removed breakpoint: see Documentation/testing.md"
	return 1
}
