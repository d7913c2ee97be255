/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the decoder, the table and the walker take from their surroundings.
 * They are compiled into the module and, unchanged, into the tools.
 */
#ifndef _UNWIND_USER_PORT_H
#define _UNWIND_USER_PORT_H

/* Only the backtrace library sets this. */
#ifndef UW_WALKS_OWN_STACK
#define UW_WALKS_OWN_STACK	0
#endif

#ifdef __KERNEL__

#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/types.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#ifndef __uninitialized
#define __uninitialized	__attribute__((__uninitialized__))
#endif

/* Users choose the sizes: charge their cgroup, and fail rather than kill. */
#define UW_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN | __GFP_ZERO)

static inline void *uw_zalloc(size_t size)
{
	return kvmalloc(size, UW_GFP);
}

/* For long-lived memory, which kvmalloc() would round up to a power of two. */
static inline void *uw_zalloc_exact(size_t size)
{
	return size > 2 * PAGE_SIZE ? __vmalloc(size, UW_GFP) : uw_zalloc(size);
}

static inline void uw_free(const void *memory)
{
	kvfree(memory);
}

/*
 * Reads for the rule cache's loop, which checks its addresses itself and calls
 * nothing between opening and closing. Page faults are disabled.
 */
#define uw_stack_open(sp)	user_read_access_begin((const void __user *)(sp), sizeof(long))
#define uw_stack_close()	user_read_access_end()
#define uw_stack_read(walk, address, value, label) \
	unsafe_get_user(value, (const unsigned long __user *)(address), label)

/* Return: @address if it is below @limit, even under speculation; otherwise 0. */
#define uw_clip(address, limit)	array_index_nospec(address, limit)

/* Reads a runtime's memory, at an address that has been checked. Page faults are disabled. */
#define uw_heap_fetch(walk, address, value) \
	(!get_user(*(value), (const unsigned long __user *)(address)))

#else
#include <kernel_shim.h>
#endif

#endif /* _UNWIND_USER_PORT_H */
