// SPDX-License-Identifier: GPL-2.0
/*
 * compare_libdw standard|extended FILE TABLE: check the table against libdw's
 * reading of the file, at every byte of code. Prints counts; fails on a difference.
 */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>

#include <unwind_user/sframe_format.h>

#include "evaluate.h"
#include "load_table.h"

#define MAX_REPORTS	10
#define RBX		3

static const struct uw_table *table;
static bool extended;
static Dwfl_Module *symbols;

static struct {
	size_t rows;
	size_t gaps;
	size_t unjudged;	/* rows whose CFA libdw refuses to give */
	size_t root_bytes;	/* bytes with a root rule but without CFI */
	size_t fixed_rows;	/* rows with a fix-up; test_inference.py checks those */
	size_t wrong;
} counts;

enum place { UNDEFINED, UNCHANGED, COMPUTED };

static void wrong(u64 pc, const char *what)
{
	if (counts.wrong++ < MAX_REPORTS)
		warnx("%#llx: %s", pc, what);
}

static int ra_column(Dwarf_Frame *frame)
{
	return dwarf_frame_info(frame, NULL, NULL, NULL);
}

/* Computes the caller's @reg by libdw's rule. */
static enum place caller_register(Dwarf_Frame *frame, const struct machine *machine, int reg,
				  u64 *value)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr))
		errx(1, "%#llx: %s", machine->pc, dwarf_errmsg(-1));

	/* Where there is a link register, the ABI has SP follow from the CFA. */
	if (reg == isa->sp && isa->has_link_register) {
		*value = machine->cfa - isa->cfa_above_sp;
		return COMPUTED;
	}

	*value = machine_register(machine, reg);
	/* Assembly may return through a register that libdw takes for a scratch one. */
	if (!nr && reg == ra_column(frame) && reg != isa->ra)
		return UNCHANGED;
	if (!nr)
		return ops ? UNDEFINED : UNCHANGED;

	if (ops[0].atom == DW_OP_regx)
		*value = machine_register(machine, ops[0].number);
	else if (!evaluate_dwarf(machine, ops, nr, value))
		errx(1, "%#llx: cannot evaluate register %d", machine->pc, reg);
	else if (ops[nr - 1].atom != DW_OP_stack_value)
		*value = machine_load(*value);
	return COMPUTED;
}

static bool formula_agrees(Dwarf_Frame *frame, const struct machine *machine, int reg,
			   struct uw_formula formula)
{
	u64 truth;

	if (caller_register(frame, machine, reg, &truth) == UNDEFINED)
		return formula.op == UW_OP_UNKNOWN;
	return formula.op != UW_OP_UNKNOWN && evaluate_formula(machine, formula) == truth;
}

/* A rule may call a register unknown only if it has no encoding for the register's place. */
static bool saved_agrees(Dwarf_Frame *frame, const struct machine *machine, int reg, u32 code)
{
	u32 expected = UW_SAVED_UNKNOWN;
	enum place place;
	u64 truth;

	place = caller_register(frame, machine, reg, &truth);
	/* Some releases of libdw forget that the ABI preserves rbx. */
	if (place == UNCHANGED || (place == UNDEFINED && reg == RBX))
		expected = UW_SAVED_UNCHANGED;

	for (u32 slot = UW_SAVED_UNCHANGED + 1; place == COMPUTED && slot <= UW_SAVED_MAX; slot++) {
		if (machine_load(machine->cfa - 8 * slot) == truth)
			expected = slot;
	}
	return code == expected;
}

/* Standard SFrame cannot give a rule for SP, nor add to a CFA that was loaded from memory. */
static bool beyond_standard(Dwarf_Frame *frame, const struct machine *machine,
			    const Dwarf_Op *cfa_ops, size_t nr)
{
	u64 sp;

	for (size_t i = 0; i < nr; i++) {
		if (cfa_ops[i].atom == DW_OP_deref && nr > 2)
			return true;
	}
	caller_register(frame, machine, isa->sp, &sp);
	return sp != machine->cfa - isa->cfa_above_sp;
}

static void check_step(Dwarf_Frame *frame, const struct machine *machine, struct uw_rule rule)
{
	if (evaluate_cfa(machine, &rule) != machine->cfa)
		wrong(machine->pc, "the CFA differs");
	if (!formula_agrees(frame, machine, ra_column(frame), rule.ra))
		wrong(machine->pc, "the return address differs");
	if (!formula_agrees(frame, machine, isa->fp, rule.fp))
		wrong(machine->pc, "the frame pointer differs");
	if (!formula_agrees(frame, machine, isa->sp, rule.sp))
		wrong(machine->pc, "the stack pointer differs");

	for (size_t i = 0; extended && i < isa->nr_saved; i++) {
		if (!saved_agrees(frame, machine, isa->saved[i],
				  rule.saved >> i * UW_SAVED_BITS & UW_SAVED_MAX))
			wrong(machine->pc, "a saved register differs");
	}
}

/*
 * libgcc's unwinder functions overwrite their own return address to jump to a handler. A fiber's
 * base jumps to setcontext(), whose link register is then stale.
 */
static bool replaces_frame(u64 pc)
{
	const char *name = dwfl_module_addrname(symbols, pc);

	return name && (!strcmp(name, "_Unwind_RaiseException") ||
			!strcmp(name, "_Unwind_ForcedUnwind") ||
			!strncmp(name, "_Unwind_Resume", strlen("_Unwind_Resume")) ||
			(isa->has_link_register && strstr(name, "setcontext")));
}

