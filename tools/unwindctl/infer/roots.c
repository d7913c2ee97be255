// SPDX-License-Identifier: GPL-2.0
/* Marks the outermost frames that have no CFI to say so: the entry point, and clone()'s child. */
#include "cfi/code_ranges.h"
#include "elf/elf_file.h"
#include "infer.h"

/* Enough for the entry code of glibc's ld.so, which has no symbol once it is stripped. */
#define MAX_ENTRY_SIZE	96
/* Enough for the function that musl's loader jumps to from its entry code. */
#define MAX_NEXT_SIZE	1024

/* Older linkers give a library an entry point too: whatever comes first in its text. */
static bool is_plain_library(const struct elf_file *file)
{
	GElf_Phdr segment;
	Elf_Data *data;
	GElf_Dyn tag;

	if (elf_file_segment(file, PT_INTERP, &segment) ||
	    !elf_file_segment(file, PT_DYNAMIC, &segment))
		return false;

	data = elf_getdata_rawchunk(file->elf, segment.p_offset, segment.p_filesz, ELF_T_DYN);
	for (int i = 0; gelf_getdyn(data, i, &tag) && tag.d_tag != DT_NULL; i++) {
		if (tag.d_tag == DT_NEEDED)
			return true;
	}
	return false;
}

static void bound_by_symbol(const GElf_Sym *symbol, void *context)
{
	u8 type = GELF_ST_TYPE(symbol->st_info);
	struct range *code = context;

	/* Only a function symbol ends the entry code: ld.so has a plain label halfway. */
	if (symbol->st_value > code->start && type == STT_FUNC)
		code->end = min(code->end, symbol->st_value);
	else if (symbol->st_value == code->start && symbol->st_size && type != STT_TLS)
		code->end = code->start + min(code->end - code->start, symbol->st_size);
}

static bool writes_link_register(const struct arch *arch, const struct instruction *instruction)
{
	for (int i = 0; i < instruction->nr_effects; i++) {
		const struct effect *effect = &instruction->effects[i];

		if (effect->reg == arch->ra && effect->kind != EFFECT_STORE)
			return true;
	}
	return instruction->control == CONTROL_CALL || instruction->clobbered & BIT_ULL(arch->ra);
}

/*
 * Ends @code where its control flow ends, since a stripped program has no symbol to mark the next
 * function. In musl, that is the function which the entry code calls.
 * Return: the target of a final jump that passes no return address, and so is a root too; else 0.
 */
static u64 bound_by_flow(struct gaps *gaps, struct range *code)
{
	const struct arch *arch = gaps->file->arch;
	u64 address = code->start, furthest_branch = 0, next_root = 0;
	bool link_is_stale = arch_has_link_register(arch);
	struct instruction instruction;

	while (address < code->end && gaps_decode(gaps, address, &instruction)) {
		u64 target = instruction.target;
		struct cell *callee;
		bool jumps_out;

		address += instruction.size;
		if (instruction.control == CONTROL_BRANCH) {
			furthest_branch = max(furthest_branch, target);
		} else if (instruction.control == CONTROL_CALL && target >= address &&
			   target < code->end) {
			code->end = target;
		} else if (instruction_ends_block(&instruction) && address > furthest_branch) {
			code->end = min(code->end, address);
		}

		/* musl only jumps: on arm64 with the link register cleared, on s390x not. */
		link_is_stale = link_is_stale && !writes_link_register(arch, &instruction);
		jumps_out = instruction.control == CONTROL_JUMP && arch_has_link_register(arch) &&
			    (target < code->start || target >= code->end);
		if (jumps_out && link_is_stale) {
			next_root = target;
		} else if (jumps_out || instruction.control == CONTROL_CALL) {
			callee = gaps_cell(gaps, target);
			if (callee)
				callee->evidence = EVIDENCE_CALL;
		}
	}
	return next_root;
}

/* Return: as bound_by_flow(). */
static u64 mark_outermost(struct gaps *gaps, u64 start, u64 max_size)
{
	const struct gap *gap = gaps_find(gaps, start);
	struct range code = { .start = start };
	u64 next_root;

	if (!start || !gap)
		return 0;

	code.end = start + min(gap->end - start, max_size);
	visit_symbols(gaps->file, bound_by_symbol, &code);
	next_root = bound_by_flow(gaps, &code);
	gaps_set_rule(gaps, code.start, code.end, &gaps->rules->rules[CELL_ROOT]);
	return next_root;
}

static void mark_entry(struct gaps *gaps)
{
	u64 entry = gaps->file->header.e_entry;

	if (!entry || is_plain_library(gaps->file))
		return;

	gaps->second_root = mark_outermost(gaps, entry, MAX_ENTRY_SIZE);
	mark_outermost(gaps, gaps->second_root, MAX_NEXT_SIZE);
}

static bool begins_as_root(const struct eh_frame *eh_frame, const struct eh_frame_fde *fde)
{
	struct cfi_run run;
	struct cfi_row row;

	eh_frame_start(eh_frame, fde, &run);
	return cfi_next_row(&run, &row) && row.rule.kind == UW_RULE_ROOT;
}

/*
 * Parent and child run the same few instructions after clone's system call, so
 * glibc gives them no CFI. The child's own code follows, and is marked as a root.
 */
static void mark_clone(struct gaps *gaps, const struct gap *gap, const struct eh_frame_fde *next)
{
	const struct arch *arch = gaps->file->arch;
	u64 size = gap->end - gap->start;
	u8 code[ARCH_MAX_CLONE_GAP];
	struct uw_rule rule;

	if (size > sizeof(code) || !begins_as_root(gaps->eh_frame, next) ||
	    !elf_file_read_code(gaps->file, gap->start, size, code) ||
	    !arch->is_clone_gap(code, size))
		return;

	rule = arch_entry_rule(arch);
	rule.flags = UW_RULE_ROOT_IN_CHILD;
	gaps_set_rule(gaps, gap->start, gap->end, &rule);
}

void mark_roots(struct gaps *gaps)
{
	const struct eh_frame *eh_frame = gaps->eh_frame;
	size_t next = 0;

	mark_entry(gaps);
	for (size_t i = 0; gaps->file->arch->is_clone_gap && i < gaps->nr; i++) {
		const struct gap *gap = &gaps->list[i];

		while (next < eh_frame->nr_fdes && eh_frame->fdes[next].start < gap->end)
			next++;
		if (next < eh_frame->nr_fdes && eh_frame->fdes[next].start == gap->end)
			mark_clone(gaps, gap, &eh_frame->fdes[next]);
	}
}
