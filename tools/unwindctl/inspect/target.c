// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "../../../kernel/unwind/table_build.h"
#include "../eh_frame_load.h"
#include "input.h"
#include "source.h"
#include "subject.h"

/* The module can only be asked for the rule at an address, so this finds where rows begin. */
static u64 row_start(const struct uw_table *table, u32 bucket, u32 index)
{
	u32 row = 0;

	memcpy(&row, table->rows + index * table->row_size, table->row_size);
	return table->start + ((u64)bucket << table->bucket_shift) +
	       (le32toh(row) >> table->rule_bits);
}

static void list_rows(const struct uw_table *table, struct spans *rows)
{
	u64 start = table->start;
	u32 bucket = 0;

	for (u32 i = 1; i < table->nr_rows; i++) {
		const struct uw_rule *rule = uw_table_find(table, start);
		u64 end;

		while (table->buckets[bucket + 1] <= i)
			bucket++;
		end = row_start(table, bucket, i);
		if (rule)
			spans_add(rows, start, end, rule);
		start = end;
	}
}

/* Replaces the subject's table, unless there is a fault. */
static enum uw_fault build(struct subject *subject, struct uw_section *sections, unsigned int nr)
{
	const struct uw_table_spec spec = {
		.abi = subject->machine->arch->abi,
		.code_end = UINT64_MAX,
		.max_rows = UW_TABLE_MAX_ROWS,
	};
	struct uw_function_list list = {};
	struct uw_table *table;
	enum uw_fault fault;

	fault = uw_list_functions(sections, nr, &spec, &list) ?:
		uw_table_build(sections, nr, &spec, &table);
	if (!fault) {
		uw_table_free(subject->table);
		subject->table = table;
		subject->functions.buffer.size = 0;
		for (u32 i = 0; i < list.nr; i++) {
			const struct uw_function_ref *ref = &list.refs[i];

			spans_add(&subject->functions, ref->start, ref->start + ref->size,
				  ref->part->section);
		}
	}
	uw_function_list_free(&list);
	return fault;
}

static enum uw_fault build_converted(struct subject *subject)
{
	subject->sections[SECTION_CONVERTED] = (struct uw_section){
		.data = subject->conversion.section.data,
		.size = subject->conversion.section.size,
	};
	return build(subject, subject->sections, subject->table ? NR_SUBJECT_SECTIONS : 1);
}

static enum uw_fault build_own(struct subject *subject, const struct uw_extent *extent)
{
	struct error ignored;

	if (extent->size > UW_MAX_SECTION_SIZE)
		return UW_FAULT_TOO_BIG;
	if (!elf_file_read(&subject->file, extent->offset, extent->size, &subject->own, &ignored))
		return subject->own.failed ? UW_FAULT_NO_MEMORY : UW_FAULT_READ;

	subject->sections[SECTION_OWN] = (struct uw_section){
		.data = subject->own.data,
		.size = extent->size,
		.address = extent->address,
		.from_linker = true,
	};
	return build(subject, &subject->sections[SECTION_OWN], 1);
}

/* A table does not say why a rule is missing, so the CFI is read once more. */
static bool index_cfi(struct subject *subject, struct error *error)
{
	struct eh_frame *eh_frame = &subject->eh_frame;

	eh_frame->arch = subject->file.arch;
	if (!eh_frame_load(&subject->file, &subject->eh_frame_bytes, &eh_frame->section, error) ||
	    !eh_frame_index(eh_frame, &subject->file.code, error))
		return false;

	subject->nr_malformed = eh_frame->nr_malformed;
	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		const struct eh_frame_fde *fde = &eh_frame->fdes[i];
		struct cfi_run run;
		struct cfi_row row;

		spans_add(&subject->fdes, fde->start, fde->start + fde->size, fde);
		eh_frame_start(eh_frame, fde, &run);
		while (cfi_next_row(&run, &row)) {
			if (run.program.failed)
				spans_add(&subject->malformed, row.start, row.end, NULL);
		}
		subject->nr_malformed += run.program.failed;
	}
	return true;
}

static bool add_converted(struct subject *subject, struct error *error)
{
	enum uw_fault fault;

	if (!convert(&subject->file, true, &subject->conversion, error))
		return false;
	fault = build_converted(subject);
	return !fault || fail(error, "the converted table is refused: %s", uw_faults[fault].text);
}

