// SPDX-License-Identifier: GPL-2.0
/*
 * The frames of HotSpot's code cache. At a call, the interpreter's frame is found by the frame
 * pointer, and a compiled method's by its size. hotspot_ahead.c deals with all other places.
 */
#include "hotspot.h"

#define ACC_NATIVE		0x100
/* How far above SP a stub's own frame record may be. */
#define MAX_STUB_FRAME		(16UL << 10)
/* Of the stubs through which a method's calls reach the interpreter, or code that is far away. */
#define METHOD_STUB_SIZE	32
/* Calls are patched, but this much of the 32 bytes round one stays. */
#define MIN_SAME_BYTES		18

static bool read_stack(struct uw_walk *walk, unsigned long address, unsigned long *value,
		       struct uw_hotspot_step *step)
{
	if (uw_read_pointer(walk, address, value))
		return true;

	step->end = UNWIND_USER_UNREADABLE;
	return false;
}

static void leave_by_record(struct uw_walk *walk, unsigned long record,
			    struct uw_hotspot_step *step)
{
	struct uw_frame *caller = &step->caller;

	caller->sp = record + UW_RECORD_SIZE;
	if (record < walk->frame.sp || record % sizeof(long) ||
	    !read_stack(walk, record, &caller->fp, step) ||
	    !read_stack(walk, record + sizeof(long), &caller->ip, step))
		caller->ip = 0;
}

static void leave_by_size(struct uw_walk *walk, unsigned long sp, const struct uw_blob *blob,
			  struct uw_hotspot_step *step)
{
	if (!uw_sp_is_lost(&walk->frame))
		leave_by_record(walk, sp + blob->frame_size - UW_RECORD_SIZE, step);
}

/* An adapter may have put arguments between this frame and its caller's. */
static void leave_interpreted(struct uw_walk *walk, struct uw_hotspot_step *step)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	struct uw_frame *caller = &step->caller;
	unsigned long fp = walk->frame.fp, method;

	leave_by_record(walk, fp, step);
	if (caller->ip && read_stack(walk, fp - jvm->slot.method * sizeof(long), &method, step) &&
	    (uw_goes_by_fp(walk, caller->ip) ||
	     read_stack(walk, fp - jvm->slot.sender_sp * sizeof(long), &caller->sp, step)))
		step->note = (method & ~UW_NOTE_MASK) | UW_NOTE_METHOD;
	else
		caller->ip = 0;
}

static bool step_in_interpreter(struct uw_walk *walk, struct uw_hotspot_step *step)
{
	if (walk->frame.in_java_call || uw_recall_place(walk, NULL))
		leave_interpreted(walk, step);
	else
		uw_ahead_in_interpreter(walk, step);
	if (step->is_settled && uw_in_code_cache(walk, step->caller.ip))
		uw_remember_site(walk, NULL);

	step->caller.in_java_call = true;
	return walk->frame.exact || uw_in_code_cache(walk, step->caller.ip);
}

/* Return: where the call before @ip goes, or 0. */
static unsigned long call_target(struct uw_walk *walk, unsigned long ip)
{
	unsigned long code[2];

	if (!uw_read_heap(walk, ip - sizeof(code), &code[0]) ||
	    !uw_read_heap(walk, ip - sizeof(long), &code[1]))
		return 0;
	return uw_arch_call_target((const u8 *)code, ip);
}

static bool follows_call(struct uw_walk *walk)
{
	unsigned long code, ip = walk->frame.ip;

	return uw_read_heap(walk, ip - sizeof(code), &code) && uw_arch_ends_in_call(code, ip);
}

static bool is_safepoint(struct uw_walk *walk, const struct uw_blob *blob)
{
	struct uw_pc_desc before, after;

	return uw_find_pc_descs(walk, blob->start, walk->frame.ip, &before, &after) &&
	       before.pc == walk->frame.ip;
}

