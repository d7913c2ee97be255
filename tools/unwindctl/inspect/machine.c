// SPDX-License-Identifier: GPL-2.0
/* Prints rules with each architecture's register names, and finds padding between functions. */
#include <stdio.h>

#include "machine.h"

static const struct machine machine_x86_64 = {
	.arch = &arch_x86_64,
	.registers = {
		"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
		"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip",
	},
	.measure = measure_x86_64,
};

static const struct machine machine_i386 = {
	.arch = &arch_i386,
	.registers = { "eax", "edx", "ecx", "ebx", "esi", "edi", "ebp", "esp", [16] = "eip" },
	.alignment = 1,
};

static const struct machine machine_arm64 = {
	.arch = &arch_arm64,
	.registers = {
		"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7",
		"x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
		"x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
		"x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
	},
	.alignment = 4,
};

static const struct machine machine_s390x = {
	.arch = &arch_s390x,
	.registers = {
		"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7",
		"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
		"f0", "f2", "f4", "f6", "f1", "f3", "f5", "f7",
		"f8", "f10", "f12", "f14", "f9", "f11", "f13", "f15",
	},
	.alignment = 2,
};

static const struct machine *const machines[] = {
	&machine_i386,
	&machine_x86_64,
	&machine_arm64,
	&machine_s390x,
};

/* @abi is an SFRAME_ABI_*; i386 differs from x86-64 in @fixed_ra. Return: NULL if it is unknown. */
const struct machine *machine_find(u8 abi, s8 fixed_ra)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		const struct arch *arch = machines[i]->arch;

		if (arch->abi == abi && (arch->word == sizeof(u64) || arch->fixed_ra == fixed_ra))
			return machines[i];
	}
	return NULL;
}

/* Return: the length of the instruction at @code, from 1 to @size. */
size_t machine_measure(const struct machine *machine, const u8 *code, size_t size,
		       bool *is_padding)
{
	struct instruction instruction;

	if (machine->measure)
		return machine->measure(code, size, is_padding);

	*is_padding = false;
	if (!machine->arch->decode(code, size, 0, &instruction))
		return min_t(size_t, size, machine->alignment);
	*is_padding = instruction.padding;
	return instruction.size;
}

static void print_register(const struct machine *machine, u8 reg)
{
	if (reg == UW_BASE_CFA)
		fputs("cfa", stdout);
	else if (machine->registers[reg])
		fputs(machine->registers[reg], stdout);
	else
		printf("reg%u", reg);
}

static void print_formula(const struct machine *machine, struct uw_formula formula, u8 index,
			  u8 scale)
{
	bool load = formula.op >= UW_OP_LOAD, twice = formula.op == UW_OP_LOAD_TWICE;

	if (formula.op == UW_OP_UNKNOWN) {
		putchar('?');
		return;
	}

	fputs(twice ? "[[" : load ? "[" : "", stdout);
	print_register(machine, formula.base);
	if (scale) {
		putchar('+');
		print_register(machine, index);
		printf("*%u", scale);
	}
	if (uw_inner_offset(formula))
		printf("%+d", uw_inner_offset(formula));
	fputs(load ? "]" : "", stdout);
	if (uw_outer_offset(formula))
		printf("%+d", uw_outer_offset(formula));
	fputs(twice ? "]" : "", stdout);
}

static void print_unless(const struct machine *machine, u8 reg, struct uw_formula formula,
			 struct uw_formula usual)
{
	if (!memcmp(&formula, &usual, sizeof(formula)))
		return;

	putchar(' ');
	print_register(machine, reg);
	putchar('=');
	print_formula(machine, formula, 0, 0);
}

static void print_saved(const struct machine *machine, u32 saved)
{
	const struct arch *arch = machine->arch;

	/* Standard SFrame does not describe the callee-saved registers. */
	if (!saved && arch->nr_saved) {
		fputs(" others=?", stdout);
		return;
	}

	for (unsigned int i = 0; i < arch->nr_saved; i++, saved >>= UW_SAVED_BITS) {
		int place = saved & UW_SAVED_MAX;
		struct uw_formula formula = {};

		if (place == UW_SAVED_UNCHANGED)
			continue;
		if (place != UW_SAVED_UNKNOWN)
			formula = UW_LOAD(UW_BASE_CFA, -8 * place);
		print_unless(machine, arch->saved[i], formula, UW_VALUE(arch->saved[i], 0));
	}
}

static void print_step(const struct machine *machine, const struct uw_rule *rule)
{
	const struct uw_sframe_abi *abi = uw_sframe_abi(machine->arch->abi);
	struct uw_rule usual = arch_entry_rule(machine->arch);

	fputs("cfa=", stdout);
	print_formula(machine, rule->cfa, rule->cfa_index, rule->cfa_scale);
	if (rule->cfa_addend)
		printf("%+d", rule->cfa_addend);
	if (rule->flags & UW_RULE_LESS_DEPTH) {
		putchar('-');
		print_formula(machine, UW_LOAD(abi->sp, 8 * rule->cfa_index), 0, 0);
	}
	fputs(" ra=", stdout);
	print_formula(machine, rule->ra, 0, 0);
	print_unless(machine, abi->sp, rule->sp, usual.sp);
	print_unless(machine, abi->fp, rule->fp, usual.fp);
	print_saved(machine, rule->saved);

	if (rule->flags & UW_RULE_SIGNED_RA)
		fputs(" signed-ra", stdout);
	if (rule->flags & UW_RULE_ROOT_IN_CHILD)
		fputs(" root-in-child", stdout);
	if (rule->flags & UW_RULE_ROOT_IF_NULL)
		fputs(" root-if-null", stdout);
	if (rule->flags & UW_RULE_ROOT_IF_NULL && rule->cfa_index)
		printf("-also-at+%d", 8 * rule->cfa_index);
	if (rule->flags & UW_RULE_INTERRUPTS)
		fputs(" interrupts", stdout);
	if (rule->flags & UW_RULE_LANDS)
		fputs(" lands", stdout);
}

/* As in "cfa=rsp+16 ra=[cfa-8] rbp=[cfa-16]". A register that keeps its value is left out. */
void print_rule(const struct machine *machine, const struct uw_rule *rule)
{
	static const char *const kinds[UW_NR_RULE_KINDS] = {
		[UW_RULE_NONE] = "none",
		[UW_RULE_ROOT] = "root",
		[UW_RULE_SIGNAL] = "signal",
		[UW_RULE_STOP] = "stop",
		[UW_RULE_CLOBBERED] = "clobbered",
	};

	if (rule && rule->kind == UW_RULE_STEP)
		print_step(machine, rule);
	else
		fputs(kinds[rule ? rule->kind : UW_RULE_NONE], stdout);
}
