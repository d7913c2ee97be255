/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What portable tests need of an architecture. Each header defines:
 *
 * INLINE_SYSCALL(after, ...)	a system call, with the assembly @after behind its instruction
 * SYSCALL_FUNCTION(name)	the kernel's function for a system call
 * HAS_NMI_BREAKPOINTS		whether a breakpoint in the kernel works, and is taken as an NMI
 * GAS_WRITES_SFRAME		whether the tests have files with sections from an assembler
 * SAVES_BELOW_LOCALS		whether GCC puts the return address at the bottom of a frame
 * START_TO_RETURN		the size of a target's _start, to the end of its call
 *
 * OWN_SFRAME_ABI, OTHER_SFRAME_ABI, DWARF_SP, FIXED_RA_FROM_CFA, SFRAME_CFA_WORD(offset)
 * ENTRY_CFA			the CFA's distance from SP where a function begins
 *
 * ASM_OPEN_FRAME, ASM_CLOSE_FRAME	a frame without a frame pointer, and its CFI
 * ASM_CALL_BACK		calls the first argument with the second
 * ASM_MISLEAD			in a frame, has the CFI take the second argument for the caller
 * ASM_SYSCALL_ON_STACK		with the first argument for SP, makes the call that the second names
 * ASM_RESTORE_STACK		takes SP back after that
 * ASM_RETURN
 * ASM_UNDEFINED		raises SIGILL
 *
 * ASM_FRAMELESS_HOP		a hop_fn that only FRAMELESS_ROWS can lead out of, and no inference
 * ASM_CHAINED_HOP		one that has a frame pointer, or a back chain
 */
#ifndef SELFTEST_ARCH_H
#define SELFTEST_ARCH_H

#if defined(__x86_64__) || defined(__i386__)
#include "arch_x86_64.h"
#elif defined(__aarch64__)
#include "arch_aarch64.h"
#elif defined(__s390x__)
#include "arch_s390x.h"
#endif

#endif /* SELFTEST_ARCH_H */
