// SPDX-License-Identifier: GPL-2.0
/* The converter's main loop: turns FDEs into SFrame, with fix-ups and inferred rules. */
#include "cfi/code_ranges.h"
#include "cfi/eh_frame.h"
#include "convert.h"
#include "fixups/fixups.h"
#include "infer/infer.h"

/* A prologue has one row before the registers are saved, and one before SP is moved. */
#define PROLOGUE_ROWS	2

static void add_stubs(struct sframe_writer *writer, const struct cfi_row *row)
{
	struct uw_rule rules[UINT8_MAX];

	/* The CFI counts from aligned addresses, but SFrame from the function's start. */
	for (unsigned int i = 0; i < row->stubs.size; i++) {
		rules[i] = row->rule;
		if ((row->start + i) % row->stubs.size >= row->stubs.push_end)
			rules[i].cfa.offset += row->stubs.pushed;
	}
	sframe_add_stubs(writer, row->start, row->end, rules, row->stubs.size);
}

static void add_row(struct sframe_writer *writer, const struct cfi_row *row)
{
	if (row->stubs.size)
		add_stubs(writer, row);
	else
		sframe_add_range(writer, row->start, row->end, &row->rule);
}

static void add_row_with_stops(struct sframe_writer *writer, struct cfi_row *row,
			       const struct clobbered *clobbered)
{
	static const struct uw_rule stop = { .kind = UW_RULE_STOP };

	for (unsigned int i = 0; i < clobbered->nr; i++) {
		u64 start = max(row->start, clobbered->ranges[i].start);
		u64 end = min(row->end, clobbered->ranges[i].end);

		if (start >= end)
			continue;
		if (row->start < start)
			sframe_add_range(writer, row->start, start, &row->rule);
		sframe_add_range(writer, start, end, &stop);
		row->start = end;
	}
	if (row->start < row->end)
		add_row(writer, row);
}

static void add_function(struct sframe_writer *writer, const struct elf_file *file,
			 const struct eh_frame_fde *fde, struct cfi_run *run, bool fix_up)
{
	struct clobbered clobbered = {};
	struct cfi_row rows[2], rest;
	bool more = cfi_next_row(run, &rows[0]);
	bool had_copied_link = false;

	sframe_choose_key(writer, run->cie->key_b);
	for (unsigned int i = 0; more; i++) {
		struct cfi_row *row = &rows[i % 2], *next = &rows[!(i % 2)];
		bool split = false;

		more = cfi_next_row(run, next);
		fix_context_switch(file->arch, row);
		if (fix_up && arch_has_link_register(file->arch)) {
			fix_lazy_binding(file->arch, row, more ? next : NULL);
			if (more) {
				fix_entry_point(file, row, next);
				fix_early_release(file->arch, row, next);
				fix_copied_link(file->arch, row, next);
			}
			find_clobbered(file, fde, &row->rule, &clobbered);
			/* Few functions keep their return address in a scratch register. */
			split = !more && had_copied_link && fix_clone(file, row, &rest);
			had_copied_link = row->rule.ra.op == UW_OP_VALUE &&
					  row->rule.ra.base != file->arch->ra;
		}
		split = fix_up && (split || fix_realigned_epilogue(file, row, &rest) ||
				   (more && fix_unwinder(file, row, next, &rest)) ||
				   (!more && i <= PROLOGUE_ROWS && fix_longjmp(file, row, &rest)));
		add_row_with_stops(writer, row, &clobbered);
		if (split)
			add_row(writer, &rest);
	}
	sframe_end_function(writer);
}

/* Return: the number of FDEs whose program is malformed. */
static size_t add_functions(struct sframe_writer *writer, const struct elf_file *file,
			    const struct eh_frame *eh_frame, struct gap_output *gaps)
{
	size_t nr_malformed = 0;

	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		struct cfi_run run;

		if (gaps)
			gap_output_until(gaps, eh_frame->fdes[i].start);
		eh_frame_start(eh_frame, &eh_frame->fdes[i], &run);
		add_function(writer, file, &eh_frame->fdes[i], &run, gaps);
		nr_malformed += run.program.failed;
	}
	if (gaps)
		gap_output_until(gaps, UINT64_MAX);
	return nr_malformed;
}

/* Return: false if memory ran out. */
static bool add_functions_and_gaps(struct sframe_writer *writer, const struct elf_file *file,
				   struct eh_frame *eh_frame, struct conversion *result)
{
	struct buffer false_leaves = {}, covered = {};
	struct gaps gaps;
	struct gap_output output = {
		.gaps = &gaps,
		.writer = writer,
		.uncovered = result->uncovered,
	};
	bool ok;

	/*
	 * List the file's own SFrame before the false leaves are removed. The assembler made it
	 * from the same wrong CFI, so it must not count as covering them.
	 */
	list_own_sframe(file, eh_frame, &covered);
	remove_false_leaves(file, eh_frame, &false_leaves);
	add_fde_ranges(eh_frame, &covered);
	ok = gaps_init(&gaps, file, eh_frame, &covered) && !false_leaves.failed;
	buffer_free(&covered);
	if (ok) {
		mark_false_leaves(&gaps, &false_leaves);
		mark_roots(&gaps);
		/* Where there is a link register, Go has a calling convention of its own. */
		if (!gaps.is_go || !arch_has_link_register(file->arch))
			infer(&gaps);
		result->nr_malformed += add_functions(writer, file, eh_frame, &output);
		ok = !gaps.out_of_memory && !(result->uncovered && result->uncovered->failed);
	}
	gaps_free(&gaps);
	buffer_free(&false_leaves);
	return ok;
}

static bool encode(const struct elf_file *file, struct eh_frame *eh_frame, bool extended,
		   struct conversion *result, struct error *error)
{
	struct sframe_writer *writer = sframe_writer_new(file->arch, extended);
	bool ok = true;

	if (!writer)
		return fail(error, "out of memory");

	result->has_eh_frame = reader_left(&eh_frame->section);
	result->nr_malformed = eh_frame->nr_malformed;
	if (!extended)
		result->nr_malformed += add_functions(writer, file, eh_frame, NULL);
	else if (!add_functions_and_gaps(writer, file, eh_frame, result))
		ok = fail(error, "out of memory");

	ok = ok && sframe_finish(writer, &result->section, &result->counts, error);
	sframe_writer_free(writer);
	return ok;
}

/*
 * Makes SFrame for section address 0 and the file's virtual addresses. @extended selects the
 * format that the module gets over the standard one. The caller zeroes @result, and frees its
 * section even after a failure.
 */
bool convert(const struct elf_file *file, bool extended, struct conversion *result,
	     struct error *error)
{
	struct eh_frame eh_frame = { .arch = file->arch };
	struct buffer bytes = {};
	bool ok;

	ok = eh_frame_load(file, &bytes, &eh_frame.section, error) &&
	     eh_frame_index(&eh_frame, &file->code, error) &&
	     encode(file, &eh_frame, extended, result, error);

	eh_frame_free(&eh_frame);
	buffer_free(&bytes);
	return ok;
}
