/* SPDX-License-Identifier: GPL-2.0 */
/* Comes before the rule cache's source, whose loop then reads the stack as in the kernel. */
#include <stdbool.h>

struct uw_walk;

#define uw_read_memory	read_directly

static inline bool read_directly(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	__builtin_memcpy(value, (const void *)address, sizeof(*value));
	return true;
}
