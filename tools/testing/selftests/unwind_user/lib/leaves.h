/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that keep their return address in a register, where a signal may find it too. */
#ifndef SELFTEST_LEAVES_H
#define SELFTEST_LEAVES_H

#include "recorder.h"

/* Makes a system call. */
typedef void leaf_fn(long first, long second, long number);

/* NAME_after_syscall is a label, not a function. */
#define DECLARE_LEAF(name)	leaf_fn name, name##_after_syscall

/*
 * Whether the stack is whole in @leaf, and in handlers with and without SA_SIGINFO that
 * interrupt it. Its caller's frame hangs on the frame pointer.
 */
bool leaf_is_walked(leaf_fn *leaf, const void *after_syscall);

#endif /* SELFTEST_LEAVES_H */
