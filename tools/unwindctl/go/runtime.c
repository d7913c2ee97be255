// SPDX-License-Identifier: GPL-2.0
/*
 * Makes rules for the assembly by which Go's runtime moves between a goroutine's stack and its
 * thread's. The pclntab does not describe that, and Go's own traceback knows it by name.
 *
 * The way back leads through the runtime's structures: from the register that holds g to the
 * thread, to its current goroutine, to the registers that were saved there. A frame pointer would
 * not do, since a goroutine's stack may move meanwhile, and older releases skip a frame with it.
 */
#include "runtime.h"

/* Offsets in a g that have not changed since Go 1.5. */
enum { G_STACK_HIGH = 8, G_M = 48, G_SAVED_SP = 56, G_SAVED_IP = 64 };

#define WORD		8
#define HEAD_SIZE	64
#define MAX_DEPTH	(INT32_MAX - 4096)
/* The rules here have offsets of 16 bits. */
#define MAX_OFFSET	16384

/* Go's frame pointer skips a frame in some of these places. */
static const struct uw_rule stop = { .kind = UW_RULE_CLOBBERED };

/* A function saves FP first; a link register goes to the bottom of the frame, and FP below that. */
struct uw_rule go_rule_at_depth(const struct arch *arch, s32 depth)
{
	struct uw_rule rule = arch_entry_rule(arch);

	if (depth < 0 || depth > MAX_DEPTH)
		return stop;

	/* No register is kept across a call, but the one that holds g. */
	rule.saved = 0;
	if (arch->goroutine != NO_REGISTER)
		arch_set_saved(&rule.saved, arch_saved_index(arch, arch->goroutine),
			       UW_SAVED_UNCHANGED);
	if (arch->has_no_frame_record)
		rule.fp = (struct uw_formula){};
	if (!depth)
		return rule;

	rule.cfa.offset += depth;
	if (arch_has_link_register(arch))
		rule.ra = UW_LOAD(UW_BASE_CFA, -rule.cfa.offset);
	if (!arch->has_no_frame_record)
		rule.fp = UW_LOAD(UW_BASE_CFA, rule.ra.offset - WORD);
	return rule;
}

/* For a caller that has not saved its link register. The walker has that after those of @arch. */
void go_say_where_link_is(const struct arch *arch, struct uw_rule *rule, s32 offset)
{
	if (arch_has_link_register(arch) && arch->goroutine != NO_REGISTER)
		arch_set_saved(&rule->saved, arch->nr_saved, arch_saved_place(offset));
}

static enum go_switch kind_of(const struct go_function *function)
{
	static const struct {
		const char *name;
		enum go_switch kind;
	} kinds[] = {
		{ "runtime.systemstack", GO_SWITCH_AND_RETURN },
		{ "runtime.mcall", GO_SWITCH_FOR_GOOD },
		{ "runtime.morestack", GO_SWITCH_FOR_GOOD },
		{ "runtime.asmcgocall", GO_SWITCH_TO_C },
		{ "runtime.clone", GO_SWITCH_IN_CHILD },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!strcmp(function->name, kinds[i].name))
			return kinds[i].kind;
	}
	return GO_SWITCH_OTHER;
}

/* The wrappers between Go's two calling conventions have the same names, but not the flag. */
bool go_is_special(const struct go_function *function)
{
	/* With a link register, clone() leaves it to the kernel to set the child's SP. */
	return function->writes_sp || kind_of(function) == GO_SWITCH_IN_CHILD;
}

/* Return: false if the code cannot be read. */
bool go_scan_start(struct go_scan *scan, const struct go_runtime *runtime,
		   const struct go_function *function)
{
	memset(scan, 0, offsetof(struct go_scan, code));
	scan->address = function->start;
	scan->runtime = runtime;
	scan->function = function;
	scan->kind = kind_of(function);
	scan->row = pclntab_before_rows(runtime->table, function);
	scan->old_sp = NO_REGISTER;
	return function->size <= sizeof(scan->code) &&
	       elf_file_read_code(runtime->file, function->start, function->size, scan->code);
}

