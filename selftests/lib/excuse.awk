# SPDX-License-Identifier: GPL-2.0
# Copies a kernel log, less the first line of one warning that needs no module.
#
# The frame-pointer unwinder warns if an interrupt comes while a return probe's trampoline
# pops its registers, and KASAN unwinds in most interrupts. The symbols in the dump that
# follows tell who was unwinding: the module does not do it through stack_trace_save().

{ line[NR] = $0 }

/WARNING: kernel stack regs .* has bad 'bp' value/ { warning = NR; symbols = "" }

warning && match($0, /\([a-z_0-9.]+\+0x/) {
	symbols = symbols " " substr($0, RSTART + 1, RLENGTH - 4)
	if (symbols == " arch_stack_walk arch_rethook_trampoline stack_trace_save")
		line[warning] = "excused: the kernel unwound through a return probe's trampoline"
}

END {
	for (i = 1; i <= NR; i++)
		print line[i]
}
