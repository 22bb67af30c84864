/* SPDX-License-Identifier: GPL-2.0 */
/* The names that the linker's --wrap gives to the functions that the tests stand in front of. */
#ifndef SYM_TESTS_WRAP_H
#define SYM_TESTS_WRAP_H

#include "symbols/jitmap.h"
#include "symbols/proc.h"

#include <dirent.h>
#include <libelf.h>
#include <seccomp.h>
#include <zlib.h>

__typeof__(elf_begin) __real_elf_begin;
__typeof__(elf_memory) __real_elf_memory;
__typeof__(scandir) __real_scandir;
__typeof__(fopen) __real_fopen;
__typeof__(crc32) __real_crc32;
__typeof__(sym_jitmap_read) __real_sym_jitmap_read;
__typeof__(sym_proc_status) __real_sym_proc_status;
__typeof__(seccomp_load) __real_seccomp_load;
__typeof__(syscall) __real_syscall;

#endif /* SYM_TESTS_WRAP_H */