static void note_switch(struct go_scan *scan)
{
	bool comes_back = scan->kind == GO_SWITCH_AND_RETURN || scan->kind == GO_SWITCH_TO_C;

	if (!scan->has_switched) {
		scan->came_from_goroutine = scan->has_called;
		scan->nr_slots = 0;
	}
	scan->has_switched = !(comes_back && scan->has_switched && scan->has_called);
	scan->has_called = false;
}

/* Return: whether @effect changes SP. */
static bool note_effect(struct go_scan *scan, const struct effect *effect, s32 depth)
{
	const struct arch *arch = scan->runtime->file->arch;
	bool from_sp = effect->kind == EFFECT_SET && effect->base == arch->sp;

	if (effect->kind == EFFECT_STORE) {
		if (scan->has_switched && effect->base == arch->sp &&
		    scan->nr_slots < ARRAY_SIZE(scan->slots))
			scan->slots[scan->nr_slots++] = effect->offset;
		scan->has_saved |= effect->base != arch->sp && effect->offset == G_SAVED_IP;
		return false;
	}

	if (effect->reg == arch->fp && !arch->has_no_frame_record) {
		scan->uses_fp = from_sp && !scan->has_switched &&
				llabs(effect->offset) < MAX_OFFSET;
		if (scan->uses_fp)
			scan->fp_to_cfa = arch->entry_cfa + depth - effect->offset;
	} else if (from_sp && !effect->offset && effect->reg != arch->sp &&
		   scan->old_sp == NO_REGISTER) {
		scan->old_sp = effect->reg;
	}
	return effect->reg == arch->sp && !(from_sp && !effect->offset);
}

/* Takes in the instruction that has just been passed, before which SP was at @depth. */
static void note_instruction(struct go_scan *scan, s32 depth)
{
	const struct instruction *instruction = &scan->instruction;
	const struct arch *arch = scan->runtime->file->arch;
	bool writes_sp = instruction->clobbered & BIT_ULL(arch->sp);

	for (int i = 0; i < instruction->nr_effects; i++)
		writes_sp |= note_effect(scan, &instruction->effects[i], depth);
	if (writes_sp && depth == scan->row.depth)
		note_switch(scan);

	if (instruction->control == CONTROL_CALL) {
		scan->has_called = true;
		/* Without a frame, the call has overwritten the link register. */
		scan->has_switched |= arch_has_link_register(arch) && !depth &&
				      (scan->kind != GO_SWITCH_FOR_GOOD || scan->has_saved);
	} else if (instruction->control == CONTROL_SYSCALL) {
		scan->in_syscall = true;
		scan->has_made_syscall = true;
	} else if (instruction->control == CONTROL_RETURN) {
		scan->has_returned = true;
		scan->has_called = false;
		scan->uses_fp = scan->fp_to_cfa;
	} else if (instruction->control == CONTROL_BRANCH) {
		scan->in_syscall = false;
	}
}

/* Moves to the first instruction, or to the next. Return: false if there is none. */
bool go_scan_next(struct go_scan *scan)
{
	const struct go_function *function = scan->function;
	s32 depth = scan->row.depth;
	size_t done;

	scan->address += scan->instruction.size;
	while (scan->address >= scan->row.end) {
		if (!pclntab_next_row(scan->runtime->table, function, &scan->row))
			return false;
	}
	if (scan->instruction.size && depth >= 0 && depth <= MAX_DEPTH)
		note_instruction(scan, depth);

	done = scan->address - function->start;
	return scan->runtime->file->arch->decode(scan->code + done, function->size - done,
						 scan->address, &scan->instruction);
}

/* Return: a rule whose CFA is the thread's current goroutine; the rest is still that of @rule. */
static struct uw_rule at_goroutine(const struct go_runtime *runtime, struct uw_rule rule)
{
	rule.cfa = UW_TWO_STEPS(UW_OP_LOAD_TWICE, runtime->file->arch->goroutine, G_M,
				runtime->current_goroutine);
	return rule;
}