static bool is_debug_file(const struct elf_file *file)
{
	GElf_Shdr text;

	return elf_file_section(file, ".text", &text) && text.sh_type == SHT_NOBITS;
}

/* The steps are those of kernel/unwind/loader.c: either source can do without the other. */
static bool load_program(struct subject *subject, struct error *error)
{
	const struct uw_source source = { &subject->file };
	struct uw_elf layout;
	enum uw_fault fault;

	subject->is_program = elf_file_open(&subject->file, subject->fd, error);
	if (!subject->is_program)
		return false;
	if (is_debug_file(&subject->file))
		return fail(error, "a separate debug file: name the file that runs");

	subject->machine = machine_find(subject->file.arch->abi);
	if (!subject->machine)
		return fail(error, "rules of this architecture cannot be shown");

	fault = source_read_layout(&source, &layout);
	if (fault)
		return fail(error, "the module refuses its headers: %s", uw_faults[fault].text);
	if (layout.sframe.size)
		subject->own_fault = build_own(subject, &layout.sframe);

	if (add_converted(subject, error)) {
		if (!index_cfi(subject, error))
			return false;
	} else if (subject->table) {
		subject->converter_error = *error;
	} else {
		return false;
	}
	return symbols_load(&subject->symbols, &subject->file, error);
}

static bool load_saved_table(struct subject *subject, struct error *error)
{
	const struct buffer *bytes = &subject->conversion.section;
	struct uw_sframe sframe;
	enum uw_fault fault;

	fault = uw_sframe_open(&sframe, bytes->data, bytes->size, 0);
	if (!fault) {
		subject->machine = machine_find(sframe.abi->id);
		fault = subject->machine ? build_converted(subject) : UW_FAULT_ABI;
	}
	if (fault)
		return fail(error, "the table is refused: %s", uw_faults[fault].text);

	/* A linker's section lies after the code, and its functions count back from it. */
	if ((s64)subject->table->start < 0)
		return fail(error, "a bare section has lost its address: name its ELF file");
	return true;
}

static bool load(struct subject *subject, struct error *error)
{
	struct buffer *saved = &subject->conversion.section;

	if (!input_read_saved_table(subject->fd, saved, error) ||
	    !(saved->size ? load_saved_table(subject, error) : load_program(subject, error)))
		return false;

	list_rows(subject->table, &subject->rows);
	if (subject->rows.buffer.failed || subject->functions.buffer.failed ||
	    subject->fdes.buffer.failed || subject->malformed.buffer.failed)
		return fail(error, "out of memory");
	return true;
}

/* Close @subject only after success. It must not be moved. */
bool subject_open(struct subject *subject, const char *path, struct error *error)
{
	*subject = (struct subject){ .fd = input_open(path, error) };
	if (subject->fd < 0)
		return false;
	if (load(subject, error))
		return true;

	subject_close(subject);
	return false;
}

void subject_close(struct subject *subject)
{
	buffer_free(&subject->malformed.buffer);
	buffer_free(&subject->fdes.buffer);
	eh_frame_free(&subject->eh_frame);
	buffer_free(&subject->eh_frame_bytes);
	buffer_free(&subject->functions.buffer);
	buffer_free(&subject->rows.buffer);
	uw_table_free(subject->table);
	buffer_free(&subject->own);
	buffer_free(&subject->conversion.section);
	symbols_free(&subject->symbols);
	if (subject->is_program)
		elf_file_close(&subject->file);
	close(subject->fd);
}

/* A line for each fault that has cost the table some of its sources. */
void subject_print_faults(const struct subject *subject, FILE *stream, const char *prefix)
{
	const struct uw_fault_info *own = &uw_faults[subject->own_fault];

	if (subject->own_fault)
		fprintf(stream, "%sits own .sframe is refused: %s (%s)\n", prefix, own->text,
			own->name);
	if (*subject->converter_error.text)
		fprintf(stream, "%sits .eh_frame cannot be converted: %s\n", prefix,
			subject->converter_error.text);
	if (subject->nr_malformed)
		fprintf(stream, "%smalformed entries in its .eh_frame: %zu\n", prefix,
			subject->nr_malformed);
}
