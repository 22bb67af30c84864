/* SPDX-License-Identifier: GPL-2.0 */
/* What the module cannot do without. */
#ifndef SP_COMPAT_REQUIRED_H
#define SP_COMPAT_REQUIRED_H

#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "schedprobe runs on x86-64 and arm64 only"
#endif
#ifdef CONFIG_CPU_BIG_ENDIAN
#error "schedprobe needs a kernel without CONFIG_CPU_BIG_ENDIAN"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "schedprobe needs a kernel with CONFIG_TRACEPOINTS"
#endif
#ifndef CONFIG_STACKTRACE
#error "schedprobe needs a kernel with CONFIG_STACKTRACE"
#endif
#ifndef CONFIG_KALLSYMS
#error "schedprobe needs a kernel with CONFIG_KALLSYMS"
#endif
#ifndef CONFIG_PROC_FS
#error "schedprobe needs a kernel with CONFIG_PROC_FS"
#endif
#if !defined(CONFIG_FRAME_POINTER) && \
	!(defined(CONFIG_UNWINDER_ORC) && defined(HAVE_UNWIND_ENTRY_REGS))
#error "schedprobe needs a kernel with CONFIG_FRAME_POINTER or CONFIG_UNWINDER_ORC"
#endif
#ifndef CONFIG_IRQ_WORK
#error "schedprobe needs a kernel with CONFIG_IRQ_WORK"
#endif

#endif /* SP_COMPAT_REQUIRED_H */
