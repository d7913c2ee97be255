/* SPDX-License-Identifier: GPL-2.0 */
/* What all of the libFuzzer targets share. */
#ifndef _FUZZ_FUZZ_H
#define _FUZZ_FUZZ_H

#undef NDEBUG
#include <assert.h>

#include <unwind_user/port.h>

struct input {
	const u8 *data;
	size_t size;
};

/*
 * Each target supplies this. It returns whether the input got past the first
 * checks. A run in which too few inputs do has tested nothing, and fails.
 */
bool fuzz_one(struct input input);

/* Copies the next @size bytes, or returns %false if there are fewer. */
bool take(struct input *input, void *to, size_t size);

/* The next @size bytes, or all that are left, in an allocation of exactly that size, for ASan. */
struct input take_copy(struct input *input, size_t size);

/* libFuzzer's own, for which it installs no header. */
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t max_size);

#endif /* _FUZZ_FUZZ_H */
