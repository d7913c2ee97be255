/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks, and the truth about them from glibc's DWARF unwinder. */
#ifndef SELFTEST_STACK_H
#define SELFTEST_STACK_H

#include <linux/types.h>
#include <stdbool.h>

#define STACK_CAPACITY	1024

/* Innermost frame first. */
struct stack {
	__u64 nr;
	__u64 ips[STACK_CAPACITY];
};

/* Code under test, which does nothing but call callback(argument). */
typedef void hop_fn(void (*callback)(void *), void *argument);

/* Declares a label of some assembly in the same file. */
typedef void code_label(void);

/* The frames from the system call of sample_through() up to and including the hop's. */
#define FRAMES_TO_HOP	3

/* The instruction after that of every traced_syscall(). */
extern const char traced_syscall_end[];

/* The callers of the function that calls this. */
void stack_of_callers(struct stack *callers);

/* Makes a system call, and tells what the stack was during it. */
long traced_syscall(struct stack *truth, long number, long first, long second, long third);
/* Triggers marker_event(). */
void sample_here(struct stack *truth);
/* Triggers it beneath @depth recursive calls. */
void sample_at_depth(struct stack *truth, unsigned int depth);
/* Triggers it in a callback of @hop, which need not have any unwind information. */
void sample_through(hop_fn *hop, struct stack *truth);

/* These print both stacks if the answer is no. @seen may be NULL, which matches nothing. */
bool stack_equals(const struct stack *seen, const struct stack *truth);
bool stack_is_cut(const struct stack *seen, const struct stack *truth, unsigned int nr);
bool stack_is_not_wrong(const struct stack *seen, const struct stack *truth);
bool stack_ends_with(const struct stack *seen, const struct stack *callers);

#endif /* SELFTEST_STACK_H */
