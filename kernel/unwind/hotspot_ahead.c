// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot describes a frame only at its safepoints. Elsewhere the frame may be half built or half
 * gone, and stubs have no description at all. So this runs the code ahead on a model of the
 * registers and the stack, until the frame is in a known state or the code leaves for its caller.
 * Any path will do, since they all agree on where the caller is.
 */
#include "hotspot.h"

/* Instructions to run: in all; and since SP last moved, in a compiled method and the interpreter */
#define MAX_STEPS		512
#define METHOD_STEPS		12
#define INTERPRETER_STEPS	96
/* That of a method which is entered in a loop stands among its other code. */
#define OSR_PROLOGUE_SIZE	48

/* Stubs save all registers. */
#define MAX_STORES		(UW_NR_REGS + 4)
#define STACK_REACH		BIT(20)
/* What SP becomes if it is set to something unknown. The code can still pop what it pushes. */
#define NOWHERE			BIT(62)

enum kind {
	UNKNOWN,
	KNOWN,
	ON_STACK,	/* not read until it is needed; the word is its address */
	ON_HEAP,	/* likewise */
	IN_TABLE,
};

struct value {
	unsigned long word;
	enum kind kind;
};

enum outcome {
	RUNNING,
	RETURNS,
	LEAVES,		/* by a jump to somewhere outside, or to somewhere unknown */
	USES_FP,	/* only if asked for */
	CALLS,		/* likewise */
	SETTLED,	/* SP has not moved for a while */
	TRAPS,
	FAILS,
};

/**
 * struct model - a thread as it will be
 * @walk: the walk, whose current frame it starts from
 * @ip: its next instruction
 * @low: the start of the code that it stays in
 * @high: the end of that
 * @words: with @kinds, its registers
 * @kinds: each an &enum kind
 * @written: the registers that have been given a value
 * @loaded: those that have been loaded from memory
 * @copies_of_sp: those that have been set from SP
 * @constants: those that have been set to a constant
 * @heap_stores: a bit for each word that it has stored elsewhere than on the stack, by a hash
 * @nr_stores: how many words it has stored on the stack
 * @places: where
 * @stored: with @stored_kinds, what
 * @stored_kinds: each an &enum kind
 * @target: where it returns or leaves to
 * @is_direct: that is a constant of the instruction
 * @went_by_data: it has followed a jump whose target was no constant
 * @branch: the target of the last branch forwards that it has not taken, if SP has not moved since
 * @highest_sp: that SP has been
 * @sp_at_call: what SP was at the first call that it passed over, or 0
 */
struct model {
	struct uw_walk *walk;
	unsigned long ip;
	unsigned long low;
	unsigned long high;
	unsigned long words[UW_REG_ZERO + 1];
	u8 kinds[UW_REG_ZERO + 1];
	u64 written;
	u64 loaded;
	u64 copies_of_sp;
	u64 constants;
	u64 heap_stores;
	unsigned int nr_stores;
	unsigned long places[MAX_STORES];
	unsigned long stored[MAX_STORES];
	u8 stored_kinds[MAX_STORES];
	struct value target;
	bool is_direct;
	bool went_by_data;
	unsigned long branch;
	unsigned long highest_sp;
	unsigned long sp_at_call;
};

static struct value get(const struct model *model, u8 reg)
{
	return (struct value){ model->words[reg], model->kinds[reg] };
}

static unsigned long sp_of(const struct model *model)
{
	return model->words[UW_REG_SP];
}

static bool resolve(struct model *model, struct value value, unsigned long *word)
{
	*word = value.word;
	return value.kind == KNOWN ||
	       (value.kind == ON_STACK && uw_try_read(model->walk, value.word, word));
}

static void set(struct model *model, u8 reg, struct value value)
{
	if (reg == UW_REG_SP) {
		if (!resolve(model, value, &value.word))
			value.word = NOWHERE + model->walk->jvm.nr_decoded * STACK_REACH;
		value.kind = KNOWN;
	}
	model->words[reg] = value.word;
	model->kinds[reg] = value.kind;
	model->written |= BIT_ULL(reg);
}

static bool is_on_stack(const struct model *model, unsigned long address)
{
	return address - sp_of(model) + STACK_REACH < 2 * STACK_REACH ||
	       address - model->walk->frame.sp < STACK_REACH;
}

static unsigned int find_store(const struct model *model, unsigned long address)
{
	unsigned int i;

	for (i = 0; i < model->nr_stores && model->places[i] != address; i++)
		;
	return i;
}

