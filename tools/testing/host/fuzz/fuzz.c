// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "fuzz.h"

#define MAX_WINDOW	64

static unsigned long nr_deep;

bool take(struct input *input, void *to, size_t size)
{
	if (size > input->size)
		return false;

	memcpy(to, input->data, size);
	input->data += size;
	input->size -= size;
	return true;
}

struct input take_copy(struct input *input, size_t size)
{
	u8 *copy;

	size = min(size, input->size);
	copy = malloc(size);
	assert(copy && take(input, copy, size));
	return (struct input){ copy, size };
}

/* In the form of libFuzzer's own statistics. */
static void __attribute__((__destructor__)) print_count(void)
{
	fprintf(stderr, "stat::deep_inputs: %lu\n", nr_deep);
}

/* These formats are full of offsets, so most mutations are made in place and move no bytes. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	size_t start, window;

	if (!size || !(rand_r(&seed) % 8))
		return LLVMFuzzerMutate(data, size, max_size);

	/* libFuzzer searches the window for operands of comparisons, so make half of them wide. */
	start = rand_r(&seed) % size;
	window = rand_r(&seed) % 2 ? size - start : min(size - start, MAX_WINDOW);
	LLVMFuzzerMutate(data + start, window, window);
	return size;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	nr_deep += fuzz_one((struct input){ data, size });
	return 0;
}