/* A frame that is to be deoptimised returns to a handler, and keeps the real address in itself. */
static bool undo_deoptimisation(struct uw_walk *walk, const struct uw_blob *blob,
				struct uw_hotspot_step *step)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	struct uw_frame *frame = &walk->frame;
	unsigned long handler, mh_handler, ip;
	u32 offset;

	if (!uw_read_place(walk, blob->start, jvm->nmethod.deopt_handler, &handler) ||
	    !uw_read_place(walk, blob->start, jvm->nmethod.deopt_mh_handler, &mh_handler))
		return false;
	if (frame->ip != handler && frame->ip != mh_handler)
		return true;

	if (!uw_read_field(walk, blob->start + jvm->nmethod.orig_pc_offset, &offset) ||
	    !read_stack(walk, frame->sp + (s32)offset, &ip, step) || !uw_in_blob(blob, ip))
		return false;

	frame->ip = ip;
	frame->in_java_call = true;
	return true;
}

/* Of the code after a method's body, only the stubs that it calls are understood. */
static void leave_method_stub(struct uw_walk *walk, const struct uw_blob *blob,
			      struct uw_hotspot_step *step)
{
	struct uw_frame *caller = &step->caller;

	if (!walk->others || uw_find_caller(walk, uw_arch_leaf_rule(walk), caller) ||
	    !uw_in_blob(blob, caller->ip) ||
	    walk->frame.ip - call_target(walk, caller->ip) >= METHOD_STUB_SIZE)
		caller->ip = 0;
	else
		step->note = UW_NOTE_STUB;
	caller->sp_is_bound = false;
	caller->in_java_call = true;
}

static bool step_in_native_method(struct uw_walk *walk, const struct uw_blob *blob,
				  struct uw_hotspot_step *step)
{
	if (!walk->frame.exact) {
		leave_by_record(walk, walk->frame.fp, step);
		return follows_call(walk);
	}

	/* Those of method handles only choose where to jump to. */
	if (blob->frame_size)
		uw_ahead_in_method(walk, blob, true, step);
	else
		uw_ahead_in_stub(walk, blob, step);
	return true;
}

static bool step_in_nmethod(struct uw_walk *walk, const struct uw_blob *blob,
			    struct uw_hotspot_step *step)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	struct uw_frame *frame = &walk->frame;
	unsigned long method, stubs;
	u32 flags;

	if (!uw_read_heap(walk, blob->start + jvm->nmethod.method, &method) || !method ||
	    !uw_read_field(walk, method + jvm->method.access_flags, &flags))
		return frame->exact;

	step->caller.in_java_call = true;
	if (flags & ACC_NATIVE) {
		step->note = (method & ~UW_NOTE_MASK) | UW_NOTE_METHOD;
		return step_in_native_method(walk, blob, step);
	}

	step->note = blob->start | UW_NOTE_COMPILED;
	if (frame->exact) {
		if (!uw_read_place(walk, blob->start, jvm->nmethod.stubs, &stubs))
			return true;
		if (frame->ip < stubs)
			uw_ahead_in_method(walk, blob, false, step);
		else
			leave_method_stub(walk, blob, step);
		if (step->is_settled && uw_in_code_cache(walk, step->caller.ip) &&
		    uw_remember_site(walk, blob))
			step->note = blob->start | UW_NOTE_PLACE;
		return true;
	}

	if (!undo_deoptimisation(walk, blob, step))
		return false;
	if (!frame->in_java_call) {
		if (!follows_call(walk) && !is_safepoint(walk, blob))
			return false;
		if (!uw_sp_is_lost(frame))
			uw_ahead_in_method(walk, blob, false, step);
		step->note = blob->start | UW_NOTE_CALL;
		return true;
	}

	/* A poll is no call. And after a guess, the address may be one that was left long ago. */
	if (frame->sp % UW_JAVA_ALIGNMENT ||
	    ((frame->guessed || !follows_call(walk)) && !is_safepoint(walk, blob)))
		return false;

	leave_by_size(walk, frame->sp, blob, step);
	step->note = blob->start | (uw_remember_site(walk, blob) ? UW_NOTE_SITE : UW_NOTE_CALL);
	step->caller.guessed = false;
	return true;
}

