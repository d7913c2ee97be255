// SPDX-License-Identifier: GPL-2.0
/* Builds the table that the module would make for a file, using the module's own code. */
#include <unistd.h>

#include "cfi/code_ranges.h"
#include "input.h"
#include "table_build.h"
#include "target.h"

static void list_rows(const struct uw_table *table, struct spans *rows)
{
	u64 start = table->start;

	for (u32 i = 1; i < table->nr_rows; i++) {
		const struct uw_rule *rule = uw_table_find(table, start);
		u64 end = uw_table_row_start(table, i);

		if (rule)
			spans_add(rows, start, end, rule);
		start = end;
	}
}

/* Replaces the target's table, unless there is a fault. */
static enum uw_fault build(struct target *target, struct uw_section *sections, unsigned int nr)
{
	const struct uw_table_spec spec = {
		.abi = target->machine->arch->abi,
		.code_end = UINT64_MAX,
		.max_rows = UW_TABLE_MAX_ROWS,
	};
	struct uw_function_list list = {};
	struct uw_table *table;
	enum uw_fault fault;

	fault = uw_list_functions(sections, nr, &spec, &list) ?:
		uw_table_build(sections, nr, &spec, &table);
	if (!fault) {
		uw_table_free(target->table);
		target->table = table;
		target->functions.buffer.size = 0;
		for (u32 i = 0; i < list.nr; i++) {
			const struct uw_function_ref *ref = &list.refs[i];

			spans_add(&target->functions, ref->start, ref->start + ref->size,
				  ref->part->section);
		}
	}
	uw_function_list_free(&list);
	return fault;
}

static enum uw_fault build_converted(struct target *target)
{
	target->sections[SECTION_CONVERTED] = (struct uw_section){
		.data = target->conversion.section.data,
		.size = target->conversion.section.size,
	};
	return build(target, target->sections, target->table ? NR_TARGET_SECTIONS : 1);
}

static enum uw_fault build_own(struct target *target, const struct uw_extent *extent)
{
	struct error ignored;

	if (extent->size > UW_MAX_SECTION_SIZE)
		return UW_FAULT_TOO_BIG;
	if (!elf_file_read(&target->file, extent->offset, extent->size, &target->own, &ignored))
		return target->own.failed ? UW_FAULT_NO_MEMORY : UW_FAULT_READ;

	target->sections[SECTION_OWN] = (struct uw_section){
		.data = target->own.data,
		.size = extent->size,
		.address = extent->address,
		.from_linker = true,
	};
	return build(target, &target->sections[SECTION_OWN], 1);
}

/* A table does not say why a rule is missing, so the CFI is read once more. */
static bool index_cfi(struct target *target, struct error *error)
{
	struct eh_frame *eh_frame = &target->eh_frame;

	if (!eh_frame_load(&target->file, &target->eh_frame_bytes, eh_frame, error) ||
	    !eh_frame_index(eh_frame, &target->file.code, error))
		return false;

	target->nr_malformed = eh_frame->nr_malformed;
	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		const struct eh_frame_fde *fde = &eh_frame->fdes[i];
		struct cfi_run run;
		struct cfi_row row;

		spans_add(&target->fdes, fde->start, fde->start + fde->size, fde);
		eh_frame_start(eh_frame, fde, &run);
		while (cfi_next_row(&run, &row)) {
			if (run.program.failed)
				spans_add(&target->malformed, row.start, row.end, NULL);
		}
		target->nr_malformed += run.program.failed;
	}
	return true;
}

static bool add_converted(struct target *target, struct error *error)
{
	struct buffer go = {};
	enum uw_fault fault;
	bool ok;

	target->conversion.go_ranges = &go;
	ok = convert(&target->file, true, &target->conversion, error);
	target->conversion.go_ranges = NULL;
	for (const struct range *range = go.data; range && (void *)range < go.data + go.size;
	     range++)
		spans_add(&target->go, range->start, range->end, NULL);
	target->go.buffer.failed |= go.failed;
	buffer_free(&go);
	if (!ok)
		return false;

	fault = build_converted(target);
	return !fault || fail(error, "the converted table is refused: %s", uw_faults[fault].text);
}

