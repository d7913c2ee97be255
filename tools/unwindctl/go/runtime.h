/* SPDX-License-Identifier: GPL-2.0 */
/* Rules for the functions of Go's runtime that change stacks. */
#ifndef _UNWINDCTL_GO_RUNTIME_H
#define _UNWINDCTL_GO_RUNTIME_H

#include "pclntab.h"

/* The runtime's are far smaller. */
#define GO_MAX_SPECIAL_SIZE	16384

/* The offsets that depend on the release; 0 where they were not found. */
struct go_runtime {
	const struct pclntab *table;
	const struct elf_file *file;
	s32 current_goroutine;		/* in a thread's structure */
	s32 locked_goroutine;		/* likewise */
	s32 saved_fp;			/* in a goroutine's; its link register comes just before */
};

enum go_switch {
	GO_SWITCH_OTHER,
	GO_SWITCH_AND_RETURN,		/* systemstack */
	GO_SWITCH_FOR_GOOD,		/* mcall and morestack */
	GO_SWITCH_TO_C,			/* asmcgocall */
	GO_SWITCH_IN_CHILD,		/* clone */
};

/* Goes through such a function in the order of its addresses. */
struct go_scan {
	u64 address;
	struct instruction instruction;
	/* The rest is private, and holds before @instruction. */

	const struct go_runtime *runtime;
	const struct go_function *function;
	enum go_switch kind;
	struct go_row row;
	bool has_switched;		/* SP is not what the row says */
	bool has_called;		/* since the last switch, or the last return */
	bool came_from_goroutine;	/* the call that saves one came before the switch */
	bool has_saved;			/* the caller's IP is in the goroutine */
	bool has_returned;
	bool has_made_syscall;
	bool in_syscall;		/* from a system call up to the next branch */
	bool uses_fp;
	s32 fp_to_cfa;			/* 0 until FP is set */
	u8 old_sp;			/* the first copy of SP, or %NO_REGISTER */
	unsigned int nr_slots;
	s32 slots[2];			/* the first stores to the new stack */
	u8 code[GO_MAX_SPECIAL_SIZE];
};

struct uw_rule go_rule_at_depth(const struct arch *arch, s32 depth);
void go_say_where_link_is(const struct arch *arch, struct uw_rule *rule, s32 offset);

void go_runtime_init(struct go_runtime *runtime, const struct pclntab *table,
		     const struct elf_file *file);
bool go_is_special(const struct go_function *function);
bool go_scan_start(struct go_scan *scan, const struct go_runtime *runtime,
		   const struct go_function *function);
bool go_scan_next(struct go_scan *scan);
struct uw_rule go_scan_rule(const struct go_scan *scan);

#endif /* _UNWINDCTL_GO_RUNTIME_H */