/* In longjmp() and setcontext() for arm64, x0 points at saved registers and not at a stack. */
static bool is_context(const Dwarf_Op *cfa_ops)
{
	return isa->abi == SFRAME_ABI_ARM64 && cfa_ops->atom == DW_OP_bregx && !cfa_ops->number;
}

/* Return: whether the CFA is an expression, which may give another rule at the next byte. */
static bool check_address(Dwarf_Frame *frame, u64 pc, const struct uw_rule *rule)
{
	u8 kind = rule ? rule->kind : UW_RULE_NONE, expected = UW_RULE_STEP;
	struct machine machine = { .pc = pc };
	Dwarf_Op *ops;
	bool signal;
	size_t nr;
	u64 ra;

	dwarf_frame_info(frame, NULL, NULL, &signal);
	if (dwarf_frame_cfa(frame, &ops, &nr) || !evaluate_dwarf(&machine, ops, nr, &machine.cfa))
		errx(1, "%#llx: cannot evaluate the CFA", pc);

	if (signal)
		expected = UW_RULE_SIGNAL;
	else if (caller_register(frame, &machine, ra_column(frame), &ra) == UNDEFINED)
		expected = UW_RULE_ROOT;
	else if (is_context(ops))
		expected = extended ? UW_RULE_CLOBBERED : UW_RULE_NONE;
	else if (!extended && beyond_standard(frame, &machine, ops, nr))
		expected = UW_RULE_NONE;
	else if (extended && kind == UW_RULE_CLOBBERED && replaces_frame(pc))
		expected = UW_RULE_CLOBBERED;

	if (kind != expected)
		wrong(pc, "the kind of rule differs");
	else if (kind == UW_RULE_STEP)
		check_step(frame, &machine, with_dwarf_numbers(*rule));
	return nr > 1;
}

static bool is_fixed_up(Dwarf_Frame *frame, const struct uw_rule *first, const struct uw_rule *last)
{
	struct machine machine = {};
	u64 ra;

	if (first && first->kind == UW_RULE_ROOT &&
	    caller_register(frame, &machine, ra_column(frame), &ra) != UNDEFINED)
		return true;
	return (first && first->flags & UW_RULE_INFERRED) ||
	       (last && last->flags & UW_RULE_INFERRED);
}

/* Return: where the row ends. */
static u64 check_row(Dwarf_Frame *frame, u64 start)
{
	const struct uw_rule *first = uw_table_find(table, start), *last;
	Dwarf_Addr end;
	Dwarf_Op *ops;
	bool varies;
	size_t nr;

	dwarf_frame_info(frame, NULL, &end, NULL);
	if (dwarf_frame_cfa(frame, &ops, &nr)) {
		if (!first || first->kind != UW_RULE_STEP)
			wrong(start, "no rule");
		counts.unjudged++;
		return end;
	}

	last = uw_table_find(table, end - 1);
	if (extended && is_fixed_up(frame, first, last)) {
		counts.fixed_rows++;
		return end;
	}

	varies = check_address(frame, start, first);
	for (u64 pc = start + 1; pc < end; pc++) {
		const struct uw_rule *rule = uw_table_find(table, pc);

		if (varies || rule != first)
			check_address(frame, pc, rule);
	}
	counts.rows++;
	counts.gaps += !first;
	return end;
}

static void check_without_cfi(u64 pc)
{
	const struct uw_rule *rule = uw_table_find(table, pc);

	if (!rule || (extended && (rule->flags & UW_RULE_INFERRED || rule->kind >= UW_RULE_STOP)))
		return;
	if (extended && (rule->kind == UW_RULE_ROOT || rule->flags & UW_RULE_ROOT_IN_CHILD))
		counts.root_bytes++;
	else
		wrong(pc, "a rule where there is no CFI");
}

static void check_code(Dwarf_CFI *cfi, Dwarf_CFI *debug_cfi, u64 pc, u64 end)
{
	while (pc < end) {
		Dwarf_Frame *frame;

		if (dwarf_cfi_addrframe(cfi, pc, &frame) &&
		    dwarf_cfi_addrframe(debug_cfi, pc, &frame)) {
			check_without_cfi(pc++);
		} else {
			pc = check_row(frame, pc);
			free(frame);
		}
	}
}

int main(int argc, char **argv)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };
	GElf_Phdr segment;
	Dwarf_CFI *cfi;
	Dwarf *dwarf;
	Dwfl *dwfl;
	Elf *elf;

	if (argc != 4)
		errx(2, "usage: compare_libdw standard|extended FILE TABLE");
	extended = !strcmp(argv[1], "extended");
	table = load_table(argv[3]);

	elf_version(EV_CURRENT);
	elf = elf_begin(open(argv[2], O_RDONLY), ELF_C_READ_MMAP, NULL);
	cfi = dwarf_getcfi_elf(elf);
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!cfi && !dwarf_getcfi(dwarf))
		errx(1, "%s: libdw finds no CFI", argv[2]);
	if (gelf_getclass(elf) == ELFCLASS32)
		choose_i386();

	dwfl = dwfl_begin(&callbacks);
	symbols = dwfl_report_elf(dwfl, argv[2], argv[2], -1, 0, true);
	dwfl_report_end(dwfl, NULL, NULL);

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			check_code(cfi, dwarf_getcfi(dwarf), segment.p_vaddr,
				   segment.p_vaddr + segment.p_filesz);
	}
	printf("rows=%zu gaps=%zu unjudged=%zu root_bytes=%zu fixed_rows=%zu wrong=%zu\n",
	       counts.rows, counts.gaps, counts.unjudged, counts.root_bytes, counts.fixed_rows,
	       counts.wrong);

	dwfl_end(dwfl);
	dwarf_end(dwarf);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	return counts.wrong || !counts.rows;
}
