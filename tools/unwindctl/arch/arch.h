/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between architectures. The input file selects one, never the build host. */
#ifndef _UNWINDCTL_ARCH_H
#define _UNWINDCTL_ARCH_H

#include <unwind_user/sframe.h>

#include "instruction.h"
#include "util/error.h"

#define ARCH_MAX_SAVED		5
#define ARCH_SAVED_SLOT		8
#define ARCH_MAX_CLONE_GAP	32

/* A range of a function's bytes whose CFI is wrong, and the rule to use there instead. */
struct rule_override {
	u32 start;
	u32 end;
	struct uw_rule rule;
};

/* An architecture; registers are given by their DWARF numbers, those of x86-64 for i386. */
struct arch {
	u16 machine;				/* its ELF number */
	/* SFRAME_ABI_*, which also gives the byte order, SP, FP and RA */
	u8 abi;
	u8 word;				/* the size of an address */
	/* the number that rules have for each of the first DWARF numbers, if they differ */
	const u8 *columns;
	u8 nr_columns;
	/* where a call leaves the return address, from the CFA, or 0 */
	s8 fixed_ra;
	u8 sp;					/* the stack pointer */
	u8 fp;					/* the frame pointer */
	u8 ra;					/* the link register, or %NO_REGISTER */
	/* the program counter, as PLT expressions name it */
	u8 pc;
	/* a register that glibc bases the CFA on without saying where SP is; or %NO_REGISTER */
	u8 context;
	u8 goroutine;				/* where Go keeps its g, or %NO_REGISTER */
	u64 arguments;				/* mask of the first few argument registers */
	/* mask of the registers that a formula may be based on */
	u64 registers;
	u8 saved[ARCH_MAX_SAVED];		/* the registers of uw_rule.saved, in its order */
	u8 nr_saved;				/* their number */
	/* the CFA's distance from SP at a function's first instruction */
	u8 entry_cfa;
	/* @entry_cfa as a depth of &struct frame_state, which cannot be 0 */
	u8 entry_depth;
	u8 call_alignment;			/* of SP at a call, by the calling convention */
	u8 red_zone;				/* how many bytes below SP a signal leaves alone */
	bool signs_ra;				/* CFI may say that the return address is signed */
	/* SP always follows from the CFA, wherever the CFI says that it is saved */
	bool sp_follows_cfa;
	/* FP may point anywhere in a frame, not just at its own saved value */
	bool has_no_frame_record;
	/* describes the first instruction of some code, which is not empty, if it is valid */
	bool (*decode)(const u8 *code, size_t size, u64 address, struct instruction *instruction);
	/* whether this code begins what the fibers of glibc or Boost return to */
	bool (*is_fiber_base)(const u8 *code, size_t size);
	/* finds the code with wrong CFI in glibc's swapcontext() or clone(); may be %NULL */
	bool (*find_override)(const u8 *code, size_t size, struct rule_override *found);
	/* whether this code begins glibc's setcontext(); only with a link register */
	bool (*is_set_context)(const u8 *code, size_t size);
	/* whether this code goes to an exception's handler; may be %NULL */
	bool (*is_handler_jump)(const u8 *code, size_t size);
	/* whether this code ends glibc's longjmp(); fills in the result. May be %NULL */
	bool (*ends_longjmp)(const u8 *code, size_t size, struct rule_override *found);
	/* whether this code is what glibc leaves without CFI in clone(); may be %NULL */
	bool (*is_clone_gap)(const u8 *code, size_t size);
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_s390x;
bool decode_x86_64(const u8 *code, size_t size, u64 address, struct instruction *out);
bool decode_i386(const u8 *code, size_t size, u64 address, struct instruction *out);
size_t measure_x86_64(const u8 *code, size_t size, bool *is_padding);
bool decode_arm64(const u8 *code, size_t size, u64 address, struct instruction *out);
bool decode_s390x(const u8 *code, size_t size, u64 address, struct instruction *out);

const struct arch *arch_find(u16 machine, u8 word, bool big_endian, struct error *error);

static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->ra != NO_REGISTER;
}

/* Return: the number that rules have for a register that CFI names. */
static inline u64 arch_register(const struct arch *arch, u64 column)
{
	if (!arch->columns)
		return column;
	return column < arch->nr_columns ? arch->columns[column] : UW_MAX_REGS;
}

static inline bool arch_has_register(const struct arch *arch, u64 reg)
{
	return reg < UW_MAX_REGS && arch->registers & BIT_ULL(reg);
}

/* Return: the position of @reg in uw_rule.saved, or -1. */
static inline int arch_saved_index(const struct arch *arch, u64 reg)
{
	for (int i = 0; i < arch->nr_saved; i++) {
		if (arch->saved[i] == reg)
			return i;
	}
	return -1;
}

/* Return: what uw_rule.saved says for a slot at @offset from the CFA. */
static inline u32 arch_saved_place(s64 offset)
{
	s64 slot = offset / -ARCH_SAVED_SLOT;

	return !(offset % ARCH_SAVED_SLOT) && slot > UW_SAVED_UNCHANGED && slot <= UW_SAVED_MAX ?
	       slot : UW_SAVED_UNKNOWN;
}

static inline u32 arch_get_saved(u32 saved, int index)
{
	return saved >> index * UW_SAVED_BITS & UW_SAVED_MAX;
}

static inline void arch_set_saved(u32 *saved, int index, u32 place)
{
	*saved = (*saved & ~((u32)UW_SAVED_MAX << index * UW_SAVED_BITS)) |
		 place << index * UW_SAVED_BITS;
}

/* The rule at a function's first instruction, in the form that the decoder gives. */
static inline struct uw_rule arch_entry_rule(const struct arch *arch)
{
	const struct uw_sframe_abi *abi = uw_sframe_abi(arch->abi);
	struct uw_rule rule = {
		.kind = UW_RULE_STEP,
		.cfa = UW_VALUE(abi->sp, arch->entry_cfa),
		.ra = arch->fixed_ra ? UW_LOAD(UW_BASE_CFA, arch->fixed_ra) : UW_VALUE(abi->ra, 0),
		.fp = UW_VALUE(abi->fp, 0),
		.sp = UW_VALUE(UW_BASE_CFA, -abi->cfa_bias),
	};

	for (unsigned int i = 0; i < arch->nr_saved; i++)
		rule.saved |= UW_SAVED_UNCHANGED << i * UW_SAVED_BITS;
	return rule;
}

/* Whether @rule is that of a function with nothing on the stack and its caller's FP. */
static inline bool arch_is_empty_frame(const struct arch *arch, const struct uw_rule *rule)
{
	return rule->kind == UW_RULE_STEP && uw_formula_is(rule->cfa, UW_OP_VALUE, arch->sp) &&
	       rule->cfa.offset == arch->entry_cfa &&
	       (!arch_has_link_register(arch) || uw_formula_is(rule->ra, UW_OP_VALUE, arch->ra)) &&
	       uw_formula_is(rule->fp, UW_OP_VALUE, arch->fp);
}

/* For the instructions after clone()'s system call that both parent and child run. */
static inline void arch_stop_in_child(const struct arch *arch, u32 start, u32 end,
				      struct rule_override *found)
{
	*found = (struct rule_override){ start, end, arch_entry_rule(arch) };
	found->rule.flags = UW_RULE_ROOT_IN_CHILD;
}

#endif /* _UNWINDCTL_ARCH_H */
