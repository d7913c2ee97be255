/* SPDX-License-Identifier: GPL-2.0 */
/* The few kernel facilities that the portable code uses, for user space. */
#ifndef _TOOLS_KERNEL_SHIM_H
#define _TOOLS_KERNEL_SHIM_H

#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define U8_MAX		UINT8_MAX
#define S16_MAX		INT16_MAX
#define U16_MAX		UINT16_MAX
#define U32_MAX		UINT32_MAX
#define S32_MIN		INT32_MIN
#define S32_MAX		INT32_MAX

#define __packed	__attribute__((__packed__))
#define __aligned(n)	__attribute__((__aligned__(n)))
#define __printf(a, b)	__attribute__((__format__(__printf__, a, b)))
#define noinline	__attribute__((__noinline__))
#define __uninitialized
#define fallthrough	__attribute__((__fallthrough__))
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define ALIGN(x, to)		(((x) + (to) - 1) / (to) * (to))
#define DIV_ROUND_UP(x, by)	(((x) + (by) - 1) / (by))

#define min(a, b)	({ __auto_type min_a = (a); __auto_type min_b = (b);	\
			   min_a < min_b ? min_a : min_b; })
#define max(a, b)	({ __auto_type max_a = (a); __auto_type max_b = (b);	\
			   max_a > max_b ? max_a : max_b; })
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))

#define container_of(pointer, type, member) \
	((type *)((void *)(pointer) - offsetof(type, member)))

#define array_index_nospec(index, size)	(index)

#define le32_to_cpu(x)	le32toh(x)
#define cpu_to_le32(x)	htole32(x)

static inline int fls(u32 x)
{
	return x ? 32 - __builtin_clz(x) : 0;
}

static inline s64 sign_extend64(u64 value, int sign_bit)
{
	return (s64)(value << (63 - sign_bit)) >> (63 - sign_bit);
}

static inline void cond_resched(void)
{
}

static inline void sort(void *base, size_t nr, size_t size,
			int (*compare)(const void *, const void *), void *swap)
{
	qsort(base, nr, size, compare);
}

/* Only the kernel has to fear input that was made to collide. */
static inline u32 get_random_u32(void)
{
	return 0;
}

#define GOLDEN_RATIO_32	0x61c88647
#define GOLDEN_RATIO_64	0x9e3779b97f4a7c15ULL

static inline u32 jhash2(const u32 *words, u32 nr, u32 seed)
{
	u64 hash = seed;

	for (u32 i = 0; i < nr; i++) {
		u32 word;

		memcpy(&word, &words[i], sizeof(word));
		hash = (hash + word) * GOLDEN_RATIO_64;
		hash ^= hash >> 32;
	}
	return hash;
}

static inline void *uw_zalloc(size_t size)
{
	return calloc(1, size);
}

#define uw_zalloc_exact	uw_zalloc

static inline void uw_free(const void *memory)
{
	free((void *)memory);
}

#define OPTIMIZER_HIDE_VAR(var)	asm("" : "+r"(var))
/* A read that may race with a write. */
#define data_race(access)	(access)
/* The barrier's partner is named where it is used. */
#define smp_rmb()	__atomic_thread_fence(__ATOMIC_ACQUIRE)

#define uw_stack_open(sp)	true
#define uw_stack_close()	do { } while (0)

/* The library's loop trusts the stack that it runs on, as any unwinder in the process does. */
#if UW_WALKS_OWN_STACK
#define uw_fetch(walk, address, value)	(memcpy(value, (const void *)(address), sizeof(long)), true)
#else
#define uw_fetch			uw_read_memory
#endif

#define uw_heap_fetch	uw_fetch

static inline unsigned long uw_clip(unsigned long address, unsigned long limit)
{
	return address < limit ? address : 0;
}

#define uw_stack_read(walk, address, value, label)	\
	do {						\
		if (!uw_fetch(walk, address, &(value)))	\
			goto label;			\
	} while (0)

#endif /* _TOOLS_KERNEL_SHIM_H */
