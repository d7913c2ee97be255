/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between architectures. The input file selects one, never the build host. */
#ifndef _UNWINDCTL_ARCH_H
#define _UNWINDCTL_ARCH_H

#include <unwind_user/sframe.h>

#include "instruction.h"
#include "util/error.h"

#define ARCH_MAX_SAVED		(32 / UW_SAVED_BITS)
#define ARCH_MAX_CLONE_GAP	32

/* A range of a function's bytes whose CFI is wrong, and the rule to use there instead. */
struct rule_override {
	u32 start;
	u32 end;
	struct uw_rule rule;
};

/* An architecture; registers are given by their DWARF numbers. */
struct arch {
	u16 machine;				/* its ELF number */
	/* SFRAME_ABI_*, which also gives the byte order, SP, FP and RA */
	u8 abi;
	/* where a call leaves the return address, from the CFA, or 0 */
	s8 fixed_ra;
	u8 sp;					/* the stack pointer */
	u8 fp;					/* the frame pointer */
	u8 ra;					/* the link register, or %NO_REGISTER */
	/* the program counter, as PLT expressions name it */
	u8 pc;
	/* a register that glibc bases the CFA on without saying where SP is; or %NO_REGISTER */
	u8 context;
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
	/* whether this code begins the function that glibc's fibers return to */
	bool (*is_fiber_base)(const u8 *code, size_t size);
	/* finds the code with wrong CFI in glibc's swapcontext() or clone(), if any */
	bool (*find_override)(const u8 *code, size_t size, struct rule_override *found);
	/* whether this code goes to an exception's handler; may be %NULL */
	bool (*is_handler_jump)(const u8 *code, size_t size);
	/* whether this code ends glibc's longjmp(); fills in the result. May be %NULL */
	bool (*ends_longjmp)(const u8 *code, size_t size, struct rule_override *found);
	/* whether this code is what glibc leaves without CFI in clone(); may be %NULL */
	bool (*is_clone_gap)(const u8 *code, size_t size);
};

extern const struct arch arch_x86_64, arch_arm64, arch_s390x;
bool decode_x86_64(const u8 *code, size_t size, u64 address, struct instruction *out);
size_t measure_x86_64(const u8 *code, size_t size, bool *is_padding);
bool decode_arm64(const u8 *code, size_t size, u64 address, struct instruction *out);
bool decode_s390x(const u8 *code, size_t size, u64 address, struct instruction *out);

const struct arch *arch_find(u16 machine, bool big_endian, struct error *error);

static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->ra != NO_REGISTER;
}

static inline bool arch_has_register(const struct arch *arch, u64 reg)
{
	return reg < UW_MAX_REGS && arch->registers & BIT_ULL(reg);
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

/* For the instructions after clone()'s system call that both parent and child run. */
static inline void arch_stop_in_child(const struct arch *arch, u32 start, u32 end,
				      struct rule_override *found)
{
	*found = (struct rule_override){ start, end, arch_entry_rule(arch) };
	found->rule.flags = UW_RULE_ROOT_IN_CHILD;
}

#endif /* _UNWINDCTL_ARCH_H */
