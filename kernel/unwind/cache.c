// SPDX-License-Identifier: GPL-2.0
/*
 * The rule cache, and the fast loop that walks by it. The loop handles only simple frames, and
 * leaves every other frame untouched for user.c.
 */
#include <unwind_user/cache.h>

#include "frame.h"

/*
 * A packed rule. Slots are relative to the caller's stack pointer.
 *
 *   bits 0-23   the caller's SP, less this frame's SP or FP
 *   bits 24-31  flags
 *   bits 32-47  slot of the return address
 *   bits 48-63  slot of the frame pointer, or if that is unchanged, of the return address
 */
#define PACKED_FROM_FP	0x01000000U
#define PACKED_ROOT	0x02000000U
#define PACKED_FLAGS	0xff000000U
#define MAX_DISTANCE	0xffffff
/* From SP to FP, and from there on: together no change of stacks. */
#define MAX_FP_DISTANCE	(UW_STACK_DISTANCE / 2)
#define RA_SLOT_SHIFT	32
#define FP_SLOT_SHIFT	48
#define MIN_SLOT	(-32768)
#define FRAME_ALIGNMENT	16

/* That of nearly every frame in code with frame pointers, on x86-64. */
#define RECORD_SIZE	16
#define PACKED_RECORD	(PACKED_FROM_FP | RECORD_SIZE | (u64)(u16)-8 << RA_SLOT_SHIFT | \
			 (u64)(u16)-RECORD_SIZE << FP_SLOT_SHIFT)

/*
 * See follow(). Where the return address's slot varies, the next read waits for the rule anyway.
 * And the library's threads would fight over the guesses.
 */
#define GUESSES_SIZES	(UW_FIXED_RA_SLOT && !UW_WALKS_OWN_STACK)

static __always_inline u16 *size_at(struct uw_cache *cache, unsigned long sp)
{
	sp %= UW_CACHE_NR_SIZES * FRAME_ALIGNMENT;
	OPTIMIZER_HIDE_VAR(sp);
	return cache->sizes + sp / FRAME_ALIGNMENT;
}

static __always_inline u64 key_of(u64 salt, unsigned long ip)
{
	return ip + salt;
}

/*
 * The factor spreads evenly spaced functions evenly over the low half of the hash,
 * and fits in an instruction. Being odd, it keeps keys distinct.
 */
static __always_inline u64 hash_of(u64 key)
{
	return key * GOLDEN_RATIO_32;
}

/* One address has two rules: as an interrupted instruction, and as a return address. */
static __always_inline u64 frame_key(const struct uw_walk *walk)
{
	return key_of(walk->frame.exact ? ~walk->salt : walk->salt, walk->frame.ip);
}

static __always_inline struct uw_cache_entry *set_of(struct uw_cache *cache, unsigned long ip,
						     u64 key)
{
	/* The library's warm walk is bound by latency, so it skips the multiplication. */
	if (UW_WALKS_OWN_STACK) {
		/* One instruction, since the load can scale it. */
		ip &= 4 * (ARRAY_SIZE(cache->sets) - 1);
		OPTIMIZER_HIDE_VAR(ip);
		return (void *)cache->sets + ip * (sizeof(*cache->sets) / 4);
	}
	return cache->sets[(u32)hash_of(key) >> (32 - UW_CACHE_SET_BITS)];
}

static __always_inline bool look_up(struct uw_cache *cache, unsigned long ip, u64 key, u64 *rule)
{
	const struct uw_cache_entry *set = set_of(cache, ip, key);
	u64 check;

	*rule = READ_ONCE(set[0].rule);
	check = hash_of(key) ^ *rule;
	/* Otherwise the usual case would take an instruction to keep the hash. */
	OPTIMIZER_HIDE_VAR(check);
	/* A torn entry just fails to match. */
	if (likely(check == data_race(set[0].check)))
		return true;

	check ^= *rule;
	*rule = READ_ONCE(set[1].rule);
	return (check ^ *rule) == READ_ONCE(set[1].check);
}

static __always_inline bool find_slot(const struct uw_rule *rule, const struct uw_formula *formula,
				      s64 *slot)
{
	*slot = (s64)formula->offset - rule->sp.offset;
	return uw_formula_is(*formula, UW_OP_LOAD, UW_BASE_CFA) &&
	       *slot >= MIN_SLOT && *slot <= UW_CACHE_REACH - (s64)sizeof(long);
}

