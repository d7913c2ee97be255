// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a thread's code ahead on a model of its registers and its stack. The thread's memory is
 * never written, and is read only where a value is needed.
 */
#include "hotspot_model.h"

#define STACK_REACH	BIT(20)
/* What SP becomes if it is set to something unknown. The code can still pop what it pushes. */
#define NOWHERE		BIT(62)

bool uw_model_resolve(struct model *model, struct value value, unsigned long *word)
{
	*word = value.word;
	return value.kind == KNOWN ||
	       (value.kind == ON_STACK && uw_try_read(model->walk, value.word, word));
}

static void set(struct model *model, u8 reg, struct value value)
{
	if (reg == UW_REG_SP) {
		if (!uw_model_resolve(model, value, &value.word))
			value.word = NOWHERE + model->walk->jvm.nr_decoded * STACK_REACH;
		value.kind = KNOWN;
	}
	model->words[reg] = value.word;
	model->kinds[reg] = value.kind;
	model->written |= BIT_ULL(reg);
}

static bool is_on_stack(const struct model *model, unsigned long address)
{
	return address - uw_model_sp(model) + STACK_REACH < 2 * STACK_REACH ||
	       address - model->walk->frame.sp < STACK_REACH;
}

static unsigned int find_store(const struct model *model, unsigned long address)
{
	unsigned int i;

	for (i = 0; i < model->nr_stores && model->places[i] != address; i++)
		;
	return i;
}

struct value uw_model_load(const struct model *model, unsigned long address)
{
	unsigned int i = find_store(model, address);

	if (i < model->nr_stores)
		return (struct value){ model->stored[i], model->stored_kinds[i] };
	if (!is_on_stack(model, address))
		return (struct value){ address, ON_HEAP };
	/* What is below the real SP now is not what the code will find there. */
	return (struct value){ address, address < model->walk->frame.sp ? UNKNOWN : ON_STACK };
}

static u64 heap_bit(unsigned long address)
{
	return BIT_ULL(address / sizeof(long) % 64);
}

/* Whether the code has written to @address, which is not on the stack, or to one like it. */
bool uw_model_may_have_stored(const struct model *model, unsigned long address)
{
	return model->heap_stores & heap_bit(address);
}

/* When room runs out the first stores are kept, since code saves its caller's state first. */
static void store(struct model *model, unsigned long address, struct value value)
{
	unsigned int i;

	if (!is_on_stack(model, address)) {
		model->heap_stores |= heap_bit(address);
		return;
	}

	i = find_store(model, address);
	if (i == MAX_STORES) {
		unsigned long in_use = min(address, uw_model_sp(model));

		for (i = 0; i < MAX_STORES && model->places[i] >= in_use; i++)
			;
		if (i == MAX_STORES)
			return;
	}
	model->nr_stores += i == model->nr_stores;
	model->places[i] = address;
	model->stored[i] = value.word;
	model->stored_kinds[i] = value.kind;
}

static struct value compute(struct model *model, const struct uw_effect *effect)
{
	struct value base = uw_model_get(model, effect->base), unknown = {};
	unsigned long word, operand = effect->operand;

	if (effect->action == UW_ACTION_LOOK_UP)
		return (struct value){ .kind = IN_TABLE };
	if (effect->action == UW_ACTION_SET && !operand)
		return base;
	if (!uw_model_resolve(model, base, &word))
		return unknown;

	switch (effect->action) {
	case UW_ACTION_LOAD:
		return uw_model_load(model, word + operand);
	case UW_ACTION_MASK:
		return (struct value){ word & operand, KNOWN };
	case UW_ACTION_ADD:
	case UW_ACTION_SUBTRACT:
		if (!uw_model_resolve(model, uw_model_get(model, operand), &operand))
			return unknown;
		operand = effect->action == UW_ACTION_ADD ? operand : -operand;
		fallthrough;
	default:
		return (struct value){ word + operand, KNOWN };
	}
}

static void execute(struct model *model, const struct uw_opcode *op)
{
	const struct uw_effect *effect;
	unsigned long base;
	u64 regs;

	for (effect = op->effects; effect < op->effects + op->nr_effects; effect++) {
		if (effect->action == UW_ACTION_STORE) {
			if (uw_model_resolve(model, uw_model_get(model, effect->base), &base))
				store(model, base + effect->operand,
				      uw_model_get(model, effect->reg));
			continue;
		}

		set(model, effect->reg, compute(model, effect));
		if (effect->action == UW_ACTION_LOAD)
			model->loaded |= BIT_ULL(effect->reg);
		else if (effect->base == UW_REG_SP)
			model->copies_of_sp |= BIT_ULL(effect->reg);
		else if (effect->base == UW_REG_ZERO)
			model->constants |= BIT_ULL(effect->reg);
	}

	model->target = uw_model_get(model, op->via);
	model->target.word += op->target;
	model->is_direct = op->via == UW_REG_ZERO;
	for (regs = op->clobbered; regs; regs &= regs - 1)
		set(model, __builtin_ctzll(regs), (struct value){});
}

