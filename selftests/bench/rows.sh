# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What the benchmark measures: row NAME UNIT TARGET RECIPE...
#
# A target is a limit ("200"), a share of another row ("15%:NAME"), another row
# to show it beside (":NAME"), or "-". guest.sh has the recipes. Peers' names
# contain "libbpf" or "bcc".

# group NAME RUNNER-OPTIONS...: the rows that follow share a boot.

# workload PREFIX LOAD: the rows that are measured on each of the three.
workload()
{
	row "$1bare-switch"	insn/switch -	bare "$2"
	row "$1libbpf-runqlat"	insn/switch -	added "$2" histogram libbpf runqlat
	row "$1libbpf-offcputime" insn/switch -	added "$2" covered libbpf offcputime
	ours_on "$1" "$2" "80%:$1libbpf-runqlat" "26%:$1libbpf-runqlat" \
		"15%:$1libbpf-offcputime" "35%:$1libbpf-offcputime" "35%:$1libbpf-offcputime"
}

# The same with frame pointers and kprobes, which has no peers.
legacy_workload()
{
	ours_on "legacy-$1" "$2" "150%:$1insmod" "150%:$1runqlat" "150%:$1offcputime" \
		"150%:$1why" "150%:$1record"
}

ours_on()
{
	row "$1insmod"		insn/switch "$3" added "$2" reports module
	row "$1runqlat"		insn/switch "$4" added "$2" histogram ours runqlat
	row "$1offcputime"	insn/switch "$5" added "$2" waits json offcputime
	row "$1why"		insn/switch "$6" all_added "$2" explained why_json
	row "$1record"		insn/switch "$7" all_added "$2" recorded ours record -o file
}

group cost --icount -c 1
workload '' switch
row bare-lock		insn/lock -	bare mutex
row libbpf-wakeuptime	insn/switch -	added switch named libbpf wakeuptime
row libbpf-runqslower	insn/switch -	added switch hog libbpf runqslower
row libbpf-klockstat	insn/lock -	added mutex locks libbpf klockstat
row bcc-offwaketime	insn/switch -	added switch covered bcc offwaketime
row offwaketime		insn/switch 20%:bcc-offwaketime added switch waits json offwaketime
row wakeuptime		insn/switch :libbpf-wakeuptime added switch named ours wakeuptime
row runqslower		insn/switch :libbpf-runqslower added switch hog ours runqslower
row longrun		insn/switch -	added switch hog ours longrun
row klockstat		insn/lock 12%:libbpf-klockstat added mutex locks ours klockstat
row contended		insn/lock 0	added mutex no_locks ours klockstat --contended
row contended-spinlock	insn/lock 75	added spinlock no_locks ours klockstat --contended
row timeline		insn/switch 100	timeline_adds switch
row timeline-bytes	bytes/switch 32	timeline_bytes switch
row filtered		insn/switch 200	added switch excluded ours offcputime -p 1
row none		insn/switch 0	added switch nothing module tracers=none

group tcp --icount -c 1
workload tcp- tcp

group overload --icount -c 1
workload overload- overload:400
row overload-2000	insn/switch 110%:overload-insmod added overload:2000 reports module

group legacy --icount -c 1 -k legacy
legacy_workload '' switch
legacy_workload tcp- tcp
legacy_workload overload- overload:400

# The rest of the costs are of a plain insmod. Flat means within a tenth.
group threads --icount -c 1
row threads-10		insn/switch -			added ring:10 reports module
row threads-100		insn/switch 110%:threads-10	added ring:100 reports module
row threads-1000	insn/switch 110%:threads-10	added ring:1000 reports module
row threads-10000	insn/switch 110%:threads-10	added ring:10000 reports module

group fill --icount -c 1
row fill-0		insn/switch -		added switch reports filled 0
row fill-50		insn/switch 110%:fill-0	added switch reports filled 50
row fill-90		insn/switch 110%:fill-0	added switch reports filled 90

group cpus --icount -c 1
row cpus-1		insn/switch -		added pairs:1 reports module
for cpus in 2 4 8; do
	group cpus --icount -c "$cpus"
	row "cpus-$cpus" insn/switch 110%:cpus-1 added "pairs:$cpus" reports module
done

# From 16,000 to 160,000, n log n grows 12.38 times.
group tool --icount -c 1
row startup		Minsn 50		startup loaded
row startup-insmod	Minsn 50		startup unloaded
row report-16k		Minsn -			report time tool 16000
row report-160k		Minsn 1238%:report-16k	report time tool 160000
row memory-16k		MiB -			report memory tool 16000
row memory-160k		MiB 1238%:memory-16k	report memory tool 160000
row cat-16k		Minsn -			report time file 16000
row cat-160k		Minsn 1238%:cat-16k	report time file 160000

group size --icount -c 1
row kernel-insmod	MiB 25	kernel_memory module
row kernel-why		MiB 34	kernel_memory why_json
# Busy waits take long when so many CPUs take turns. These arguments spare the boot most of them.
group size --icount -c 64 -m 8192 -a lpj=4000000 -a cpu_init_udelay=0
row kernel-insmod-64	MiB 88	kernel_memory module
row kernel-why-64	MiB 160	kernel_memory why_json
row drain-100		insn -			drain 100
row drain-10000		insn 150%:drain-100	drain 10000

# With full preemption, a real-time task waits only while that or interrupts are off.
group stretch --icount -c 1 -a preempt=full
row stretch-100		insn -			stretch 100
row stretch-10000	insn 150%:stretch-100	stretch 10000

group redis --icount -c 1
row redis-bare		insn/request -	bare redis
row redis-libbpf-offcputime %slower -	slowdown redis named libbpf offcputime
row redis-libbpf-runqlat %slower -	slowdown redis histogram libbpf runqlat
row redis-offcputime	%slower :redis-libbpf-offcputime slowdown redis named ours offcputime
row redis-insmod	%slower 6	slowdown redis reports module

# A day has 1,440 times the chunks of a minute, whose headers a slice has to read.
group history --icount -c 1
row history-size	MB/day 100	history size
row history-tool	Minsn/s 10	history tool
row history-minute	Minsn -		history question 1
row history-day		Minsn 300%:history-minute history question 1440

group wall --parallel -c 1
row wall-libbpf-offcputime %slower -	slowdown switch covered libbpf offcputime
row wall-libbpf-runqlat	%slower -	slowdown switch histogram libbpf runqlat
row wall-libbpf-klockstat %slower -	slowdown mutex locks libbpf klockstat
row wall-offcputime	%slower :wall-libbpf-offcputime slowdown switch waits json offcputime
row wall-runqlat	%slower :wall-libbpf-runqlat slowdown switch histogram ours runqlat
row wall-klockstat	%slower :wall-libbpf-klockstat slowdown mutex locks ours klockstat
row wall-insmod		%slower :wall-libbpf-runqlat slowdown switch reports module
row wall-redis-libbpf-runqlat %slower -	slowdown redis histogram libbpf runqlat
row wall-redis-insmod	%slower :wall-redis-libbpf-runqlat slowdown redis reports module
