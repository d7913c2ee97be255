// SPDX-License-Identifier: GPL-2.0
/*
 * check_file rows FILE       print what the decoder makes of FILE's .sframe
 * check_file table FILE      compare its table with libdw's reading of .eh_frame
 * check_file no-fixups FILE  the same, without the fix-ups for the linker's mistakes
 *
 * A comparison covers each byte of code. It prints "wrong SECTION ADDRESS" for
 * each difference, then "covered NAME" for each section and function that has a
 * rule throughout.
 */
#include <dwarf.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>

#include <unwind_user/sframe.h>
#include <unwind_user/table.h>

#include "../converter/evaluate.h"

static struct Elf *elf;

static void must(enum uw_fault fault)
{
	if (fault)
		errx(1, "%s", uw_faults[fault].text);
}

static const char *describe(Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || elf_getshdrstrndx(elf, &names))
		errx(1, "%s", elf_errmsg(-1));
	return elf_strptr(elf, names, header->sh_name);
}

static Elf_Data *find_section(const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!strcmp(describe(section, header), name))
			return elf_getdata(section, NULL);
	}
	errx(1, "no %s", name);
}

/* As a loader finds it: by its segment, which is often too long, if it has one. */
static struct uw_section find_sframe(void)
{
	GElf_Phdr segment;
	GElf_Shdr header;
	Elf_Data *data;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == SFRAME_PROGRAM_HEADER)
			return (struct uw_section){ elf_rawfile(elf, NULL) + segment.p_offset,
						    segment.p_filesz, segment.p_vaddr };
	}
	data = find_section(".sframe", &header);
	return (struct uw_section){ data->d_buf, data->d_size, header.sh_addr };
}

static void print_formula(struct uw_formula formula)
{
	printf(formula.op == UW_OP_LOAD ? " (" : " ");
	printf(formula.base == UW_BASE_CFA ? "c" : "r%u", formula.base);
	printf(formula.op == UW_OP_LOAD ? "%+d)" : "%+d", formula.offset);
}

static void print_rows(struct uw_section section)
{
	struct uw_sframe_function function;
	struct uw_sframe_row row;
	struct uw_sframe sframe;

	must(uw_sframe_open(&sframe, section.data, section.size, section.address));
	printf("version %u flags %u\n", sframe.version, sframe.flags);

	for (u32 i = 0; i < sframe.nr_functions; i++) {
		must(uw_sframe_function(&sframe, i, &function));
		printf("function %llx %u%s%s%s\n", function.start, function.size,
		       function.repeat ? " stubs" : "", function.signal ? " signal" : "",
		       function.type == SFRAME_FDE_FLEXIBLE ? " flexible" : "");

		for (u32 j = 0; j < function.nr_rows; j++) {
			must(uw_sframe_next_row(&sframe, &function, &row));
			printf("%llx", row.start + (function.repeat ? 0 : function.start));
			if (row.rule.kind == UW_RULE_STEP) {
				print_formula(row.rule.cfa);
				print_formula(row.rule.fp);
				print_formula(row.rule.ra);
			}
			puts(row.rule.kind == UW_RULE_ROOT ? " root" : "");
		}
	}
}

static u64 evaluate(const struct machine *machine, const Dwarf_Op *ops, size_t nr)
{
	u64 value;

	if (!evaluate_dwarf(machine, ops, nr, &value))
		errx(1, "a DWARF operation is not implemented");
	return value;
}

/* Return: @otherwise if the CFI does not say where the register is. */
static u64 callers_register(Dwarf_Frame *frame, const struct machine *machine, int number,
			    u64 otherwise)
{
	Dwarf_Op room[3], *ops;
	size_t nr;
	u64 value;

	if (dwarf_frame_register(frame, number, room, &ops, &nr))
		errx(1, "%s", dwarf_errmsg(-1));
	if (!nr)
		return otherwise;
	if (ops->atom == DW_OP_regx)
		return machine_register(machine, ops->number);
	value = evaluate(machine, ops, nr);
	return ops[nr - 1].atom == DW_OP_stack_value ? value : machine_load(value);
}