static struct value load(const struct model *model, unsigned long address)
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
		for (i = 0; i < MAX_STORES && model->places[i] >= min(address, sp_of(model)); i++)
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
	struct value base = get(model, effect->base), unknown = {};
	unsigned long word, operand = effect->operand;

	if (effect->action == UW_ACTION_LOOK_UP)
		return (struct value){ .kind = IN_TABLE };
	if (effect->action == UW_ACTION_SET && !operand)
		return base;
	if (!resolve(model, base, &word))
		return unknown;

	switch (effect->action) {
	case UW_ACTION_LOAD:
		return load(model, word + operand);
	case UW_ACTION_MASK:
		return (struct value){ word & operand, KNOWN };
	case UW_ACTION_ADD:
	case UW_ACTION_SUBTRACT:
		if (!resolve(model, get(model, operand), &operand))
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
			if (resolve(model, get(model, effect->base), &base))
				store(model, base + effect->operand, get(model, effect->reg));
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

	model->target = get(model, op->via);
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
		model->sp_at_call = model->sp_at_call ?: sp_of(model);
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
static enum outcome run(struct model *model, unsigned int patience, unsigned long from,
			enum outcome until)
{
	enum outcome outcome = RUNNING;
	unsigned int i, quiet = 0;
	struct uw_opcode op;

	for (i = 0; i < MAX_STEPS && outcome == RUNNING; i++) {
		unsigned long sp = sp_of(model);

		if (model->ip >= from && quiet++ == patience)
			return SETTLED;
		if (model->ip >= model->high)
			return TRAPS;
		if (!uw_decode_at(model->walk, model->ip, &op))
			return FAILS;
		if ((until == USES_FP && op.uses_fp) || (until == CALLS && op.flow == UW_FLOW_CALL))
			return until;

		execute(model, &op);
		if (sp_of(model) != sp) {
			model->highest_sp = max(model->highest_sp, sp_of(model));
			model->branch = 0;
			quiet = 0;
		}
		outcome = follow(model, &op);
	}
	return outcome == RUNNING ? FAILS : outcome;
}

static void start(struct model *model, struct uw_walk *walk, unsigned long low, unsigned long high)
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

/* Return: 0 if it is not known. */
static unsigned long pointer_in(struct model *model, struct value value)
{
	unsigned long word;

	return resolve(model, value, &word) ? uw_arch_untag(word, model->walk->user_end) : 0;
}

static unsigned long pointer_at(struct model *model, unsigned long address)
{
	return pointer_in(model, load(model, address));
}

static void leave_by_record(struct model *model, unsigned long record, struct uw_frame *caller)
{
	caller->ip = pointer_at(model, record + sizeof(long));
	caller->fp = pointer_at(model, record);
	caller->sp = record + UW_RECORD_SIZE;
}

static void leave_to(struct model *model, struct value ip, struct uw_frame *caller)
{
	caller->ip = pointer_in(model, ip);
	caller->fp = pointer_in(model, get(model, UW_REG_FP));
	caller->sp = sp_of(model);
}

/* Not for x86. */
static struct value link_register(const struct model *model)
{
	return get(model, uw_arch_leaf_rule(model->walk)->ra.base);
}

/* As at the first instruction of a function. */
static void leave_by_tail_call(struct model *model, struct uw_frame *caller)
{
	if (UW_FIXED_RA_SLOT) {
		leave_to(model, load(model, sp_of(model)), caller);
		caller->sp += sizeof(long);
	} else {
		leave_to(model, link_register(model), caller);
	}
}

/* Code that passes an exception on takes the return address off the stack, for the handler. */
static bool leave_by_exception(struct model *model, struct uw_frame *caller)
{
	u8 reg = uw_jvm(model->walk)->reg.exception_pc;

	if (!UW_FIXED_RA_SLOT || !(model->loaded & BIT_ULL(reg)))
		return false;

	leave_to(model, get(model, reg), caller);
	return uw_in_code_cache(model->walk, caller->ip);
}

/* Whether the frame is as the code will leave it, from @low up to the end of its @record. */
static bool is_settled(const struct model *model, unsigned long low, unsigned long record)
{
	unsigned int i;

	for (i = 0; i < model->nr_stores; i++) {
		if (model->places[i] - low < record + UW_RECORD_SIZE - low)
			return false;
	}
	return model->walk->frame.exact && !model->went_by_data;
}

static void leave_interpreted(struct model *model, struct uw_hotspot_step *step)
{
	const struct uw_hotspot *jvm = uw_jvm(model->walk);
	unsigned long fp, method;

	step->caller.ip = 0;
	if (!resolve(model, get(model, UW_REG_FP), &fp) || fp % sizeof(long))
		return;

	method = pointer_at(model, fp - jvm->slot.method * sizeof(long));
	leave_by_record(model, fp, &step->caller);
	if (!uw_goes_by_fp(model->walk, step->caller.ip))
		step->caller.sp = pointer_at(model, fp - jvm->slot.sender_sp * sizeof(long));
	if (uw_in_code_cache(model->walk, step->caller.ip))
		step->note = (method & ~UW_NOTE_MASK) | UW_NOTE_METHOD;
}

/*
 * Once the interpreter uses the frame pointer, or dispatches a bytecode, its frame is whole. If it
 * leaves first, it has none, unless it leaves for itself or with a return address into itself.
 */
noinline void uw_ahead_in_interpreter(struct uw_walk *walk, struct uw_hotspot_step *step)
{
	struct uw_frame *caller = &step->caller;
	enum outcome outcome;
	struct model model __uninitialized;

	start(&model, walk, walk->jvm.interpreter,
	      walk->jvm.interpreter + walk->jvm.interpreter_size);
	outcome = run(&model, INTERPRETER_STEPS, 0, USES_FP);
	/* A trap after a call is on a path for errors, which needs the frame. */
	if (outcome == FAILS || (outcome == TRAPS && !model.sp_at_call))
		return;

	if (outcome == RETURNS) {
		leave_to(&model, model.target, caller);
	} else if (outcome == LEAVES && model.target.kind != IN_TABLE) {
		/* It also returns by a jump, having popped the address or kept it over a call. */
		if ((UW_FIXED_RA_SLOT || link_register(&model).kind == UNKNOWN) &&
		    !model.is_direct &&
		    (model.target.kind == KNOWN || model.target.kind == ON_STACK))
			leave_to(&model, model.target, caller);
		else if (!leave_by_exception(&model, caller))
			leave_by_tail_call(&model, caller);
	} else {
		unsigned long fp = walk->frame.fp;

		leave_interpreted(&model, step);
		step->is_settled = !(model.written & BIT_ULL(UW_REG_FP)) &&
				   is_settled(&model, fp - uw_jvm(walk)->slot.method * sizeof(long),
					      fp);
		return;
	}

	if (uw_in_interpreter(walk, caller->ip))
		leave_interpreted(&model, step);
}

static bool is_in_prologue(struct uw_walk *walk, const struct uw_blob *blob, unsigned long complete)
{
	unsigned long field = blob->start + uw_jvm(walk)->nmethod.osr_entry_point, osr_entry;

	if (!walk->frame.exact)
		return false;
	return walk->frame.ip < complete || (uw_read_heap(walk, field, &osr_entry) &&
					     walk->frame.ip - osr_entry < OSR_PROLOGUE_SIZE);
}

/* To unlock a monitor, C1 puts the address to go on at in the link register, and jumps. */
static bool calls_by_jump(const struct model *model, const struct uw_blob *blob)
{
	const struct uw_walk *walk = model->walk;
	u8 reg = uw_arch_leaf_rule(walk)->ra.base;

	return !UW_FIXED_RA_SLOT && model->constants & BIT_ULL(reg) &&
	       model->kinds[reg] == KNOWN && uw_in_blob(blob, model->words[reg]) &&
	       !(model->loaded & BIT_ULL(reg)) && sp_of(model) == walk->frame.sp;
}

/*
 * Between its prologue and an epilogue a method may push things for a few instructions, so its
 * frame starts at the highest SP that is seen. A native method's wrapper keeps a frame pointer.
 */
noinline void uw_ahead_in_method(struct uw_walk *walk, const struct uw_blob *blob, bool is_native,
				 struct uw_hotspot_step *step)
{
	struct uw_frame *caller = &step->caller;
	unsigned long complete, sp;
	enum outcome outcome;
	struct model model __uninitialized;
	u32 offset;

	if (!uw_read_field(walk, blob->start + uw_jvm(walk)->blob.frame_complete_offset, &offset))
		return;

	complete = blob->code + (s16)offset;
	start(&model, walk, blob->code, blob->code_end);
	outcome = run(&model, METHOD_STEPS, complete, RETURNS);
	if (outcome == FAILS)
		return;

	if (outcome == LEAVES && calls_by_jump(&model, blob))
		outcome = SETTLED;

	if (outcome == RETURNS || (outcome == LEAVES && model.target.kind == KNOWN)) {
		if (outcome == RETURNS)
			leave_to(&model, model.target, caller);
		else
			leave_by_tail_call(&model, caller);
		/* Unless the call never returns, and what follows it is another path. */
		if (!model.sp_at_call || caller->sp >= model.sp_at_call + blob->frame_size)
			return;
		sp = model.sp_at_call;
	} else if (is_native) {
		if (outcome == SETTLED)
			leave_by_record(&model, pointer_in(&model, get(&model, UW_REG_FP)), caller);
		return;
	} else if (is_in_prologue(walk, blob, complete)) {
		if (model.ip <= complete)
			return;
		sp = sp_of(&model);
	} else {
		unsigned long record = walk->frame.sp + blob->frame_size - UW_RECORD_SIZE;

		sp = model.highest_sp;
		step->is_settled = sp == walk->frame.sp && is_settled(&model, record, record);
	}

	caller->ip = 0;
	if (!(sp % UW_JAVA_ALIGNMENT))
		leave_by_record(&model, sp + blob->frame_size - UW_RECORD_SIZE, caller);
}

/* An adapter moves SP for the interpreter's arguments, and passes the caller's in a register. */
static bool enters_interpreter(struct model *model)
{
	unsigned long target = model->target.word;

	if (model->target.kind == ON_HEAP) {
		if (model->copies_of_sp & BIT_ULL(uw_jvm(model->walk)->reg.sender_sp))
			return true;
		if (!uw_read_heap(model->walk, target, &target))
			return false;
	} else if (model->target.kind != KNOWN) {
		return false;
	}
	return uw_in_interpreter(model->walk, target);
}

/* The interpreter calls Math.sin() and the like with its own return address in a register. */
static void pass_frameless_caller(struct model *model, struct uw_frame *caller)
{
	struct uw_opcode op;

	if (UW_FIXED_RA_SLOT || !uw_in_interpreter(model->walk, caller->ip) ||
	    !uw_decode_at(model->walk, caller->ip, &op) || op.flow != UW_FLOW_JUMP ||
	    op.via == UW_REG_ZERO)
		return;

	caller->ip = pointer_in(model, get(model, op.via));
	caller->in_java_call = true;
}

/*
 * A stub that calls the JVM has a frame of the blob's size by then. That for safepoints takes its
 * return address from the thread, where a signal handler has put it.
 */
noinline void uw_ahead_to_call(struct uw_walk *walk, const struct uw_blob *blob,
			       struct uw_hotspot_step *step)
{
	struct uw_frame *caller = &step->caller;
	struct model model __uninitialized;
	struct value ip;

	start(&model, walk, blob->code, blob->code_end);
	if (run(&model, MAX_STEPS, 0, CALLS) != CALLS)
		return;

	leave_by_record(&model, sp_of(&model) + blob->frame_size - UW_RECORD_SIZE, caller);
	caller->in_java_call = true;
	ip = load(&model, caller->sp - sizeof(long));
	if (ip.kind == ON_HEAP && (uw_is_resumed(walk) || model.heap_stores & heap_bit(ip.word) ||
				   !uw_read_heap(walk, ip.word, &caller->ip)))
		caller->ip = 0;
}

noinline void uw_ahead_in_stub(struct uw_walk *walk, const struct uw_blob *blob,
			       struct uw_hotspot_step *step)
{
	struct uw_frame *caller = &step->caller;
	enum outcome outcome;
	struct model model __uninitialized;

	start(&model, walk, blob->code, blob->code_end);
	outcome = run(&model, MAX_STEPS, 0, RETURNS);
	if (outcome == RETURNS) {
		leave_to(&model, model.target, caller);
		pass_frameless_caller(&model, caller);
	} else if (outcome == LEAVES && model.target.kind != IN_TABLE &&
		   !leave_by_exception(&model, caller)) {
		leave_by_tail_call(&model, caller);
		/* With the link register spent on its own call, it can only go to a handler. */
		if (!UW_FIXED_RA_SLOT && blob->frame_size &&
		    (!caller->ip || uw_in_blob(blob, caller->ip))) {
			leave_to(&model, get(&model, uw_jvm(walk)->reg.exception_pc), caller);
			caller->ip = model.is_direct ? 0 : caller->ip;
			caller->in_java_call = true;
		}
		if (!uw_in_code_cache(walk, caller->ip))
			caller->ip = 0;
		else if (!blob->frame_size && !uw_goes_by_fp(walk, caller->ip) &&
			 enters_interpreter(&model))
			caller->sp = pointer_in(&model, get(&model, uw_jvm(walk)->reg.sender_sp));
	}
}