/* The goroutine has this function's SP, so the usual slots are found from there. */
static struct uw_rule rule_for_return(const struct go_runtime *runtime, struct uw_rule usual)
{
	struct uw_rule rule = at_goroutine(runtime, usual);
	s32 size = usual.cfa.offset;

	if (usual.ra.op != UW_OP_LOAD)
		return stop;

	rule.sp = UW_TWO_STEPS(UW_OP_LOAD_ADD, UW_BASE_CFA, G_SAVED_SP, size);
	rule.ra = UW_TWO_STEPS(UW_OP_LOAD_TWICE, UW_BASE_CFA, G_SAVED_SP, size + usual.ra.offset);
	if (usual.fp.op == UW_OP_LOAD)
		rule.fp = UW_TWO_STEPS(UW_OP_LOAD_TWICE, UW_BASE_CFA, G_SAVED_SP,
				       size + usual.fp.offset);
	return rule;
}

/* The goroutine has the caller's registers, until the scheduler lets go of it. */
static struct uw_rule rule_for_good(const struct go_runtime *runtime, struct uw_rule usual)
{
	s32 to_locked = (runtime->locked_goroutine - runtime->current_goroutine) / WORD;
	struct uw_rule rule = at_goroutine(runtime, usual);

	/* The slots of uw_rule.saved lie below the CFA. */
	rule.cfa_addend = runtime->saved_fp + WORD;
	rule.sp = UW_LOAD(UW_BASE_CFA, G_SAVED_SP - rule.cfa_addend);
	rule.ra = UW_LOAD(UW_BASE_CFA, G_SAVED_IP - rule.cfa_addend);
	rule.fp = UW_LOAD(UW_BASE_CFA, -WORD);
	go_say_where_link_is(runtime->file->arch, &rule, -2 * WORD);
	rule.flags = UW_RULE_ROOT_IF_NULL;
	/* No other thread can run a goroutine that is locked to this one, so its stack holds. */
	if (to_locked > 0 && to_locked < UW_MAX_REGS)
		rule.cfa_index = to_locked;
	return rule;
}

/* It stores the goroutine and the depth in its stack; or, if it stays on this one, 0 and SP. */
static struct uw_rule rule_for_c(const struct go_scan *scan, struct uw_rule rule)
{
	const struct arch *arch = scan->runtime->file->arch;
	s32 goroutine = scan->slots[0], depth = scan->slots[1];

	if (scan->nr_slots < ARRAY_SIZE(scan->slots)) {
		rule.cfa.base = scan->old_sp;
		return scan->old_sp == NO_REGISTER ? stop : rule;
	}
	if (goroutine < 0 || goroutine >= MAX_OFFSET || depth < 0 || depth / WORD >= UW_MAX_REGS)
		return stop;

	rule.cfa_addend = rule.cfa.offset;
	rule.cfa = UW_LOAD(arch->sp, depth);
	if (scan->came_from_goroutine) {
		rule.cfa = UW_TWO_STEPS(UW_OP_LOAD_TWICE, arch->sp, goroutine, G_STACK_HIGH);
		rule.cfa_index = depth / WORD;
		rule.flags = UW_RULE_LESS_DEPTH;
	}
	return rule;
}

static struct uw_rule rule_for_clone(const struct go_scan *scan, struct uw_rule rule)
{
	if (scan->has_returned && scan->has_made_syscall)
		return (struct uw_rule){ .kind = UW_RULE_ROOT };
	if (scan->in_syscall)
		rule.flags = UW_RULE_ROOT_IN_CHILD;
	return rule;
}

/* Return: the rule of the current instruction. */
struct uw_rule go_scan_rule(const struct go_scan *scan)
{
	const struct go_runtime *runtime = scan->runtime;
	const struct arch *arch = runtime->file->arch;
	struct uw_rule rule = go_rule_at_depth(arch, scan->row.depth);
	bool knows_layout = runtime->current_goroutine && runtime->saved_fp;

	if (rule.kind != UW_RULE_STEP)
		return rule;
	if (!scan->fp_to_cfa && !scan->has_switched && rule.fp.op == UW_OP_LOAD)
		rule.fp = UW_VALUE(arch->fp, 0);

