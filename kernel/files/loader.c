// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a file's table from the converter's output and the file's own section.
 *
 * Where both describe a function the converter's rows are taken. They say what
 * the compiler said, while each release of gas mistranslates some CFI, and they
 * follow the registers that lazy binding needs.
 */
#include <linux/elf.h>
#include <linux/sched/signal.h>

#include <asm/unwind_user_regs.h>
#include <unwind_user/sframe_format.h>

#include "base/charge.h"
#include "base/stats.h"
#include "loader.h"

/* A few bytes can describe a PLT of any length, and each entry gets rows of its own. */
#define MAX_REPEATED_ROWS	SZ_1M

enum { CONVERTED, OWN, NR_SECTIONS };

static enum uw_fault build(struct uw_section *sections, unsigned int nr, struct uw_table **table)
{
	size_t bytes = sections[0].size + (nr > 1 ? sections[1].size : 0);
	const struct uw_table_spec spec = {
		.abi = UW_SFRAME_ABI,
		.code_end = U64_MAX,
		.max_rows = min_t(size_t, bytes / SFRAME_MIN_ROW_SIZE + MAX_REPEATED_ROWS,
				  UW_TABLE_MAX_ROWS),
	};

	return uw_table_build(sections, nr, &spec, table);
}

static enum uw_fault read_own(const struct uw_source *source, const struct uw_extent *extent,
			      struct uw_section *section)
{
	void *bytes;

	if (extent->size > UW_MAX_SECTION_SIZE)
		return UW_FAULT_TOO_BIG;

	bytes = uw_zalloc(extent->size);
	if (!bytes)
		return UW_FAULT_NO_MEMORY;

	*section = (struct uw_section){
		.data = bytes,
		.size = extent->size,
		.address = extent->address,
		.from_linker = true,
	};
	return uw_source_read(source, extent->offset, bytes, extent->size) ? UW_OK : UW_FAULT_READ;
}

/* Validate the file's own section alone first, so that its faults are not the converter's. */
static void load_own(const struct uw_source *source, struct uw_section *section,
		     struct uw_file_data *data)
{
	CLASS(uw_charge, charge)(uw_source_memcg(source, data->elf.sframe.size));

	data->file_fault = read_own(source, &data->elf.sframe, section) ?:
			   build(section, 1, &data->table);
	data->from_sframe = data->table;
}

static void add_converted(const struct uw_source *source, struct uw_section *sections,
			  struct uw_file_data *data)
{
	struct uw_conversion conversion = {};
	struct uw_table *table;
	enum uw_fault fault;

	fault = uw_convert(source, &conversion);
	if (!fault) {
		size_t bytes = sections[OWN].size + conversion.size;

		CLASS(uw_charge, charge)(uw_source_memcg(source, bytes));

		sections[CONVERTED].data = conversion.data;
		sections[CONVERTED].size = conversion.size;
		fault = build(sections, data->table ? NR_SECTIONS : 1, &table);
		if (!fault) {
			uw_table_free(data->table);
			data->table = table;
			data->from_converter = sections[CONVERTED].nr_used;
		} else if (fault != UW_FAULT_NO_MEMORY && fault != UW_FAULT_TOO_BIG) {
			strscpy(conversion.message, uw_faults[fault].text, UW_MESSAGE_SIZE);
			fault = UW_FAULT_CONVERTER_RUBBISH;
		}
	}

	data->converter_fault = fault;
	strscpy(data->message, conversion.message, sizeof(data->message));
	kvfree(conversion.data);
}

/**
 * uw_load() - read a file and make what table can be made
 * @source: the file
 * @data: empty but for its user; gets the layout, the table and the faults
 *
 * Context: A job's thread, which pins the module. It may block until it gets SIGKILL.
 */
void uw_load(const struct uw_source *source, struct uw_file_data *data)
{
	struct uw_section sections[NR_SECTIONS] = {};

	data->converter_generation = READ_ONCE(uw_converter_generation);
	data->file_fault = uw_elf_read(source, source->size, &data->elf);
	if (!data->file_fault) {
		if (data->elf.sframe.size)
			load_own(source, &sections[OWN], data);
		if (data->file_fault != UW_FAULT_READ) {
			uw_count(UW_STAT_CONVERSIONS);
			add_converted(source, sections, data);
		}
		uw_free(sections[OWN].data);
	}

	if (data->file_fault == UW_FAULT_READ && fatal_signal_pending(current))
		data->file_fault = UW_FAULT_READ_TIMEOUT;
}

/* A program that any working converter accepts: one segment of code, without CFI. */
struct test_file {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	u8 code[16];
};

static const struct test_file test_file = {
	.header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELF_DATA, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = UW_ELF_MACHINE,
		.e_version = EV_CURRENT,
		.e_entry = offsetof(struct test_file, code),
		.e_phoff = offsetof(struct test_file, segment),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
	},
	.segment = {
		.p_type = PT_LOAD,
		.p_flags = PF_R | PF_X,
		.p_filesz = sizeof(struct test_file),
		.p_memsz = sizeof(struct test_file),
	},
};

/**
 * uw_test_converter() - find out whether a failure was the converter's or the file's
 * @data: empty; gets the converter's fault and message for a file that is known to be good
 *
 * Context: As for uw_load().
 */
void uw_test_converter(struct uw_file_data *data)
{
	const struct uw_source source = { .image = &test_file, .size = sizeof(test_file) };
	struct uw_section sections[NR_SECTIONS] = {};

	data->converter_generation = READ_ONCE(uw_converter_generation);
	add_converted(&source, sections, data);
	uw_table_free(data->table);
	data->table = NULL;
}