/* After a native method, the interpreter has an exit for virtual threads that keeps its frame. */
static bool is_side_exit(const struct model *model, const struct uw_opcode *op)
{
	enum kind kind = model->target.kind;

	return op->flow == UW_FLOW_TRAP || model->branch == model->ip ||
	       ((kind == ON_HEAP || kind == UNKNOWN) && uw_in_interpreter(model->walk, model->ip));
}

/*
 * Branches are not taken, unless the way on is a dead end, a loop or an exit for errors. Code
 * branches round those.
 */
static enum outcome follow(struct model *model, const struct uw_opcode *op)
{
	unsigned long ip = model->ip, to;
	bool stays;

	model->ip += op->size;
	switch (op->flow) {
	case UW_FLOW_RETURN:
		return RETURNS;
	case UW_FLOW_CALL:
		model->sp_at_call = model->sp_at_call ?: uw_model_sp(model);
		return RUNNING;
	case UW_FLOW_BRANCH:
		if (op->target > ip && op->target < model->high)
			model->branch = op->target;
		return RUNNING;
	case UW_FLOW_JUMP:
	case UW_FLOW_TRAP:
		break;
	default:
		return RUNNING;
	}

	to = model->target.word;
	stays = op->flow == UW_FLOW_JUMP && model->target.kind == KNOWN && to >= model->low &&
		to < model->high;
	if (model->branch > ip && (stays ? to <= ip : is_side_exit(model, op))) {
		to = model->branch;
		model->branch = 0;
	} else if (!stays) {
		return op->flow == UW_FLOW_TRAP ? TRAPS : LEAVES;
	}
	model->went_by_data |= op->flow == UW_FLOW_JUMP && !model->is_direct;
	model->ip = to;
	return RUNNING;
}

/*
 * SP counts as settled after @patience instructions, of those at or past @from. @until is
 * %USES_FP or %CALLS to stop before such an instruction, and otherwise %RETURNS.
 */
enum outcome uw_model_run(struct model *model, unsigned int patience, unsigned long from,
			  enum outcome until)
{
	enum outcome outcome = RUNNING;
	unsigned int i, quiet = 0;
	struct uw_opcode op;

	for (i = 0; i < MAX_STEPS && outcome == RUNNING; i++) {
		unsigned long sp = uw_model_sp(model);

		if (model->ip >= from && quiet++ == patience)
			return SETTLED;
		if (model->ip >= model->high)
			return TRAPS;
		if (!uw_decode_at(model->walk, model->ip, &op))
			return FAILS;
		if ((until == USES_FP && op.uses_fp) || (until == CALLS && op.flow == UW_FLOW_CALL))
			return until;

		execute(model, &op);
		if (uw_model_sp(model) != sp) {
			model->highest_sp = max(model->highest_sp, uw_model_sp(model));
			model->branch = 0;
			quiet = 0;
		}
		outcome = follow(model, &op);
	}
	return outcome == RUNNING ? FAILS : outcome;
}

void uw_model_start(struct model *model, struct uw_walk *walk, unsigned long low,
		    unsigned long high)
{
	const struct uw_frame *frame = &walk->frame;
	bool has_regs = frame->exact && walk->others && walk->known == BIT_ULL(UW_NR_REGS) - 1;

	model->walk = walk;
	model->target = (struct value){};
	model->is_direct = false;
	model->ip = frame->ip;
	model->low = low;
	model->high = high;
	model->written = 0;
	model->loaded = 0;
	model->copies_of_sp = 0;
	model->constants = 0;
	model->heap_stores = 0;
	model->nr_stores = 0;
	model->went_by_data = false;
	model->branch = 0;
	model->highest_sp = frame->sp;
	model->sp_at_call = frame->exact ? 0 : frame->sp;

	if (has_regs)
		memcpy(model->words, walk->others->gpr, sizeof(walk->others->gpr));
	else
		memset(model->words, 0, sizeof(model->words));
	memset(model->kinds, has_regs ? KNOWN : UNKNOWN, sizeof(model->kinds));
	set(model, UW_REG_SP, (struct value){ frame->sp, uw_sp_is_lost(frame) ? UNKNOWN : KNOWN });
	set(model, UW_REG_FP, (struct value){ frame->fp, KNOWN });
	set(model, UW_REG_TEMPORARY, (struct value){});
	set(model, UW_REG_ZERO, (struct value){ 0, KNOWN });
	model->written = 0;
}