	if (scan->kind == GO_SWITCH_IN_CHILD)
		return rule_for_clone(scan, rule);
	/* The others, such as the calls of the vDSO and from C, leave their frame where it is. */
	if (scan->kind == GO_SWITCH_OTHER && scan->uses_fp && scan->row.depth) {
		rule.cfa = UW_VALUE(arch->fp, scan->fp_to_cfa);
		if (!arch_has_link_register(arch))
			rule.fp = UW_LOAD(UW_BASE_CFA, -scan->fp_to_cfa);
		return rule;
	}
	if (!scan->has_switched || (scan->kind == GO_SWITCH_OTHER && scan->fp_to_cfa))
		return rule;

	if (!knows_layout || scan->row.depth >= MAX_OFFSET)
		return stop;
	switch (scan->kind) {
	case GO_SWITCH_AND_RETURN:
		/* On the thread's stack already, it releases its frame for a tail call. */
		return scan->has_returned ? go_rule_at_depth(arch, 0) :
					    rule_for_return(runtime, rule);
	case GO_SWITCH_FOR_GOOD:
		return rule_for_good(runtime, rule);
	case GO_SWITCH_TO_C:
		return rule_for_c(scan, rule);
	default:
		return stop;
	}
}

static bool is_offset(s32 offset)
{
	return offset > G_SAVED_IP && offset < MAX_OFFSET;
}

/* On its way back, systemstack() loads the thread from g, and then its current goroutine. */
static void learn_from(struct go_runtime *runtime, const struct go_scan *scan, u8 *thread)
{
	const struct effect *effect = &scan->instruction.effects[0];
	const struct arch *arch = runtime->file->arch;

	if (!scan->instruction.nr_effects)
		return;

	if (scan->kind == GO_SWITCH_FOR_GOOD && effect->kind == EFFECT_STORE &&
	    effect->reg == arch->fp && effect->base != arch->sp && is_offset(effect->offset))
		runtime->saved_fp = effect->offset;
	if (scan->kind != GO_SWITCH_AND_RETURN || !scan->has_switched ||
	    effect->kind != EFFECT_LOAD)
		return;

	if (effect->base == *thread && is_offset(effect->offset))
		runtime->current_goroutine = effect->offset;
	*thread = effect->offset == G_M ? effect->reg : NO_REGISTER;
}

/* stoplockedm() begins by loading the thread from g, and then the goroutine locked to that. */
static s32 find_locked_goroutine(const struct elf_file *file, const struct go_function *function)
{
	struct instruction instruction;
	const struct effect *effect = instruction.effects;
	u8 code[HEAD_SIZE], thread = NO_REGISTER;

	if (!elf_file_read_code(file, function->start, sizeof(code), code))
		return 0;

	for (size_t at = 0; file->arch->decode(code + at, sizeof(code) - at, at, &instruction);
	     at += instruction.size) {
		if (!instruction.nr_effects || effect->kind != EFFECT_LOAD)
			continue;
		if (effect->base == thread)
			return is_offset(effect->offset) ? effect->offset : 0;
		if (effect->base == file->arch->goroutine && effect->offset == G_M)
			thread = effect->reg;
	}
	return 0;
}

/* Reads the layout of the runtime's structures off its own code, so that no release is listed. */
void go_runtime_init(struct go_runtime *runtime, const struct pclntab *table,
		     const struct elf_file *file)
{
	struct go_scan scan;

	*runtime = (struct go_runtime){ .table = table, .file = file };
	for (size_t i = 0; i < table->nr_functions && file->arch->goroutine != NO_REGISTER; i++) {
		const struct go_function *function = &table->functions[i];
		u8 thread = NO_REGISTER;

		if (!strcmp(function->name, "runtime.stoplockedm"))
			runtime->locked_goroutine = find_locked_goroutine(file, function);
		if (!go_is_special(function) || kind_of(function) == GO_SWITCH_OTHER ||
		    !go_scan_start(&scan, runtime, function))
			continue;
		while (go_scan_next(&scan))
			learn_from(runtime, &scan, &thread);
	}
}
