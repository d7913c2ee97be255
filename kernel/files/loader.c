// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a file's table from the converter's output and the file's own section.
 *
 * Where both describe a function the converter's rows are taken. They say what
 * the compiler said, while each release of gas mistranslates some CFI, and they
 * follow the registers that lazy binding needs.
 */
#include <linux/cleanup.h>
#include <linux/elf.h>
#include <linux/sched/signal.h>

#include <asm/unwind_user_regs.h>
#include <unwind_user/sframe_format.h>

#include "base/charge.h"
#include "base/stats.h"
#include "content.h"
#include "loader.h"
#include "store.h"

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
			      struct uw_section *section, struct uw_read_log *log)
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
	if (!uw_source_read(source, extent->offset, bytes, extent->size))
		return UW_FAULT_READ;

	uw_read_log_add(log, source, extent->offset, bytes, extent->size);
	return UW_OK;
}

/* Validate the file's own section alone first, so that its faults are not the converter's. */
static void load_own(const struct uw_source *source, const struct uw_extent *extent,
		     struct uw_section *section, struct uw_content *content)
{
	CLASS(uw_charge, charge)(uw_source_memcg(source, extent->size));

	content->own_fault = read_own(source, extent, section, &content->log) ?:
			     build(section, 1, &content->table);
	content->from_sframe = content->table;
}

/* Takes the descriptor off the end of the converter's output, if there is one. */
static enum uw_fault take_runtime(struct uw_conversion *conversion, struct uw_runtime **runtime)
{
	const void *end = conversion->data + conversion->size;
	u64 magic = UW_RUNTIME_MAGIC + sizeof(**runtime);

	if (conversion->size <= sizeof(**runtime) ||
	    memcmp(end - sizeof(magic), &magic, sizeof(magic)))
		return UW_OK;

	conversion->size -= sizeof(**runtime);
	*runtime = kmemdup(end - sizeof(**runtime), sizeof(**runtime), GFP_KERNEL);
	if (!*runtime)
		return UW_FAULT_NO_MEMORY;

	/* The table is still good for the native frames. */
	if (!uw_runtime_is_valid(*runtime)) {
		(*runtime)->kind = UW_RUNTIME_UNSUPPORTED;
		strscpy((*runtime)->about, "the module has refused its descriptor", UW_ABOUT_SIZE);
	}
	return UW_OK;
}

/* With @new_helper, the table can serve all users. */
static void add_converted(const struct uw_source *source, struct uw_section *sections,
			  struct uw_content *content, struct uw_file_data *data, bool new_helper)
{
	struct uw_conversion conversion = { .is_first = new_helper };
	struct uw_runtime *runtime __free(kfree) = NULL;
	struct uw_table *table;
	enum uw_fault fault;

	fault = uw_convert(source, data->user, &content->log, &conversion) ?:
		take_runtime(&conversion, &runtime);
	if (!fault) {
		size_t bytes = sections[OWN].size + conversion.size;

		CLASS(uw_charge, charge)(uw_source_memcg(source, bytes));

		sections[CONVERTED].data = conversion.data;
		sections[CONVERTED].size = conversion.size;
		fault = build(sections, content->table ? NR_SECTIONS : 1, &table);
		if (!fault) {
			uw_table_free(content->table);
			content->table = table;
			content->runtime = no_free_ptr(runtime);
			content->from_converter = sections[CONVERTED].nr_used;
		} else if (fault != UW_FAULT_NO_MEMORY && fault != UW_FAULT_TOO_BIG) {
			strscpy(conversion.message, uw_faults[fault].text, UW_MESSAGE_SIZE);
			fault = UW_FAULT_CONVERTER_RUBBISH;
		}
	}

	content->serves_all = conversion.is_first || uid_eq(data->user, GLOBAL_ROOT_UID);
	data->converted = content->from_converter;
	data->converter_fault = fault;
	strscpy(data->message, conversion.message, sizeof(data->message));
	uw_conversion_end(&conversion, !fault);
}

static void make_table(const struct uw_source *source, struct uw_content *content,
		       struct uw_file_data *data, bool new_helper)
{
	struct uw_section sections[NR_SECTIONS] = {};

	if (data->elf.sframe.size)
		load_own(source, &data->elf.sframe, &sections[OWN], content);
	if (content->own_fault != UW_FAULT_READ) {
		uw_count(UW_STAT_CONVERSIONS);
		add_converted(source, sections, content, data, new_helper);
	}
	uw_free(sections[OWN].data);

	/* An identical file may have better luck. */
	if (data->converter_fault || content->own_fault == UW_FAULT_NO_MEMORY)
		uw_read_log_discard(&content->log);
}

/* Return: the file's fault. */
static enum uw_fault find_or_make_table(const struct uw_source *source, struct uw_content *new,
					struct uw_file_data *data)
{
	enum uw_fault fault = uw_content_identify(new, source, &data->elf.sframe);
	struct uw_content *found;
	bool withheld = false;

	if (fault)
		return fault;

	found = uw_content_find(new, source, &withheld);
	if (found) {
		uw_file_data_set_content(data, found);
		return found->own_fault;
	}
	if (fatal_signal_pending(current))
		return UW_FAULT_READ;

	/* Two users have this file, so more may follow: make a table that serves them all. */
	make_table(source, new, data, withheld);
	if (new->table) {
		refcount_inc(&new->refs);
		uw_file_data_set_content(data, new);
	}
	return new->own_fault;
}

/**
 * uw_load() - read a file, and find or make what table it can have
 * @source: the file
 * @data: empty but for its user; gets the layout, the table and the faults
 *
 * Context: A job's thread, which pins the module. It may block until it gets SIGKILL.
 */
void uw_load(const struct uw_source *source, struct uw_file_data *data)
{
	data->converter_generation = READ_ONCE(uw_converter_generation);
	data->file_fault = uw_elf_read(source, source->size, &data->elf);
	if (!data->file_fault) {
		/* The user who asks for another's file must not decide its table. */
		kuid_t maker = uw_source_is_owned(source) ? data->user : INVALID_UID;
		struct uw_content *new = uw_content_new(maker, data->converter_generation);

		data->file_fault = new ? find_or_make_table(source, new, data) : UW_FAULT_NO_MEMORY;
		uw_content_put(new);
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
	struct uw_content content = { .log.incomplete = true };

	data->converter_generation = READ_ONCE(uw_converter_generation);
	add_converted(&source, sections, &content, data, true);
	uw_table_free(content.table);
	kfree(content.runtime);
}
