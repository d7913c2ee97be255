// SPDX-License-Identifier: GPL-2.0
/* Encodes a rule as the words of an SFrame row, and chooses the FDE type that can hold it. */
#include "words.h"

static bool same(struct uw_formula a, struct uw_formula b)
{
	return uw_formula_is(a, b.op, b.base) && a.offset == b.offset;
}

/* The control word of "CFA + offset" would be 0, which means that there is no rule. */
static bool has_control_word(struct uw_formula formula)
{
	return formula.op != UW_OP_UNKNOWN && formula.op <= UW_OP_LOAD &&
	       !uw_formula_is(formula, UW_OP_VALUE, UW_BASE_CFA);
}

/* Whether a default row can hold @formula as a stack slot. On s390x, offset 0 means padding. */
static bool is_slot(const struct uw_sframe_abi *abi, struct uw_formula formula)
{
	return uw_formula_is(formula, UW_OP_LOAD, UW_BASE_CFA) &&
	       (formula.offset || abi->id != SFRAME_ABI_S390X);
}

/* Whether a default row can say where the return address and the frame pointer are. */
static bool has_plain_slots(const struct arch *arch, const struct uw_rule *rule)
{
	const struct uw_sframe_abi *abi = uw_sframe_abi(arch->abi);
	struct uw_rule entry = arch_entry_rule(arch);
	bool has_fp = !same(rule->fp, entry.fp);

	if (has_fp && !is_slot(abi, rule->fp))
		return false;
	if (!same(rule->ra, entry.ra))
		return !arch->fixed_ra && is_slot(abi, rule->ra);
	/* The word of FP comes after that of RA, which only s390x can leave empty. */
	return !has_fp || arch->fixed_ra || abi->id == SFRAME_ABI_S390X;
}

static s64 unbiased_cfa(const struct arch *arch, const struct uw_rule *rule)
{
	return (s64)rule->cfa.offset - uw_sframe_abi(arch->abi)->cfa_bias;
}

/* Return: the simplest SFRAME_FDE_* type that can hold @rule. Higher types can hold it too. */
u8 sframe_type_for(const struct arch *arch, const struct uw_rule *rule)
{
	const struct uw_sframe_abi *abi = uw_sframe_abi(arch->abi);
	struct uw_rule entry = arch_entry_rule(arch);

	if (rule->kind == UW_RULE_ROOT || rule->kind == UW_RULE_SIGNAL)
		return SFRAME_FDE_DEFAULT;

	if (rule->kind != UW_RULE_STEP || rule->saved || rule->flags & ~UW_RULE_SIGNED_RA ||
	    rule->cfa_addend || rule->cfa_scale || !same(rule->sp, entry.sp) ||
	    unbiased_cfa(arch, rule) % abi->cfa_scale ||
	    rule->cfa.op > UW_OP_LOAD || !has_control_word(rule->ra) || !has_control_word(rule->fp))
		return SFRAME_FDE_EXTENDED;

	if ((uw_formula_is(rule->cfa, UW_OP_VALUE, abi->sp) ||
	     uw_formula_is(rule->cfa, UW_OP_VALUE, abi->fp)) && has_plain_slots(arch, rule))
		return SFRAME_FDE_DEFAULT;
	return SFRAME_FDE_FLEXIBLE;
}

static void add_word(struct sframe_words *words, u32 word, u32 magnitude)
{
	words->words[words->nr++] = word;
	words->width_log2 = max(words->width_log2, sframe_width_log2(magnitude));
}

static void add_unsigned(struct sframe_words *words, u32 word)
{
	add_word(words, word, word);
}

static void add_signed(struct sframe_words *words, s32 word)
{
	add_word(words, word, (u32)(word < 0 ? ~word : word) << 1);
}

static void add_flexible(struct sframe_words *words, struct uw_formula formula)
{
	u32 control = formula.op == UW_OP_LOAD ? SFRAME_FLEX_LOAD : 0;

	if (formula.base != UW_BASE_CFA)
		control |= SFRAME_FLEX_REGISTER | formula.base << SFRAME_FLEX_REG_SHIFT;
	add_unsigned(words, control);
	add_signed(words, formula.offset);
}

static void add_standard(const struct arch *arch, u8 type, const struct uw_rule *rule,
			 struct sframe_words *words)
{
	struct uw_rule entry = arch_entry_rule(arch);
	bool has_fp = !same(rule->fp, entry.fp), has_ra = !same(rule->ra, entry.ra);
	struct uw_formula cfa = rule->cfa;

	cfa.offset = unbiased_cfa(arch, rule) / uw_sframe_abi(arch->abi)->cfa_scale;
	if (rule->flags & UW_RULE_SIGNED_RA)
		words->info |= SFRAME_ROW_SIGNED_RA;

	if (type == SFRAME_FDE_DEFAULT) {
		if (cfa.base == entry.cfa.base)
			words->info |= SFRAME_ROW_SP_BASED;
		add_signed(words, cfa.offset);
		if (!arch->fixed_ra && (has_ra || has_fp))
			add_signed(words, has_ra ? rule->ra.offset : 0);
		if (has_fp)
			add_signed(words, rule->fp.offset);
		return;
	}

	add_flexible(words, cfa);
	if (has_ra)
		add_flexible(words, rule->ra);
	else if (has_fp)
		add_unsigned(words, 0);
	if (has_fp)
		add_flexible(words, rule->fp);
}

/*
 * Encodes @rule for an FDE of @type, which is at least sframe_type_for() the rule. An extended
 * FDE stores only @number, the index of the rule's record. A standard root has no words.
 */
void sframe_words_for(const struct arch *arch, u8 type, const struct uw_rule *rule, u32 number,
		      struct sframe_words *words)
{
	*words = (struct sframe_words){};
	if (type == SFRAME_FDE_EXTENDED)
		add_unsigned(words, number);
	else if (rule->kind == UW_RULE_STEP)
		add_standard(arch, type, rule, words);
}
