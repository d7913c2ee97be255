// SPDX-License-Identifier: GPL-2.0
/* Finds the rule for an address in this process, when the walker's cache has none. */
#include <unwind_user/cache.h>

#include "library.h"

#define MEMO_BITS	9
#define RULE_WORDS	DIV_ROUND_UP(sizeof(struct uw_rule), sizeof(u64))

/*
 * A second cache, of whole rules. It is for those that are too large for the walker's. A
 * half-written entry fails its check, so no lock is needed.
 */
static struct memo {
	u64 check;
	u64 words[RULE_WORDS];
} memos[1 << MEMO_BITS];

static struct memo *memo_of(u64 key)
{
	return &memos[key * GOLDEN_RATIO_64 >> (64 - MEMO_BITS)];
}

static u64 check_of(u64 key, const u64 *words)
{
	for (unsigned int i = 0; i < RULE_WORDS; i++)
		key = ((key ^ key >> 32) + words[i]) * GOLDEN_RATIO_64;
	return key;
}

static bool recall(u64 key, struct uw_rule *rule)
{
	struct memo *memo = memo_of(key);
	u64 words[RULE_WORDS];

	for (unsigned int i = 0; i < RULE_WORDS; i++)
		words[i] = READ_ONCE(memo->words[i]);
	memcpy(rule, words, sizeof(*rule));
	return READ_ONCE(memo->check) == check_of(key, words);
}

static void remember(u64 key, const struct uw_rule *rule)
{
	struct memo *memo = memo_of(key);
	u64 words[RULE_WORDS] = {};

	memcpy(words, rule, sizeof(*rule));
	for (unsigned int i = 0; i < RULE_WORDS; i++)
		WRITE_ONCE(memo->words[i], words[i]);
	WRITE_ONCE(memo->check, check_of(key, words));
}

/* As in the module, .eh_frame outranks the object's own section, which gas may have got wrong. */
static void make_rule(const struct dl_find_object *object, u64 address, struct uw_rule *rule)
{
	bool found = eh_frame_rule(object, address, rule) || sframe_rule(object, address, rule);

	/* The walker has ruled out the kernel's signal frames. Any other is for libgcc. */
	if (!found || (rule->kind != UW_RULE_STEP && rule->kind != UW_RULE_ROOT))
		*rule = (struct uw_rule){ .kind = UW_RULE_STOP };
}

u64 uw_find_under_other_salt(struct uw_walk *walk)
{
	struct dl_find_object object;
	u64 rule;

	if (walk->salt != PERMANENT_SALT) {
		walk->salt = PERMANENT_SALT;
		rule = uw_cache_find(walk);
		if (rule)
			return rule;
	}
	if (_dl_find_object((void *)walk->frame.ip - !walk->frame.exact, &object) ||
	    !object_salt(&object, &walk->salt))
		return 0;
	return uw_cache_find(walk);
}

/* Code without a rule gets a stop rule, so that libgcc is tried and not the frame pointer. */
enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	struct uw_rule *found = &own_walk_of(walk)->rule;
	struct dl_find_object object;
	unsigned long word;

	*rule = found;
	if (_dl_find_object((void *)address, &object)) {
		*found = (struct uw_rule){ .kind = UW_RULE_STOP };
		return uw_read(walk, address & -sizeof(word), &word) ? UW_CODE_FLEETING :
								       UW_CODE_NONE;
	}

	if (!object_salt(&object, &walk->salt)) {
		make_rule(&object, address, found);
		return UW_CODE_FLEETING;
	}

	if (!recall(address + walk->salt, found)) {
		make_rule(&object, address, found);
		remember(address + walk->salt, found);
	}
	return UW_CODE_FOUND;
}
