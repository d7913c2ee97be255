// SPDX-License-Identifier: GPL-2.0
#include "convert.h"
#include "eh_frame_load.h"
#include "roots.h"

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

/* Adds what is known of code between FDEs. @before_root: the next FDE begins as a root. */
static void add_gap(struct sframe_writer *writer, const struct elf_file *file, u64 start, u64 end,
		    bool before_root)
{
	struct cfi_row row;

	if (root_at_entry(file, start, end, &row) ||
	    (before_root && root_in_clone(file, start, end, &row))) {
		add_row(writer, &row);
		sframe_end_function(writer);
	}
}

/* Return: the number of FDEs whose program is malformed. */
static size_t add_functions(struct sframe_writer *writer, const struct elf_file *file,
			    const struct eh_frame *eh_frame, bool fill_gaps)
{
	size_t nr_malformed = 0;
	u64 covered = 0;

	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		struct cfi_run run;
		struct cfi_row row;

		eh_frame_start(eh_frame, &eh_frame->fdes[i], &run);
		while (cfi_next_row(&run, &row)) {
			if (fill_gaps && row.start > covered)
				add_gap(writer, file, covered, row.start,
					row.rule.kind == UW_RULE_ROOT);
			add_row(writer, &row);
			covered = row.end;
		}
		sframe_end_function(writer);
		nr_malformed += run.program.failed;
	}
	if (fill_gaps)
		add_gap(writer, file, covered, UINT64_MAX, false);
	return nr_malformed;
}

static bool encode(const struct elf_file *file, const struct eh_frame *eh_frame, bool extended,
		   struct conversion *result, struct error *error)
{
	struct sframe_writer *writer = sframe_writer_new(file->arch, extended);
	bool ok;

	if (!writer)
		return fail(error, "out of memory");

	result->has_eh_frame = reader_left(&eh_frame->section);
	result->nr_malformed = eh_frame->nr_malformed;
	if (result->has_eh_frame)
		result->nr_malformed += add_functions(writer, file, eh_frame, extended);

	ok = sframe_finish(writer, &result->section, &result->counts, error);
	sframe_writer_free(writer);
	return ok;
}

/**
 * convert() - make SFrame for section address 0 and the file's virtual addresses
 * @file: the file
 * @extended: write what the module gets, not what other readers know
 * @result: zeroed by the caller, who frees its section whatever the result
 * @error: the cause of a failure
 *
 * Return: whether it worked.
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
