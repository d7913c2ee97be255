// SPDX-License-Identifier: GPL-2.0
/* The converter's main loop: turns FDEs into SFrame, with fix-ups and inferred rules. */
#include "cfi/code_ranges.h"
#include "cfi/eh_frame.h"
#include "convert.h"
#include "fixups/fixups.h"
#include "go/rules.h"
#include "infer/infer.h"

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
	static const struct uw_rule stop = { .kind = UW_RULE_CLOBBERED };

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
	struct function_fixups fixups = { .file = file, .fde = fde };
	struct cfi_row rows[2], rest;
	bool more = cfi_next_row(run, &rows[0]);

	sframe_choose_key(writer, run->cie->key_b);
	for (unsigned int i = 0; more; i++) {
		struct cfi_row *row = &rows[i % 2], *next = &rows[!(i % 2)];
		bool split;

		more = cfi_next_row(run, next);
		fix_context_switch(file->arch, row);
		split = fix_up && fix_row(&fixups, row, more ? next : NULL, &rest);
		add_row_with_stops(writer, row, &fixups.clobbered);
		if (split)
			add_row(writer, &rest);
	}
	sframe_end_function(writer);
}

/* What extended output has besides the FDEs. All three are written in the order of addresses. */
struct others {
	struct gap_output gaps;
	struct go_output go;
};

static void add_others_until(struct others *others, u64 address)
{
	const struct go_function *function;

	while ((function = go_output_next(&others->go)) && function->start < address) {
		gap_output_until(&others->gaps, function->start);
		go_output_function(&others->go, others->gaps.writer);
	}
	gap_output_until(&others->gaps, address);
}

/* The compiler that wrote the FDE could not know that nothing calls the function. */
static bool add_if_root(struct sframe_writer *writer, const struct gaps *gaps,
			const struct eh_frame_fde *fde)
{
	static const struct uw_rule root = { .kind = UW_RULE_ROOT };

	if (!gaps->second_root || fde->start != gaps->second_root)
		return false;

	sframe_add_range(writer, fde->start, fde->start + fde->size, &root);
	sframe_end_function(writer);
	return true;
}

/* Return: the number of FDEs whose program is malformed. */
static size_t add_functions(struct sframe_writer *writer, const struct elf_file *file,
			    const struct eh_frame *eh_frame, struct others *others)
{
	size_t nr_malformed = 0;

	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		struct cfi_run run;

		if (others)
			add_others_until(others, eh_frame->fdes[i].start);
		if (others && add_if_root(writer, others->gaps.gaps, &eh_frame->fdes[i]))
			continue;
		eh_frame_start(eh_frame, &eh_frame->fdes[i], &run);
		add_function(writer, file, &eh_frame->fdes[i], &run, others);
		nr_malformed += run.program.failed;
	}
	if (others)
		add_others_until(others, UINT64_MAX);
	return nr_malformed;
}

static void add_go_ranges(const struct pclntab *go, struct buffer *ranges)
{
	for (size_t i = 0; i < go->nr_functions; i++) {
		const struct go_function *function = &go->functions[i];
		struct range range = { function->start, function->start + function->size };

		buffer_append(ranges, &range, sizeof(range));
	}
}

/* Return: false if memory ran out. */
static bool add_functions_and_gaps(struct sframe_writer *writer, const struct elf_file *file,
				   struct eh_frame *eh_frame, struct pclntab *go,
				   struct conversion *result)
{
	struct buffer false_leaves = {}, covered = {};
	struct gaps gaps;
	struct others others = {
		.gaps = { .gaps = &gaps, .writer = writer, .uncovered = result->uncovered },
	};
	GElf_Shdr section;
	bool ok;

	/*
	 * List the file's own SFrame before the false leaves are removed. The assembler made it
	 * from the same wrong CFI, so it must not count as covering them.
	 */
	list_own_sframe(file, eh_frame, &covered);
	go_choose_functions(go, eh_frame);
	add_go_ranges(go, &covered);
	remove_false_leaves(file, eh_frame, &false_leaves);
	add_fde_ranges(eh_frame, &covered);
	ok = gaps_init(&gaps, file, eh_frame, &covered) && !false_leaves.failed;
	buffer_free(&covered);
	if (ok) {
		mark_false_leaves(&gaps, &false_leaves);
		mark_roots(&gaps);
		mark_traces(&gaps);
		/* An older Go has a calling convention of its own, and only its frame pointers. */
		if (go->nr_functions || !elf_file_section(file, ".go.buildinfo", &section))
			infer(&gaps);
		go_output_init(&others.go, go, file);
		result->nr_malformed += add_functions(writer, file, eh_frame, &others);
		ok = !gaps.out_of_memory && !(result->uncovered && result->uncovered->failed);
	}
	gaps_free(&gaps);
	buffer_free(&false_leaves);
	return ok;
}

static bool add_all(struct sframe_writer *writer, const struct elf_file *file,
		    struct eh_frame *eh_frame, struct conversion *result, struct error *error)
{
	struct pclntab go;
	bool ok = pclntab_load(&go, file, error) &&
		  (add_functions_and_gaps(writer, file, eh_frame, &go, result) ||
		   fail(error, "out of memory"));

	result->has_source |= go.nr_functions;
	if (result->go_ranges)
		add_go_ranges(&go, result->go_ranges);
	pclntab_free(&go);
	return ok;
}

static bool encode(const struct elf_file *file, struct eh_frame *eh_frame, bool extended,
		   struct conversion *result, struct error *error)
{
	struct sframe_writer *writer = sframe_writer_new(file->arch, extended);
	bool ok = true;

	if (!writer)
		return fail(error, "out of memory");

	result->has_source = reader_left(&eh_frame->section) ||
			     reader_left(&eh_frame->debug_section);
	result->nr_malformed = eh_frame->nr_malformed;
	if (extended)
		ok = add_all(writer, file, eh_frame, result, error);
	else
		result->nr_malformed += add_functions(writer, file, eh_frame, NULL);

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
	struct eh_frame eh_frame = {};
	struct buffer bytes = {};
	bool ok;

	if (!extended && file->arch->word != sizeof(u64))
		return fail(error,
			    "a 32-bit file: SFrame has no ABI for it, so only --extended works");

	ok = eh_frame_load(file, &bytes, &eh_frame, error) &&
	     eh_frame_index(&eh_frame, &file->code, error) &&
	     encode(file, &eh_frame, extended, result, error);

	eh_frame_free(&eh_frame);
	buffer_free(&bytes);
	return ok;
}
