/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between architectures. The file chooses one, never the build host. */
#ifndef _UNWINDCTL_ARCH_H
#define _UNWINDCTL_ARCH_H

#include <unwind_user/sframe.h>

#include "error.h"
#include "instruction.h"

#define ARCH_MAX_SAVED		(32 / UW_SAVED_BITS)
#define ARCH_MAX_CLONE_GAP	32

/* The bytes of swapcontext() that run on the new fiber's stack before it has a return address. */
struct fiber_switch {
	u32 start;
	u32 end;
	struct uw_rule rule;
};

/**
 * struct arch - an architecture; registers are given by their DWARF numbers
 * @machine: its ELF number
 * @abi: SFRAME_ABI_*, which also gives the byte order, SP, FP and RA
 * @fixed_ra: where a call leaves the return address, from the CFA, or 0
 * @sp: the stack pointer
 * @fp: the frame pointer
 * @pc: the program counter, as PLT expressions name it
 * @registers: mask of the registers that a formula may be based on
 * @saved: the registers of uw_rule.saved, in its order
 * @nr_saved: their number
 * @entry_cfa: the CFA's distance from SP at a function's first instruction
 * @call_alignment: of SP at a call, by the calling convention
 * @red_zone: how many bytes below SP a signal leaves alone
 * @decode: describes the first instruction of some code, which is not empty, if it is valid
 * @is_fiber_base: whether this code begins the function that glibc's fibers return to
 * @find_fiber_switch: whether this function is glibc's swapcontext(); fills in the result
 * @is_handler_jump: whether this code ends an unwinder by going to an exception's handler
 * @is_clone_gap: whether this code is what glibc leaves without CFI in clone()
 */
struct arch {
	u16 machine;
	u8 abi;
	s8 fixed_ra;
	u8 sp;
	u8 fp;
	u8 pc;
	u64 registers;
	u8 saved[ARCH_MAX_SAVED];
	u8 nr_saved;
	u8 entry_cfa;
	u8 call_alignment;
	u8 red_zone;
	bool (*decode)(const u8 *code, size_t size, u64 address, struct instruction *instruction);
	bool (*is_fiber_base)(const u8 *code, size_t size);
	bool (*find_fiber_switch)(const u8 *code, size_t size, struct fiber_switch *found);
	bool (*is_handler_jump)(const u8 *code, size_t size);
	bool (*is_clone_gap)(const u8 *code, size_t size);
};

extern const struct arch arch_x86_64;
bool decode_x86_64(const u8 *code, size_t size, u64 address, struct instruction *out);

const struct arch *arch_find(u16 machine, bool big_endian, struct error *error);
struct uw_rule arch_entry_rule(const struct arch *arch);

static inline bool arch_has_register(const struct arch *arch, u64 reg)
{
	return reg < UW_MAX_REGS && arch->registers & BIT_ULL(reg);
}

#endif /* _UNWINDCTL_ARCH_H */
