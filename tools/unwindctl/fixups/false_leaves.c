// SPDX-License-Identifier: GPL-2.0
/* Finds the functions whose CFI states no frame or another one than their code makes. */
#include "fixups.h"
#include "infer/frame_state.h"

/* Each check reads from the file, so their number is limited for large C++ programs. */
#define MAX_CHECKED_LEAVES	4096
#define MIN_LEAF_SIZE		16
#define HEAD_SIZE		1024
#define HEAD_INSTRUCTIONS	6

struct false_leaf {
	u64 start;
	u32 size;
	bool has_record;
	bool is_fiber_base;
	bool has_override;
	struct rule_override override;
};

/* Whether the FDE says that the frame is empty throughout. */
static bool claims_leaf(const struct eh_frame *eh_frame, const struct eh_frame_fde *fde)
{
	struct uw_rule entry;
	struct cfi_run run;
	struct cfi_row row;

	/* The program may be padded to a word. */
	if (fde->size < MIN_LEAF_SIZE || fde->program_size >= sizeof(u64))
		return false;
	entry = arch_entry_rule(eh_frame->arch);
	eh_frame_start(eh_frame, fde, &run);
	while (cfi_next_row(&run, &row)) {
		if (memcmp(&row.rule, &entry, sizeof(entry)))
			return false;
	}
	return true;
}

/* Looks at the first instructions, or with @anywhere at all, for one that moves SP. */
static bool makes_frame(const struct arch *arch, const u8 *code, size_t size, bool anywhere)
{
	struct frame_state state = frame_state_at_entry(arch);
	struct instruction instruction;
	size_t offset = 0;

	for (int i = 0; offset < size; i++, offset += instruction.size) {
		if (!arch->decode(code + offset, size - offset, offset, &instruction))
			return false;
		if (!anywhere && (i == HEAD_INSTRUCTIONS || instruction.control != CONTROL_NEXT))
			return false;
		if (instruction.control != CONTROL_NEXT)
			continue;
		if (!frame_state_step(arch, &state, &instruction))
			return false;
		if (state.sp != arch->entry_depth)
			return true;
	}
	return false;
}

static bool is_false_leaf(const struct elf_file *file, struct false_leaf *leaf, bool thorough)
{
	size_t size = min_t(size_t, leaf->size, HEAD_SIZE);
	u8 head[HEAD_SIZE];

	if (!elf_file_read_code(file, leaf->start, size, head))
		return false;
	leaf->is_fiber_base = file->arch->is_fiber_base(head, size);
	leaf->has_override = file->arch->find_override &&
			     file->arch->find_override(head, size, &leaf->override);
	return leaf->is_fiber_base || leaf->has_override ||
	       makes_frame(file->arch, head, size, thorough);
}

/*
 * Hand-written assembly may have an empty FDE only because a macro opens one for each function.
 * If the code is plainly no leaf, or makes a frame record that the CFI does not go by, its FDE is
 * removed so that inference handles it. The search starts from the end, where a static program
 * has its C library.
 */
void remove_false_leaves(const struct elf_file *file, struct eh_frame *eh_frame,
			 struct buffer *removed)
{
	struct eh_frame_fde *fdes = eh_frame->fdes;
	bool checks_records = is_worth_checking_records(file, eh_frame);
	/* Decoding is slow. Code for i386 is short of registers, and pushes at any point. */
	bool thorough = file->arch->word == sizeof(u32) ||
			(!arch_has_link_register(file->arch) &&
			 eh_frame->nr_fdes <= SMALL_FILE_FDES);
	size_t nr_checked = 0, kept = 0;

	for (size_t i = eh_frame->nr_fdes; i-- && nr_checked < MAX_CHECKED_LEAVES;) {
		struct false_leaf leaf = { .start = fdes[i].start, .size = fdes[i].size };
		bool may_have_record = checks_records && !agrees_with_record(eh_frame, &fdes[i]);
		bool may_be_false = claims_leaf(eh_frame, &fdes[i]);

		nr_checked += may_have_record || may_be_false;
		leaf.has_record = may_have_record && makes_record(file, &fdes[i]);
		if (leaf.has_record || (may_be_false && is_false_leaf(file, &leaf, thorough))) {
			buffer_append(removed, &leaf, sizeof(leaf));
			fdes[i].size = 0;
		}
	}

	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		if (fdes[i].size)
			fdes[kept++] = fdes[i];
	}
	eh_frame->nr_fdes = kept;
}

static void mark_false_leaf(struct gaps *gaps, const struct false_leaf *leaf)
{
	const struct rule_override *middle = &leaf->override;
	struct uw_rule rule = arch_entry_rule(gaps->file->arch);
	u64 start = leaf->start, end = start + leaf->size;
	struct cell *cell = gaps_cell(gaps, start);

	if (leaf->is_fiber_base) {
		rule = gaps->rules->rules[CELL_ROOT];
		/*
		 * A fiber returns to this function's start, so the walker looks up the byte
		 * before.
		 */
		gaps_set_rule(gaps, start - 1, start, &rule);
		gaps_set_rule(gaps, start, end, &rule);
	} else if (leaf->has_override) {
		rule.flags = UW_RULE_INFERRED;
		gaps_set_rule(gaps, start, start + middle->start, &rule);
		gaps_set_rule(gaps, start + middle->start, start + middle->end, &middle->rule);
		gaps_set_rule(gaps, start + middle->end, end, &rule);
	} else if (cell) {
		cell->evidence = leaf->has_record ? EVIDENCE_CALL : EVIDENCE_SYMBOL;
	}
}

void mark_false_leaves(struct gaps *gaps, const struct buffer *removed)
{
	const struct false_leaf *leaves = removed->data;

	for (size_t i = 0; i < removed->size / sizeof(*leaves); i++)
		mark_false_leaf(gaps, &leaves[i]);
}
