/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rule cache: from a return address straight to a rule that fits one word.
 *
 * An entry is keyed by the address and its address space's salt, so nothing is
 * ever flushed: a new salt orphans the old entries. It stores hash ^ rule beside
 * the rule, so an entry that a nested or concurrent walk has half written just
 * fails to match, and no walk needs a lock.
 */
#ifndef _UNWIND_USER_CACHE_H
#define _UNWIND_USER_CACHE_H

#include <unwind_user/walk.h>

#define UW_CACHE_SET_BITS	11
#define UW_CACHE_WAYS		2
#define UW_CACHE_NR_SIZES	4096

/* A cached rule may read this far above the caller's stack pointer. */
#define UW_CACHE_REACH		256

struct uw_cache_entry {
	u64 check;
	u64 rule;
};

/**
 * struct uw_cache - starts out zeroed
 * @sets: the rules
 * @sizes: by the low bits of a frame's stack pointer, a guess at its size. Any value is harmless.
 */
struct uw_cache {
	struct uw_cache_entry sets[1 << UW_CACHE_SET_BITS][UW_CACHE_WAYS];
	u16 sizes[UW_CACHE_NR_SIZES];
};

enum uw_cache_end {
	UW_CACHE_ROOT,		/* that has been recorded */
	UW_CACHE_MISSED,	/* the cache has no rule for the current frame */
	UW_CACHE_DECLINED,	/* the frame is not simple enough */
};

u64 uw_cache_find(struct uw_walk *walk);
u64 uw_cache_store(struct uw_walk *walk, const struct uw_rule *rule);
enum uw_cache_end uw_cache_walk(struct uw_walk *walk, u64 rule);

/* The library has several salts, and supplies this: uw_cache_find() under that of the frame. */
u64 uw_find_under_other_salt(struct uw_walk *walk);

#endif /* _UNWIND_USER_CACHE_H */