static bool is_debug_file(const struct elf_file *file)
{
	GElf_Shdr text;

	return elf_file_section(file, ".text", &text) && text.sh_type == SHT_NOBITS;
}

/* Follows the module's loader: either .sframe or .eh_frame is enough without the other. */
static bool load_program(struct target *target, struct error *error)
{
	const struct uw_source source = { &target->file };
	struct uw_elf layout;
	enum uw_fault fault;

	target->is_program = elf_file_open(&target->file, target->fd, error);
	if (!target->is_program)
		return false;
	if (is_debug_file(&target->file))
		return fail(error, "a separate debug file: name the file that runs");

	target->machine = machine_find(target->file.arch->abi, target->file.arch->fixed_ra);
	if (!target->machine)
		return fail(error, "rules of this architecture cannot be shown");

	fault = source_read_layout(&source, &layout);
	if (fault)
		return fail(error, "the module refuses its headers: %s", uw_faults[fault].text);
	if (layout.sframe.size)
		target->own_fault = build_own(target, &layout.sframe);

	if (add_converted(target, error)) {
		if (!index_cfi(target, error))
			return false;
	} else if (target->table) {
		target->converter_error = *error;
	} else {
		return false;
	}
	return symbols_load(&target->symbols, &target->file, error);
}

static bool load_saved_table(struct target *target, struct error *error)
{
	const struct buffer *bytes = &target->conversion.section;
	struct uw_sframe sframe;
	enum uw_fault fault;

	fault = uw_sframe_open(&sframe, bytes->data, bytes->size, 0);
	if (!fault) {
		target->machine = machine_find(sframe.abi->id, sframe.fixed_ra);
		fault = target->machine ? build_converted(target) : UW_FAULT_ABI;
	}
	if (fault)
		return fail(error, "the table is refused: %s", uw_faults[fault].text);

	/* A linker's section lies after the code, and its functions count back from it. */
	if ((s64)target->table->start < 0)
		return fail(error, "a bare section has lost its address: name its ELF file");
	return true;
}

static bool load(struct target *target, struct error *error)
{
	struct buffer *saved = &target->conversion.section;

	if (!input_read_saved_table(target->fd, saved, error) ||
	    !(saved->size ? load_saved_table(target, error) : load_program(target, error)))
		return false;

	list_rows(target->table, &target->rows);
	if (target->rows.buffer.failed || target->functions.buffer.failed ||
	    target->fdes.buffer.failed || target->malformed.buffer.failed ||
	    target->go.buffer.failed)
		return fail(error, "out of memory");
	return true;
}

/* Close @target only after success. It must not be moved. */
bool target_open(struct target *target, const char *path, struct error *error)
{
	*target = (struct target){ .fd = input_open(path, error) };
	if (target->fd < 0)
		return false;
	if (load(target, error))
		return true;

	target_close(target);
	return false;
}

void target_close(struct target *target)
{
	buffer_free(&target->malformed.buffer);
	buffer_free(&target->go.buffer);
	buffer_free(&target->fdes.buffer);
	eh_frame_free(&target->eh_frame);
	buffer_free(&target->eh_frame_bytes);
	buffer_free(&target->functions.buffer);
	buffer_free(&target->rows.buffer);
	uw_table_free(target->table);
	buffer_free(&target->own);
	buffer_free(&target->conversion.section);
	symbols_free(&target->symbols);
	if (target->is_program)
		elf_file_close(&target->file);
	close(target->fd);
}

/* A line for each fault that has cost the table some of its sources. */
void target_print_faults(const struct target *target, FILE *stream, const char *prefix)
{
	const struct uw_fault_info *own = &uw_faults[target->own_fault];

	if (target->own_fault)
		fprintf(stream, "%sits own .sframe is refused: %s (%s)\n", prefix, own->text,
			own->name);
	if (*target->converter_error.text)
		fprintf(stream, "%sits .eh_frame cannot be converted: %s\n", prefix,
			target->converter_error.text);
	if (target->nr_malformed)
		fprintf(stream, "%smalformed entries in its .eh_frame: %zu\n", prefix,
			target->nr_malformed);
}