/* Return: 0 for a rule that does not fit. */
static __always_inline u64 pack(const struct uw_rule *rule)
{
	s64 distance = (s64)rule->cfa.offset + rule->cfa_addend + rule->sp.offset;
	u64 packed = distance;
	s64 ra_slot, fp_slot;

	if (unlikely(rule->kind != UW_RULE_STEP))
		return rule->kind == UW_RULE_ROOT ? PACKED_ROOT : 0;

	if (unlikely(rule->cfa_scale || rule->flags & ~(UW_RULE_INFERRED | UW_RULE_SIGNED_RA) ||
		     !uw_formula_is(rule->sp, UW_OP_VALUE, UW_BASE_CFA) ||
		     distance <= 0 || distance > MAX_DISTANCE ||
		     !find_slot(rule, &rule->ra, &ra_slot) ||
		     (UW_FIXED_RA_SLOT && ra_slot != UW_FIXED_RA_SLOT)))
		return 0;

	if (!uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_SP)) {
		if (!uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_FP) || distance > MAX_FP_DISTANCE)
			return 0;
		packed |= PACKED_FROM_FP;
	}

	if (uw_formula_is(rule->fp, UW_OP_VALUE, UW_REG_FP) && !rule->fp.offset)
		fp_slot = ra_slot;
	else if (unlikely(!find_slot(rule, &rule->fp, &fp_slot) || fp_slot == ra_slot))
		return 0;
	return packed | (u64)(u16)ra_slot << RA_SLOT_SHIFT | (u64)(u16)fp_slot << FP_SLOT_SHIFT;
}

static void write_entry(struct uw_cache_entry *entry, u64 check, u64 rule)
{
	WRITE_ONCE(entry->check, check);
	WRITE_ONCE(entry->rule, rule);
}

/*
 * A hit skips the walker's checks, so they must come out the same on any stack
 * that leads to this address. That of a trampoline, or one that follows no call,
 * is valid or not depending on how it was reached, and so is not cached.
 */
static bool holds_on_any_stack(struct uw_walk *walk, const struct uw_rule *rule)
{
	if (uw_arch_in_trampoline_code(walk))
		return false;
	return walk->frame.exact || uw_may_return_to(walk, rule);
}

/* Return: as uw_cache_store(), if the cache has the current frame's rule. */
u64 uw_cache_find(struct uw_walk *walk)
{
	u64 rule;

	return look_up(walk->cache, walk->frame.ip, frame_key(walk), &rule) ? rule : 0;
}

/**
 * uw_cache_store() - remember the current frame's rule, if it is simple enough
 * @walk: the walk; its frame must be known to lie in executable memory
 * @rule: a table's. Whether a frame pointer may be followed depends on the stack.
 *
 * Return: the rule for uw_cache_walk() to go on with, or 0 if it is not for the cache.
 */
u64 uw_cache_store(struct uw_walk *walk, const struct uw_rule *rule)
{
	u64 key = frame_key(walk), packed = pack(rule);
	struct uw_cache_entry *set = set_of(walk->cache, walk->frame.ip, key);

	if (unlikely(!packed || !holds_on_any_stack(walk, rule)))
		return 0;

	/* Interrupted instructions recur less than callers do, and get the second way only. */
	if (walk->frame.exact) {
		write_entry(&set[1], hash_of(key) ^ packed, packed);
	} else {
		write_entry(&set[1], READ_ONCE(set[0].check), READ_ONCE(set[0].rule));
		write_entry(&set[0], hash_of(key) ^ packed, packed);
	}
	return packed;
}

/**
 * struct cursor - the fast loop's state, small enough to stay in registers
 * @last: the last place in the walk's frames
 * @index: the current frame's place there, relative to @last; its IP has been stored
 * @sp: its stack pointer
 * @fp: its frame pointer
 * @limit: the walk's for stack pointers
 */
struct cursor {
	u64 *last;
	long index;
	unsigned long sp;
	unsigned long fp;
	unsigned long limit;
};

/* Moves @at to the caller whose stack pointer it has already. Return: whether that was readable. */
static __always_inline bool enter_caller(struct uw_walk *walk, struct cursor *at, u64 rule,
					 unsigned long *ip)
{
	long ra_slot = UW_FIXED_RA_SLOT ?: sign_extend64(rule >> RA_SLOT_SHIFT, 15);
	long fp_slot = (s64)rule >> FP_SLOT_SHIFT;
	unsigned long fp;

	if (unlikely(at->sp > at->limit))
		return false;

	/* A second read costs less than a branch that cannot be predicted. */
	uw_stack_read(walk, at->sp + fp_slot, fp, fault);
	uw_stack_read(walk, at->sp + ra_slot, *ip, fault);
	at->fp = fp_slot == ra_slot ? at->fp : uw_arch_untag(fp, walk->user_end);
	*ip = uw_arch_untag(*ip, walk->user_end);
	at->last[++at->index] = *ip;
	OPTIMIZER_HIDE_VAR(at->index);
	return true;
fault:
	return false;
}

