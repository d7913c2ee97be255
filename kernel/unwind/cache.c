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
 *   bits 48-63  slot of the frame pointer, or 0 if that is unchanged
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
	if (UW_WALKS_OWN_STACK)
		return cache->sets[ip / 4 % ARRAY_SIZE(cache->sets)];
	return cache->sets[(u32)hash_of(key) >> (32 - UW_CACHE_SET_BITS)];
}

static __always_inline bool entry_matches(const struct uw_cache_entry *entry, u64 key, u64 *rule)
{
	*rule = READ_ONCE(entry->rule);
	return (READ_ONCE(entry->check) ^ *rule) == hash_of(key);
}

static __always_inline bool look_up(struct uw_cache *cache, unsigned long ip, u64 key, u64 *rule)
{
	const struct uw_cache_entry *set = set_of(cache, ip, key);

	return likely(entry_matches(&set[0], key, rule)) || entry_matches(&set[1], key, rule);
}

static bool pack_slot(const struct uw_rule *rule, struct uw_formula formula, int shift, u64 *packed)
{
	s64 slot = (s64)formula.offset - rule->sp.offset;

	*packed |= (u64)(u16)slot << shift;
	return uw_formula_is(formula, UW_OP_LOAD, UW_BASE_CFA) && slot && slot >= MIN_SLOT &&
	       slot <= UW_CACHE_REACH - (s64)sizeof(long);
}

/* Return: 0 for a rule that does not fit. */
static u64 pack(const struct uw_rule *rule)
{
	s64 distance = (s64)rule->cfa.offset + rule->cfa_addend + rule->sp.offset;
	u64 packed = distance;

	if (rule->kind == UW_RULE_ROOT)
		return PACKED_ROOT;

	if (rule->kind != UW_RULE_STEP || rule->cfa_scale ||
	    rule->flags & ~(UW_RULE_INFERRED | UW_RULE_SIGNED_RA) ||
	    !uw_formula_is(rule->sp, UW_OP_VALUE, UW_BASE_CFA) ||
	    distance <= 0 || distance > MAX_DISTANCE)
		return 0;

	if (uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_FP) && distance <= MAX_FP_DISTANCE)
		packed |= PACKED_FROM_FP;
	else if (!uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_SP))
		return 0;

	if (!pack_slot(rule, rule->ra, RA_SLOT_SHIFT, &packed) ||
	    (UW_FIXED_RA_SLOT && (s16)(packed >> RA_SLOT_SHIFT) != UW_FIXED_RA_SLOT))
		return 0;

	if (uw_formula_is(rule->fp, UW_OP_VALUE, UW_REG_FP) && !rule->fp.offset)
		return packed;
	return pack_slot(rule, rule->fp, FP_SLOT_SHIFT, &packed) ? packed : 0;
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

/**
 * uw_cache_store() - remember the current frame's rule, if it is simple enough
 * @walk: the walk; its frame must be known to lie in executable memory
 * @rule: a table's. Whether a frame pointer may be followed depends on the stack.
 *
 * Return: whether it was stored, and was not there before.
 */
bool uw_cache_store(struct uw_walk *walk, const struct uw_rule *rule)
{
	u64 key = frame_key(walk), packed = pack(rule), present;
	struct uw_cache_entry *set = set_of(walk->cache, walk->frame.ip, key);

	if (!packed || look_up(walk->cache, walk->frame.ip, key, &present) ||
	    !holds_on_any_stack(walk, rule))
		return false;

	/* Interrupted instructions recur less than callers do, and get the second way only. */
	if (walk->frame.exact) {
		write_entry(&set[1], hash_of(key) ^ packed, packed);
	} else {
		write_entry(&set[1], READ_ONCE(set[0].check), READ_ONCE(set[0].rule));
		write_entry(&set[0], hash_of(key) ^ packed, packed);
	}
	return true;
}

/* The fast loop's frame, small enough to stay in registers. @ip is also in *@out. */
struct cursor {
	u64 *out;
	u64 key;
	unsigned long ip;
	unsigned long sp;
	unsigned long fp;
};

/* Moves @at to its caller, whose stack pointer is @sp, or else leaves it as it is. */
static __always_inline bool advance(struct uw_walk *walk, struct cursor *at, u64 rule,
				    unsigned long sp, unsigned long limit, u64 salt)
{
	long fp_slot = (s64)rule >> FP_SLOT_SHIFT;
	unsigned long ip, fp;

	if (unlikely(sp > limit))
		return false;

	uw_stack_read(walk, sp + (UW_FIXED_RA_SLOT ?: (s16)(rule >> RA_SLOT_SHIFT)), ip, fault);
	if (fp_slot) {
		uw_stack_read(walk, sp + fp_slot, fp, fault);
		at->fp = uw_arch_untag(fp, walk->user_end);
	}
	ip = uw_arch_untag(ip, walk->user_end);
	at->ip = ip;
	at->sp = sp;
	at->key = key_of(salt, ip);
	*++at->out = ip;
	return true;
fault:
	return false;
}

static __always_inline bool walk_by_cache(struct uw_walk *walk, struct uw_mark *mark)
{
	u64 *const first = walk->frames + walk->nr_frames;
	u64 *const last = walk->frames + walk->max_frames - 1;
	struct cursor at = {
		first, frame_key(walk), walk->frame.ip, walk->frame.sp, walk->frame.fp
	};
	const unsigned long limit = walk->sp_limit;
	struct uw_cache *const cache = walk->cache;
	const u64 salt = walk->salt;
	bool root = false;
	u64 rule;

	/* SP only rises from here to @limit, so no slot lies outside user space. */
	if (at.sp < -MIN_SLOT || at.sp > limit || !uw_stack_open(at.sp))
		return false;

	*first = walk->frame.ip;
	while (likely(at.out != last && look_up(cache, at.ip, at.key, &rule))) {
		if (mark)
			mark[at.out - first] = (struct uw_mark){ .sp = at.sp };
		if (likely(!(rule & PACKED_FLAGS))) {
			if (!advance(walk, &at, rule, at.sp + (u32)rule, limit, salt))
				break;
			continue;
		}

		/* With a frame pointer, the CFI may be wrong about it. */
		if (rule & PACKED_ROOT) {
			root = UW_WALKS_OWN_STACK || !UW_HAS_FRAME_RECORDS || !at.fp;
			break;
		}
		if (at.fp - at.sp > MAX_FP_DISTANCE || at.fp >= limit || at.fp % sizeof(long) ||
		    !advance(walk, &at, rule,
			     array_index_nospec(at.fp, limit) + (rule & MAX_DISTANCE), limit, salt))
			break;
	}
	uw_stack_close();

	walk->nr_frames = at.out - walk->frames + root;
	if (at.out != first && !root) {
		walk->frame = (struct uw_frame){ .ip = *at.out, .sp = at.sp, .fp = at.fp };
		walk->others = NULL;
	}
	return root;
}

static noinline bool walk_and_mark(struct uw_walk *walk)
{
	return walk_by_cache(walk, walk->marks + walk->nr_frames);
}

/**
 * uw_cache_walk() - walk on for as long as the cache has the rules
 * @walk: the walk; its current frame is not yet in its frames
 *
 * Return: %true if the root was reached and recorded. Otherwise the new current
 * frame is not yet recorded, and there is room for it.
 */
bool uw_cache_walk(struct uw_walk *walk)
{
	if (!UW_WALKS_OWN_STACK && unlikely(walk->marks))
		return walk_and_mark(walk);
	return walk_by_cache(walk, NULL);
}