/* Return: what the code takes off the stack as soon as the current call has returned. */
static unsigned long popped_after_call(struct uw_walk *walk)
{
	unsigned long ip = walk->frame.ip;
	const struct uw_effect *effect;
	struct uw_opcode op;

	do {
		if (!uw_decode_at(walk, ip, &op))
			return 0;
		ip += op.size;
	} while (op.flow == UW_FLOW_NOP);

	effect = op.effects;
	return op.nr_effects == 1 && effect->action == UW_ACTION_SET && effect->reg == UW_REG_SP &&
	       effect->base == UW_REG_SP ? effect->operand : 0;
}

/* The frame pointer is a stub's own if the record that it points at comes from a call to it. */
static bool leave_by_own_record(struct uw_walk *walk, const struct uw_blob *blob,
				struct uw_hotspot_step *step)
{
	const struct uw_frame *frame = &walk->frame;
	unsigned long ip;

	if (frame->fp - frame->sp > MAX_STUB_FRAME ||
	    !uw_try_read(walk, frame->fp + sizeof(long), &ip))
		return false;

	ip = uw_arch_untag(ip, walk->user_end);
	if (!uw_in_code_cache(walk, ip) || !uw_in_blob(blob, call_target(walk, ip)))
		return false;

	leave_by_record(walk, frame->fp, step);
	return true;
}

/* The collector walks through a stub that has oop maps, so its size can be relied on. */
static bool calls_jvm(struct uw_walk *walk, const struct uw_blob *blob)
{
	unsigned long oop_maps;

	return blob->frame_size &&
	       uw_read_heap(walk, blob->start + uw_jvm(walk)->blob.oop_maps, &oop_maps) && oop_maps;
}

/* C1's stubs for exceptions return to the handler that the JVM has just named, not to a call. */
static bool is_handler(struct uw_walk *walk, const struct uw_blob *stub,
		       const struct uw_frame *caller)
{
	struct uw_blob blob;

	return walk->others && walk->known & BIT_ULL(UW_REG_RESULT) && !caller->in_java_call &&
	       caller->ip == walk->others->gpr[UW_REG_RESULT] && calls_jvm(walk, stub) &&
	       uw_find_blob(walk, caller->ip, &blob) && blob.is_nmethod;
}

/*
 * A stub that only jumps on, as through a vtable, has no record. The frame pointer may then be that
 * of a method which an earlier call reached by the same stub. So the code has the first word.
 */
static void leave_interrupted_stub(struct uw_walk *walk, const struct uw_blob *blob,
				   struct uw_hotspot_step *step)
{
	struct uw_hotspot_step other = *step;

	uw_ahead_in_stub(walk, blob, step);
	if (step->caller.ip) {
		step->caller.exact = is_handler(walk, blob, &step->caller);
		return;
	}

	if (!leave_by_own_record(walk, blob, &other) && calls_jvm(walk, blob))
		uw_ahead_to_call(walk, blob, &other);
	*step = other;
}

/* Deoptimisation pushes interpreted frames before it fills them in. They have made no call. */
static bool is_unfinished(struct uw_walk *walk, const struct uw_frame *frame)
{
	unsigned long last_sp;

	return uw_in_interpreter(walk, frame->ip) &&
	       !(uw_read(walk, frame->fp - uw_jvm(walk)->slot.last_sp * sizeof(long), &last_sp) &&
		 last_sp);
}

static bool step_in_stub(struct uw_walk *walk, const struct uw_blob *blob,
			 struct uw_hotspot_step *step)
{
	const struct uw_frame *frame = &walk->frame;

	step->note = blob->start | UW_NOTE_STUB;
	if (!frame->exact && !follows_call(walk))
		return false;

	if (frame->exact) {
		leave_interrupted_stub(walk, blob, step);
	} else if (calls_jvm(walk, blob)) {
		leave_by_size(walk, frame->sp + popped_after_call(walk), blob, step);
		step->caller.in_java_call = true;
	} else if (!leave_by_own_record(walk, blob, step)) {
		uw_ahead_in_stub(walk, blob, step);
	}