/* This and the next move @at to its caller, or else leave it as it is. */
static __always_inline bool follow_fp(struct uw_walk *walk, struct cursor *at, u64 rule,
				      unsigned long *ip)
{
	unsigned long sp = at->sp;

	if (unlikely(at->fp - sp > MAX_FP_DISTANCE || at->fp >= at->limit || at->fp % sizeof(long)))
		return false;

	at->sp = array_index_nospec(at->fp, at->limit) + (rule & MAX_DISTANCE);
	if (likely(enter_caller(walk, at, rule, ip)))
		return true;
	at->sp = sp;
	return false;
}

/*
 * Each rule leads to the next return address, and that to the next rule, so their cache misses come
 * one after another. But a frame mostly has the size that the last one at its place had. If the
 * rule is only compared with that, the CPU goes on at once, and fetches many rules together.
 */
static __always_inline bool follow(struct uw_walk *walk, struct uw_cache *cache, struct cursor *at,
				   u64 rule, unsigned long *ip, enum uw_cache_end *end)
{
	unsigned long size = GUESSES_SIZES ? READ_ONCE(*size_at(cache, at->sp)) : (u32)rule;

	/* Once it has compared the two, the compiler might add the rule's instead. */
	at->sp += size;
	OPTIMIZER_HIDE_VAR(at->sp);
	if (unlikely(GUESSES_SIZES ? (u32)size != (u32)rule : rule & PACKED_FLAGS)) {
		at->sp -= size;
		/* A constant does not wait for the rule either. */
		if (UW_FIXED_RA_SLOT && rule == PACKED_RECORD)
			return follow_fp(walk, at, PACKED_RECORD, ip);
		if (rule & PACKED_FROM_FP)
			return follow_fp(walk, at, rule, ip);
		if (rule & PACKED_ROOT) {
			/* With a frame pointer, the CFI may be wrong about it. */
			if (UW_WALKS_OWN_STACK || !UW_HAS_FRAME_RECORDS || !at->fp)
				*end = UW_CACHE_ROOT;
			return false;
		}

		size = (u32)rule;
		WRITE_ONCE(*size_at(cache, at->sp), size);
		at->sp += size;
		OPTIMIZER_HIDE_VAR(at->sp);
	}

	if (likely(enter_caller(walk, at, rule, ip)))
		return true;
	at->sp -= size;
	return false;
}

static __always_inline enum uw_cache_end walk_by_cache(struct uw_walk *walk, u64 rule,
						       struct uw_mark *mark)
{
	const long first = walk->nr_frames + 1L - walk->max_frames;
	struct cursor at = {
		walk->frames + walk->max_frames - 1, first, walk->frame.sp, walk->frame.fp,
		walk->sp_limit
	};
	struct uw_cache *const cache = walk->cache;
	enum uw_cache_end end = UW_CACHE_DECLINED;
	unsigned long ip = walk->frame.ip;
	const u64 salt = walk->salt;

	if (!rule && !look_up(cache, ip, frame_key(walk), &rule))
		return UW_CACHE_MISSED;

	/* SP only rises from here to the limit, so no slot lies outside user space. */
	if (unlikely(!first || at.sp < -MIN_SLOT || at.sp > at.limit || !uw_stack_open(at.sp)))
		return UW_CACHE_DECLINED;

	at.last[first] = ip;
	for (;;) {
		if (mark)
			*mark++ = (struct uw_mark){ .sp = at.sp };
		if (unlikely(!follow(walk, cache, &at, rule, &ip, &end) || !at.index))
			break;
		if (unlikely(!look_up(cache, ip, key_of(salt, ip), &rule))) {
			end = UW_CACHE_MISSED;
			break;
		}
	}
	uw_stack_close();

	if (end == UW_CACHE_ROOT) {
		walk->nr_frames = walk->max_frames + at.index;
	} else if (walk->nr_frames != walk->max_frames + at.index - 1) {
		walk->nr_frames = walk->max_frames + at.index - 1;
		walk->frame = (struct uw_frame){ at.last[at.index], at.sp, at.fp };
		walk->others = NULL;
	}
	return end;
}

static noinline enum uw_cache_end walk_and_mark(struct uw_walk *walk, u64 rule)
{
	struct uw_mark *mark = walk->marks + walk->nr_frames;

	/* It is never NULL. To say so here takes the test out of the loop. */
	return mark ? walk_by_cache(walk, rule, mark) : UW_CACHE_DECLINED;
}

/**
 * uw_cache_walk() - walk on for as long as the cache has the rules
 * @walk: the walk; its current frame is not yet in its frames
 * @rule: what uw_cache_store() has just returned for that frame, or 0
 *
 * Return: why it has stopped. Unless that is at the root, the new current frame is not yet
 * recorded, and there is room for it.
 */
enum uw_cache_end uw_cache_walk(struct uw_walk *walk, u64 rule)
{
	if (!UW_WALKS_OWN_STACK && unlikely(walk->marks))
		return walk_and_mark(walk, rule);
	return walk_by_cache(walk, rule, NULL);
}