static bool agrees(const struct uw_rule *rule, Dwarf_Frame *frame, u64 ip)
{
	struct machine machine = { .pc = ip };
	u64 ra, fp, sp;
	Dwarf_Op *ops;
	bool signal;
	size_t nr;

	if (dwarf_frame_info(frame, NULL, NULL, &signal) < 0 || dwarf_frame_cfa(frame, &ops, &nr))
		errx(1, "%s", dwarf_errmsg(-1));
	machine.cfa = evaluate(&machine, ops, nr);
	ra = callers_register(frame, &machine, isa->ra, 0);
	fp = callers_register(frame, &machine, isa->fp, machine_register(&machine, isa->fp));
	sp = callers_register(frame, &machine, isa->sp, machine.cfa);

	if (signal || !ra)
		return rule->kind == (signal ? UW_RULE_SIGNAL : UW_RULE_ROOT);
	return rule->kind == UW_RULE_STEP && evaluate_cfa(&machine, rule) == machine.cfa &&
	       evaluate_formula(&machine, rule->ra) == ra &&
	       evaluate_formula(&machine, rule->fp) == fp &&
	       evaluate_formula(&machine, rule->sp) == sp;
}

static void compare_code(const struct uw_table *table, Dwarf_CFI *cfi, const char *name, u64 start,
			 u64 size)
{
	for (u64 ip = start; ip < start + size; ip++) {
		const struct uw_rule *rule = uw_table_find(table, ip);
		Dwarf_Frame *frame = NULL;

		if (rule && (dwarf_cfi_addrframe(cfi, ip, &frame) || !agrees(rule, frame, ip)))
			printf("wrong %s %llx\n", name, ip);
		free(frame);
	}
}

static void print_if_covered(const struct uw_table *table, const char *name, u64 start, u64 size)
{
	for (u64 ip = start; ip < start + size; ip++) {
		if (!uw_table_find(table, ip))
			return;
	}
	if (size)
		printf("covered %s\n", name);
}

static void compare_table(struct uw_section sframe)
{
	struct uw_table_spec spec = { SFRAME_ABI_X86_64, UINT64_MAX, 0, UW_TABLE_MAX_ROWS };
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	struct uw_table *table;
	GElf_Phdr segment;
	Elf_Data *symbols;
	GElf_Shdr header;
	GElf_Sym symbol;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
			spec.code_start = min(spec.code_start, segment.p_vaddr);
			spec.code_end = max(spec.code_end, segment.p_vaddr + segment.p_memsz);
		}
	}
	must(uw_table_build(&sframe, 1, &spec, &table));

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = describe(section, &header);

		if (header.sh_flags & SHF_EXECINSTR) {
			compare_code(table, cfi, name, header.sh_addr, header.sh_size);
			print_if_covered(table, name, header.sh_addr, header.sh_size);
		}
	}

	symbols = find_section(".symtab", &header);
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			print_if_covered(table, elf_strptr(elf, header.sh_link, symbol.st_name),
					 symbol.st_value, symbol.st_size);
	}
	uw_table_free(table);
	dwarf_cfi_end(cfi);
}

int main(int argc, char **argv)
{
	struct uw_section sframe;

	if (argc != 3)
		errx(2, "usage: check_file rows|table|no-fixups FILE");

	choose_isa(SFRAME_ABI_X86_64);
	elf_version(EV_CURRENT);
	elf = elf_begin(open(argv[2], O_RDONLY), ELF_C_READ_MMAP, NULL);
	if (!elf)
		errx(1, "%s: %s", argv[2], elf_errmsg(-1));

	sframe = find_sframe();
	sframe.from_linker = !strcmp(argv[1], "table");
	if (!strcmp(argv[1], "rows"))
		print_rows(sframe);
	else
		compare_table(sframe);
	return elf_end(elf);
}