	if (blob->frame_size && is_unfinished(walk, &step->caller))
		step->caller.ip = 0;
	return true;
}

/* The stack is a copy, and the method may have been freed since. */
static noinline bool code_is_as_it_was(struct uw_walk *walk)
{
	unsigned long middle = walk->frame.ip & -sizeof(long), address, then, now;
	const struct uw_rule *ignored;
	unsigned int i, nr_same = 0;

	/* This also notes the frame's mapping. */
	if (uw_find_code(walk, walk->frame.ip - !walk->frame.exact, &ignored) == UW_CODE_NONE)
		return false;

	for (address = middle - 16; address != middle + 16; address += sizeof(long)) {
		if (!uw_read(walk, address, &then) || !uw_read_heap(walk, address, &now))
			continue;
		for (i = 0; i < sizeof(long); i++)
			nr_same += !(u8)((then ^ now) >> 8 * i);
	}
	return nr_same >= MIN_SAME_BYTES;
}

static void check_caller(struct uw_walk *walk, struct uw_frame *caller)
{
	const struct uw_frame *frame = &walk->frame;
	unsigned long lowest = frame->sp + (frame->exact ? 0 : sizeof(long));

	/* Only code of the cache calls Java methods. */
	if (caller->in_java_call && !uw_in_code_cache(walk, caller->ip))
		caller->ip = 0;
	if (uw_goes_by_fp(walk, caller->ip) && (caller->sp < lowest || caller->sp > caller->fp))
		caller->sp = lowest;
	if (caller->sp < lowest || caller->sp > walk->sp_limit)
		caller->ip = 0;
}

/* If the bounds of the code cache cannot be read, any generated code may be in it. */
bool uw_hotspot_claims(struct uw_walk *walk)
{
	const struct uw_frame *frame = &walk->frame;
	const struct uw_rule *ignored;

	if (likely(!walk->jvm.is_unreadable))
		return uw_in_code_cache(walk, frame->ip);
	return uw_find_code(walk, frame->ip - !frame->exact, &ignored) >= UW_CODE_GENERATED;
}

/**
 * uw_hotspot_step() - find the caller of a frame in the code cache
 * @walk: the walk. If its frame awaits deoptimisation, that gets its real IP back.
 * @step: gets what is found
 *
 * Return: whether the frame is real.
 */
bool uw_hotspot_step(struct uw_walk *walk, struct uw_hotspot_step *step)
{
	const struct uw_frame *frame = &walk->frame;
	struct uw_blob blob;
	bool is_real = true;

	*step = (struct uw_hotspot_step){
		.caller.guessed = !frame->in_java_call,
		.note = UW_NOTE_INTERPRETER,
		.end = UNWIND_USER_NO_RULE,
	};

	if (walk->jvm.is_unreadable) {
		step->end = UNWIND_USER_UNREADABLE;
		return frame->exact && frame->ip < walk->user_end;
	}
	if (uw_is_resumed(walk) && !code_is_as_it_was(walk)) {
		step->note = UW_NOTE_STUB;
		return frame->exact;
	}

	if (uw_in_interpreter(walk, frame->ip)) {
		is_real = step_in_interpreter(walk, step);
	} else if (frame->ip == walk->jvm.call_stub_return) {
		step->note = UW_NOTE_CALL_STUB;
		leave_by_record(walk, frame->fp, step);
	} else if (uw_recall_place(walk, &blob)) {
		step->note = blob.start | UW_NOTE_PLACE;
		step->caller.in_java_call = true;
		leave_by_size(walk, frame->sp, &blob, step);
	} else if (!uw_find_blob(walk, frame->ip - !frame->exact, &blob)) {
		step->note = UW_NOTE_STUB;
		return frame->exact;
	} else if (blob.is_nmethod) {
		is_real = step_in_nmethod(walk, &blob, step);
	} else {
		is_real = step_in_stub(walk, &blob, step);
	}

	check_caller(walk, &step->caller);
	return is_real;
}
