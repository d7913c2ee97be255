// SPDX-License-Identifier: GPL-2.0
/*
 * compare_inferred FILE TABLE: TABLE was made from a copy of FILE without CFI.
 * Checks each byte that has a rule against libdw's reading of the real CFI.
 * Prints each stretch that differs as "START END WHAT", and then counts.
 */
#include <dwarf.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>

#include "evaluate.h"
#include "load_table.h"

static const struct uw_table *table;

static struct {
	size_t bytes;		/* bytes of code that have CFI */
	size_t inferred;
	size_t unjudged;	/* the CFA is based on different registers */
	size_t lost_fp;
	size_t wrong;
} counts;

enum verdict { RIGHT, UNJUDGED, WRONG_CFA, WRONG_RA, WRONG_FP, WRONG_SAVED };

/* Return: how far below the CFA libdw has @reg; 0 if it is unchanged, -1 if elsewhere. */
static s64 true_depth(Dwarf_Frame *frame, int reg)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr))
		errx(1, "%s", dwarf_errmsg(-1));
	if (!nr)
		return 0;
	if (nr == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		return -ops[1].number;
	return -1;
}

/*
 * Just after a save or a restore, a register's value is both in the register and in its
 * slot, and compilers update the CFI late or never. So only two disagreements count: different
 * slots, and a rule that says "unchanged" while the CFI's slot is still inside the frame.
 */
static bool place_agrees(Dwarf_Frame *frame, int reg, s64 depth, const struct uw_rule *rule)
{
	s64 truth = true_depth(frame, reg);

	if (truth <= 0 || depth)
		return truth <= 0 || depth == truth;
	return rule->cfa.base == isa->sp && truth > rule->cfa.offset;
}

/* Where the rule has @reg in another register, libdw has it there too, or unchanged. */
static bool register_agrees(Dwarf_Frame *frame, int reg, struct uw_formula formula)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (formula.op != UW_OP_VALUE || formula.base == reg)
		return true;
	return !dwarf_frame_register(frame, reg, room, &ops, &nr) &&
	       (!nr || (ops[0].atom == DW_OP_regx && ops[0].number == formula.base));
}

static enum verdict judge_registers(Dwarf_Frame *frame, const struct uw_rule *rule)
{
	if (!register_agrees(frame, isa->ra, rule->ra))
		return WRONG_RA;
	if (!register_agrees(frame, isa->fp, rule->fp))
		return WRONG_FP;
	if (isa->has_link_register && !place_agrees(frame, isa->ra, -rule->ra.offset, rule))
		return WRONG_RA;
	if (rule->fp.op != UW_OP_UNKNOWN && !place_agrees(frame, isa->fp, -rule->fp.offset, rule))
		return WRONG_FP;

	for (size_t i = 0; i < isa->nr_saved; i++) {
		u32 place = rule->saved >> i * UW_SAVED_BITS & UW_SAVED_MAX;

		/* Compare only slots: "unchanged" and "unknown" may both stand for a saved one. */
		if (place > UW_SAVED_UNCHANGED &&
		    !place_agrees(frame, isa->saved[i], 8 * place, rule))
			return WRONG_SAVED;
	}
	return RIGHT;
}

/* GCC for s390x may release the frame in the CFI while SP is still in another register. */
static bool may_be_released_early(Dwarf_Frame *frame, const struct machine *machine)
{
	struct uw_rule empty = { .cfa = UW_VALUE(isa->sp, isa->cfa_above_sp) };
	Dwarf_Op room[3], *ops;
	size_t nr;

	return evaluate_cfa(machine, &empty) == machine->cfa &&
	       !dwarf_frame_register(frame, isa->sp, room, &ops, &nr) &&
	       nr && ops[0].atom == DW_OP_regx;
}

static enum verdict judge(Dwarf_Frame *frame, u64 pc, const struct uw_rule *found)
{
	const struct uw_rule renumbered = with_dwarf_numbers(*found), *rule = &renumbered;
	struct machine machine = { .pc = pc };
	Dwarf_Op *ops;
	bool signal;
	size_t nr;

	/* The walker recognises a signal trampoline before it asks a table. */
	dwarf_frame_info(frame, NULL, NULL, &signal);
	if (signal || dwarf_frame_cfa(frame, &ops, &nr) ||
	    !evaluate_dwarf(&machine, ops, nr, &machine.cfa))
		return UNJUDGED;
	if (evaluate_cfa(&machine, rule) == machine.cfa)
		return judge_registers(frame, rule);
	if (may_be_released_early(frame, &machine))
		return UNJUDGED;

	/* The CFI uses SP and the rule FP. They agree if FP points at the saved FP. */
	if (nr == 1 && ops[0].number == isa->sp && rule->cfa.base == isa->fp)
		return true_depth(frame, isa->fp) == rule->cfa.offset ? RIGHT : WRONG_CFA;
	return nr == 1 && ops[0].number == rule->cfa.base ? WRONG_CFA : UNJUDGED;
}

static void check_row(Dwarf_Frame *frame, u64 pc, u64 end)
{
	static const char *const names[] = {
		[WRONG_CFA] = "cfa", [WRONG_RA] = "ra", [WRONG_FP] = "fp", [WRONG_SAVED] = "saved",
	};

	counts.bytes += end - pc;
	while (pc < end) {
		const struct uw_rule *rule = uw_table_find(table, pc);
		enum verdict verdict;
		u64 start = pc++;

		if (!rule || rule->kind != UW_RULE_STEP)
			continue;
		while (pc < end && uw_table_find(table, pc) == rule)
			pc++;

		verdict = judge(frame, start, rule);
		if (verdict == RIGHT)
			verdict = judge(frame, pc - 1, rule);
		counts.inferred += pc - start;
		if (rule->fp.op == UW_OP_UNKNOWN)
			counts.lost_fp += pc - start;
		if (verdict == UNJUDGED) {
			counts.unjudged += pc - start;
		} else if (verdict != RIGHT) {
			counts.wrong += pc - start;
			printf("%llx %llx %s\n", start, pc, names[verdict]);
		}
	}
}

static void check_code(Dwarf_CFI *cfi, u64 pc, u64 end)
{
	while (pc < end) {
		Dwarf_Addr row_end = pc + 1;
		Dwarf_Frame *frame;

		if (!dwarf_cfi_addrframe(cfi, pc, &frame)) {
			dwarf_frame_info(frame, NULL, &row_end, NULL);
			check_row(frame, pc, row_end);
			free(frame);
		}
		pc = row_end;
	}
}

int main(int argc, char **argv)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr section;
	Dwarf_CFI *cfi;
	Elf *elf;

	if (argc != 3)
		errx(2, "usage: compare_inferred FILE TABLE");
	table = load_table(argv[2]);

	elf_version(EV_CURRENT);
	elf = elf_begin(open(argv[1], O_RDONLY), ELF_C_READ_MMAP, NULL);
	cfi = dwarf_getcfi_elf(elf);
	if (!cfi)
		errx(1, "%s: libdw finds no CFI", argv[1]);
	if (gelf_getclass(elf) == ELFCLASS32)
		choose_i386();

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &section)) {
		if (section.sh_flags & SHF_EXECINSTR)
			check_code(cfi, section.sh_addr, section.sh_addr + section.sh_size);
	}
	printf("bytes=%zu inferred=%zu unjudged=%zu lost_fp=%zu wrong=%zu\n", counts.bytes,
	       counts.inferred, counts.unjudged, counts.lost_fp, counts.wrong);

	dwarf_cfi_end(cfi);
	elf_end(elf);
	return 0;
}
