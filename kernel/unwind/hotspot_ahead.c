// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot describes a frame only at its safepoints. Elsewhere the frame may be half built or half
 * gone, and stubs have no description at all. So this runs the code ahead on a model of the
 * registers and the stack, until the frame is in a known state or the code leaves for its caller.
 * Any path will do, since they all agree on where the caller is.
 */
#include "hotspot_model.h"

/* Instructions to run since SP last moved, in a compiled method and in the interpreter */
#define METHOD_STEPS		12
#define INTERPRETER_STEPS	96
/* That of a method which is entered in a loop stands among its other code. */
#define OSR_PROLOGUE_SIZE	48

/* Return: 0 if it is not known. */
static unsigned long pointer_in(struct model *model, struct value value)
{
	unsigned long word;

	if (!uw_model_resolve(model, value, &word))
		return 0;
	return uw_arch_untag(word, model->walk->user_end);
}

static unsigned long pointer_in_reg(struct model *model, u8 reg)
{
	return pointer_in(model, uw_model_get(model, reg));
}

static unsigned long pointer_at(struct model *model, unsigned long address)
{
	return pointer_in(model, uw_model_load(model, address));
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
	caller->fp = pointer_in_reg(model, UW_REG_FP);
	caller->sp = uw_model_sp(model);
}

/* Not for x86. */
static struct value link_register(const struct model *model)
{
	return uw_model_get(model, uw_arch_leaf_rule(model->walk)->ra.base);
}

/* As at the first instruction of a function. */
static void leave_by_tail_call(struct model *model, struct uw_frame *caller)
{
	if (UW_FIXED_RA_SLOT) {
		leave_to(model, uw_model_load(model, uw_model_sp(model)), caller);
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

	leave_to(model, uw_model_get(model, reg), caller);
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
	if (!uw_model_resolve(model, uw_model_get(model, UW_REG_FP), &fp) || fp % sizeof(long))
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

	uw_model_start(&model, walk, walk->jvm.interpreter,
		       walk->jvm.interpreter + walk->jvm.interpreter_size);
	outcome = uw_model_run(&model, INTERPRETER_STEPS, 0, USES_FP);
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
	       !(model->loaded & BIT_ULL(reg)) && uw_model_sp(model) == walk->frame.sp;
}

/*
 * Continuation.doYield() drops a virtual thread's frames, and returns to the carrier's, which did
 * not call it. No other native method's frame is just a record.
 */
static bool is_yield(const struct uw_blob *blob)
{
	return blob->frame_size == UW_RECORD_SIZE;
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
	uw_model_start(&model, walk, blob->code, blob->code_end);
	outcome = uw_model_run(&model, METHOD_STEPS, complete, RETURNS);
	if (outcome == FAILS || (is_native && outcome == RETURNS && is_yield(blob)))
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
			leave_by_record(&model, pointer_in_reg(&model, UW_REG_FP), caller);
		return;
	} else if (is_in_prologue(walk, blob, complete)) {
		if (model.ip <= complete)
			return;
		sp = uw_model_sp(&model);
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

	caller->ip = pointer_in_reg(model, op.via);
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

	uw_model_start(&model, walk, blob->code, blob->code_end);
	if (uw_model_run(&model, MAX_STEPS, 0, CALLS) != CALLS)
		return;

	leave_by_record(&model, uw_model_sp(&model) + blob->frame_size - UW_RECORD_SIZE, caller);
	caller->in_java_call = true;
	ip = uw_model_load(&model, caller->sp - sizeof(long));
	if (ip.kind == ON_HEAP &&
	    (uw_is_resumed(walk) || uw_model_may_have_stored(&model, ip.word) ||
	     !uw_read_heap(walk, ip.word, &caller->ip)))
		caller->ip = 0;
}

noinline void uw_ahead_in_stub(struct uw_walk *walk, const struct uw_blob *blob,
			       struct uw_hotspot_step *step)
{
	struct uw_frame *caller = &step->caller;
	enum outcome outcome;
	struct model model __uninitialized;

	uw_model_start(&model, walk, blob->code, blob->code_end);
	outcome = uw_model_run(&model, MAX_STEPS, 0, RETURNS);
	if (outcome == RETURNS) {
		leave_to(&model, model.target, caller);
		pass_frameless_caller(&model, caller);
	} else if (outcome == LEAVES && model.target.kind != IN_TABLE &&
		   !leave_by_exception(&model, caller)) {
		leave_by_tail_call(&model, caller);
		/* With the link register spent on its own call, it can only go to a handler. */
		if (!UW_FIXED_RA_SLOT && blob->frame_size &&
		    (!caller->ip || uw_in_blob(blob, caller->ip))) {
			u8 reg = uw_jvm(walk)->reg.exception_pc;

			leave_to(&model, uw_model_get(&model, reg), caller);
			caller->ip = model.is_direct ? 0 : caller->ip;
			caller->in_java_call = true;
		}
		if (!uw_in_code_cache(walk, caller->ip))
			caller->ip = 0;
		else if (!blob->frame_size && !uw_goes_by_fp(walk, caller->ip) &&
			 enters_interpreter(&model))
			caller->sp = pointer_in_reg(&model, uw_jvm(walk)->reg.sender_sp);
	}
}
