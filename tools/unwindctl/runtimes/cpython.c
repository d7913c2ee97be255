// SPDX-License-Identifier: GPL-2.0
/* Recognises CPython and its version by what it exports, which stripping leaves alone. */
#include <stdio.h>

#include "cpython.h"

/* Every version has it. */
#define HALLMARK		"PyEval_EvalFrameEx"
#define MAX_NARROW_TABLE	(1024 << 10)
/* On arm64 a thread's descriptor ends at the thread pointer. glibc's has about 2 KiB. */
#define ARM64_THREAD_ID_REACH	4088

static bool exports(const struct elf_file *file, const char *name)
{
	GElf_Sym ignored;

	return elf_file_export(file, name, &ignored);
}

static bool read_section(const struct elf_file *file, const char *name, struct buffer *bytes)
{
	struct error ignored;
	GElf_Shdr section;

	return elf_file_section(file, name, &section) && section.sh_size &&
	       section.sh_size <= MAX_NARROW_TABLE &&
	       elf_file_read(file, section.sh_offset, section.sh_size, bytes, &ignored);
}

/* elf_file_export() is for 64-bit files. The only others are i386's. */
static bool is_narrow_cpython(const struct elf_file *file)
{
	struct buffer strings = {}, symbols = {};
	const char *name = NULL;
	bool found = false;

	if (read_section(file, ".dynstr", &strings))
		name = memmem(strings.data, strings.size, HALLMARK, sizeof(HALLMARK));
	if (name && read_section(file, ".dynsym", &symbols)) {
		const Elf32_Sym *symbol = symbols.data;

		for (size_t nr = symbols.size / sizeof(*symbol); nr--; symbol++)
			found |= le32toh(symbol->st_name) == name - (const char *)strings.data &&
				 symbol->st_shndx != SHN_UNDEF;
	}
	buffer_free(&strings);
	buffer_free(&symbols);
	return found;
}

/* Return: the version, or 0 if it is older than 3.9. */
static u32 find_version(const struct elf_file *file, char *text, size_t size)
{
	GElf_Sym symbol;
	u64 version;

	if (elf_file_export(file, "Py_Version", &symbol) &&
	    elf_file_read_at(file, symbol.st_value, sizeof(version), &version)) {
		version = file->big_endian ? be64toh(version) : le64toh(version);
		snprintf(text, size, "%u.%u.%u", (u8)(version >> 24), (u8)(version >> 16),
			 (u8)(version >> 8));
		return version;
	}

	/* Each of these functions was new in its version. The first 3.11s had no Py_Version. */
	if (exports(file, "PyType_GetName"))
		version = CPYTHON_VERSION(11) & ~CPYTHON_FINAL;
	else if (exports(file, "PyIter_Send"))
		version = CPYTHON_VERSION(10);
	else if (exports(file, "PyFrame_GetCode"))
		version = CPYTHON_VERSION(9);
	else
		version = 0;
	snprintf(text, size, version ? "3.%u" : "before 3.9", (u8)CPYTHON_MINOR(version));
	return version;
}

/* From 3.13, the only code objects in the file itself are shims, such as that after __init__(). */
static void find_shims(const struct elf_file *file, struct uw_cpython *py)
{
	u64 start = UINT64_MAX, end = 0;
	GElf_Phdr segment;

	for (size_t i = 0; i < file->nr_segments; i++) {
		if (gelf_getphdr(file->elf, i, &segment) && segment.p_type == PT_LOAD) {
			start = min_t(u64, start, segment.p_vaddr);
			end = max_t(u64, end, segment.p_vaddr + segment.p_filesz);
		}
	}
	py->shims = (struct uw_py_range){ start, end - start };
}

/* Return: %NULL, or why the build is not supported. */
static const char *describe(const struct elf_file *file, u32 version, struct uw_cpython *py)
{
	GElf_Sym evaluator, runtime_state, code_type;
	const char *reason;

	if (file->big_endian || (file->arch != &arch_x86_64 && file->arch != &arch_arm64))
		return "only x86-64 and arm64 are supported";
	if (!version)
		return "too old";
	if ((version & 0xff) != CPYTHON_FINAL)
		return "pre-releases are not supported";
	/* Py_TRACE_REFS and Py_DEBUG both bring this in. */
	if (exports(file, "_Py_NegativeRefcount"))
		return "debug builds are not supported";
	if (!elf_file_export(file, "_PyEval_EvalFrameDefault", &evaluator) ||
	    !elf_file_export(file, "_PyRuntime", &runtime_state) ||
	    !elf_file_export(file, "PyCode_Type", &code_type))
		return "it does not export its internals";

	reason = cpython_find_layout(file, version, runtime_state.st_value, py);
	if (reason)
		return reason;
	if (!cpython_find_evaluators(file, &evaluator, py))
		return "the parts of its evaluation loop cannot be found";

	py->code_type = code_type.st_value;
	py->thread_id_reach = file->arch == &arch_arm64 ? ARM64_THREAD_ID_REACH : 0;
	if (version >= CPYTHON_VERSION(13))
		find_shims(file, py);
	return NULL;
}

bool describe_cpython(const struct elf_file *file, struct uw_runtime *runtime)
{
	struct uw_cpython *py = &runtime->cpython;
	const char *reason;
	char version[16];

	if (file->arch->word == sizeof(u32)) {
		if (!is_narrow_cpython(file))
			return false;
		strcpy(runtime->about, "CPython: 32-bit builds are not supported");
		return true;
	}
	if (!exports(file, HALLMARK))
		return false;

	reason = describe(file, find_version(file, version, sizeof(version)), py);
	if (reason) {
		memset(py, 0, sizeof(*py));
		snprintf(runtime->about, UW_ABOUT_SIZE, "CPython %s: %s", version, reason);
	} else {
		runtime->kind = UW_RUNTIME_CPYTHON;
		snprintf(runtime->about, UW_ABOUT_SIZE, "CPython %s%s", version,
			 py->code_copies ? ", free-threaded" : "");
	}
	return true;
}
