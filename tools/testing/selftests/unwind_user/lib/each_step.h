/* SPDX-License-Identifier: GPL-2.0 */
/* Interrupts some code with a signal at each instruction, and checks the stack there. */
#ifndef SELFTEST_EACH_STEP_H
#define SELFTEST_EACH_STEP_H

#include "recorder.h"

/* The index of the trampoline, when a signal handler calls sample_here(). */
#define TRAMPOLINE_FRAME	3

struct code_range {
	unsigned long start, end;
};

/* All that is loaded of the ELF file that holds @address. */
struct code_range object_at(const void *address);

/* Whether the trampolines at these indexes, the frames after them and no others are marked. */
bool marks_signals(const struct record *record, const unsigned int *trampolines, unsigned int nr);

/*
 * Calls @function and steps through it, from when it comes into @range until it
 * leaves. Each instruction is sampled itself, and from the handler.
 *
 * Return: how many were checked, or 0 if any stack differed from glibc's.
 */
unsigned int check_each_step(void (*function)(void), struct code_range range);

#endif /* SELFTEST_EACH_STEP_H */
