/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A simulated x86 task. Calls and signals do to its stack and registers what
 * real ones do, and keep a shadow stack, with which the walks are compared.
 */
#ifndef _HOST_MACHINE_H
#define _HOST_MACHINE_H

#include <unwind_user/cache.h>

#include "support.h"

#define USER_END	0x7ffffffff000UL
#define KERNEL_CODE	0xffffffff81000000UL
#define UNMAPPED	0x30000000UL

/* The tops of the stacks, each the end of its mapping. The lowest starts at address 0. */
#define STACK_SIZE	0x10000UL
#define LOWEST_STACK	STACK_SIZE
#define LOW_STACK	0x10000000UL
#define MAIN_STACK	0x20000000UL
#define MAIN_STACK_SIZE	(64UL << 20)
#define HIGH_STACK	USER_END

#define BYTES(string)	string, sizeof(string) - 1

#define FUNCTION_SIZE	64
#define MAX_FUNCTIONS	8192
#define MAX_DEPTH	8192

enum style {
	/* With a table: */
	PLAIN,		/* only moves SP */
	SCRATCH_FP,	/* saves FP, then keeps a number in it */
	FRAMED,		/* CFA from FP, with a frame of varying size */
	REALIGNED,	/* aligns SP, and keeps the CFA in a slot */
	SCRATCH_BX,	/* saves BX, then keeps a number in it */
	BX_BASED,	/* CFA from BX, like the dynamic linker's resolver */
	/* Without: */
	BARE_FRAMED,
	BARE_SCRATCH_FP,
	BARE_PLAIN,	/* leaves its caller's FP in the register */
	/* The outermost function, which has a table again */
	START,
};

struct function {
	unsigned long start;
	unsigned long return_address;	/* of its call instruction */
	enum style style;
	unsigned int locals;
	enum uw_code code;
	struct uw_rule rule;		/* UW_RULE_NONE if it has no table */
	bool table_failed;		/* so it may well have CFI instead of a frame pointer */
};

struct machine {
	struct uw_regs regs;
	bool compat;
	bool impatient;
	unsigned long first_sp;
	bool code_unreadable;
	unsigned long unreadable;	/* the address of one such byte, or 0 */
	bool has_junk;			/* in rules and stacks, so that no walk is right */
	unsigned long restorer;		/* registered with sigaction() */
	unsigned long probed_sp;	/* where a return probe sits */
	unsigned long probed_ip;	/* and what it replaced */

	struct function functions[MAX_FUNCTIONS];
	unsigned int nr_functions;
	struct function *running;
	unsigned long shadow[MAX_DEPTH];	/* outermost first, without regs.ip */
	unsigned int depth;

	u64 salt;
	unsigned int nr_look_ups;	/* by the latest walk */
};

extern struct machine machine;

#define SP	(machine.regs.gpr[UW_X86_SP])
#define FP	(machine.regs.gpr[UW_X86_BP])
#define BX	(machine.regs.gpr[UW_X86_BX])

/* Where a return probe makes functions return to */
#define PROBE_TRAMPOLINE	(USER_END - 0x100000)

/* A new address space, running its START function. The rule cache stays as it is. */
void boot(void);
/* A new program, three frames deep, that has left nothing on its stack. */
void start_chain(void);
/* Returns to the START function, in the same address space. */
void unwind_all(void);

u8 *memory_at(unsigned long address, size_t size);
void poke(unsigned long address, unsigned long value);
void push(unsigned long value);
/* Zeroes what earlier calls have left below SP. */
void wipe_dead_stack(void);

struct function *define(enum style style, unsigned int locals);
/* A signal trampoline without a table, in either encoding. */
struct function *define_restorer(bool short_form);

/* Stops at the function's first instruction. Return: where the return address is. */
unsigned long enter(struct function *function);
/* Runs the prologue too. */
unsigned long call(struct function *function);
unsigned long call_new(enum style style);
/* These rewrite the running function's call instruction, which otherwise leads to no function. */
unsigned long call_directly(struct function *function);
unsigned long call_by_pointer(struct function *function);
/* With @stack 0 the handler runs on the current one. Return: the address of the context. */
unsigned long deliver_signal(struct function *handler, struct function *restorer,
			     unsigned long stack);

/* One walk; its frames last until the next. */
struct uw_walk walk_once(unsigned int max_frames, struct uw_cache *cache);
/* Walks without the cache, twice with it, and with pauses for tables; all must agree. */
struct uw_walk walk_each_way(unsigned int max_frames);

/* Checks that a walk gave the innermost @nr frames of the shadow stack. */
void check_frames(const struct uw_walk *walk, unsigned int nr);

#define CHECK_WALK(nr, reason) do {						\
	struct uw_walk checked = walk_each_way(MAX_DEPTH);			\
										\
	assert(checked.end == UNWIND_USER_##reason);				\
	check_frames(&checked, nr);						\
} while (0)

#define CHECK_WHOLE()	CHECK_WALK(machine.depth + 1, ROOT)

#endif /* _HOST_MACHINE_H */
