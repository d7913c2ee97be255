/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction of a JIT's, as far as it bears on finding the caller. Not for s390. */
#ifndef _UNWIND_USER_OPCODE_H
#define _UNWIND_USER_OPCODE_H

#include <asm/unwind_user_regs.h>
#include <unwind_user/port.h>

/* The decoder looks at no more bytes than this. */
#define UW_OPCODE_SIZE		(UW_FIXED_RA_SLOT ? 16 : 4)

/* Two more registers: one for a word on its way from memory, and one that is always 0. */
#define UW_REG_TEMPORARY	UW_NR_REGS
#define UW_REG_ZERO		(UW_NR_REGS + 1)

enum uw_flow {
	UW_FLOW_NEXT,
	UW_FLOW_NOP,
	UW_FLOW_BRANCH,		/* to the target or the next */
	UW_FLOW_JUMP,
	UW_FLOW_CALL,
	UW_FLOW_RETURN,
	UW_FLOW_TRAP,		/* or an instruction that is not known */
};

enum uw_action {
	UW_ACTION_SET,		/* reg = base + operand */
	UW_ACTION_MASK,		/* reg = base & operand */
	UW_ACTION_ADD,		/* reg = base + the register whose number is the operand */
	UW_ACTION_SUBTRACT,	/* likewise */
	UW_ACTION_LOAD,		/* reg = *(base + operand) */
	UW_ACTION_LOOK_UP,	/* reg = an entry of a table */
	UW_ACTION_STORE,	/* *(base + operand) = reg */
};

/**
 * struct uw_opcode - a decoded instruction; registers are given by their DWARF numbers
 * @effects: what it does, in order
 * @clobbered: the registers that it then changes in other ways
 * @target: where it leads, plus the value of the register @via
 * @via: %UW_REG_ZERO unless the target is computed
 * @nr_effects: how many of @effects there are
 * @size: in bytes
 * @flow: an &enum uw_flow
 * @uses_fp: it addresses something by the frame pointer, and does not merely pop a frame
 */
struct uw_opcode {
	struct uw_effect {
		long operand;
		u8 action;
		u8 reg;
		u8 base;
	} effects[3];
	u64 clobbered;
	unsigned long target;
	u8 via;
	u8 nr_effects;
	u8 size;
	u8 flow;
	bool uses_fp;
};

static inline void uw_add_effect(struct uw_opcode *op, enum uw_action action, u8 reg, u8 base,
				 long operand)
{
	if (op->nr_effects < ARRAY_SIZE(op->effects))
		op->effects[op->nr_effects++] = (struct uw_effect){ operand, action, reg, base };
}

/* Decodes the instruction at @ip, whose bytes are in @code. @op describes one that does nothing. */
void uw_arch_decode(const u8 *code, unsigned long ip, struct uw_opcode *op);
/* Return: where the call before @ip goes, by the 16 bytes of @code before @ip; or 0. */
unsigned long uw_arch_call_target(const u8 *code, unsigned long ip);

#endif /* _UNWIND_USER_OPCODE_H */
