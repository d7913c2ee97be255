// SPDX-License-Identifier: GPL-2.0
/* Describes a HotSpot JVM. What its tables do not say is known here, for the releases checked. */
#include <stdio.h>

#include "hotspot_structs.h"
#include "runtimes.h"

#define ABSENT		UW_HOTSPOT_ABSENT

static const struct release {
	u32 number;
	bool has_offsets_only;	/* its blobs have no pointers into themselves, and data elsewhere */
	u8 excluded_bytes;
	u8 arm64_sender_sp;
} releases[] = {
	{ 17, false, 0, 13 },
	{ 21, false, 1, 19 },
	{ 25, true, 1, 19 },
};

enum { X86_DX = 1, X86_R13 = 13, ARM64_X3 = 3 };

static struct uw_hotspot_place by_pointer(struct vm_structs *vm, const char *type, const char *name)
{
	return (struct uw_hotspot_place){ vm_offset(vm, type, name), ABSENT };
}

static struct uw_hotspot_place by_offset(struct vm_structs *vm, const char *type, const char *name)
{
	return (struct uw_hotspot_place){ ABSENT, vm_offset(vm, type, name) };
}

static void describe_code_cache(struct vm_structs *vm, struct uw_hotspot *jvm)
{
	u16 memory = vm_offset(vm, "CodeHeap", "_memory");
	u16 low = vm_offset(vm, "VirtualSpace", "_low");

	jvm->low_bound = vm_address(vm, "CodeCache", "_low_bound");
	jvm->high_bound = vm_address(vm, "CodeCache", "_high_bound");
	jvm->heaps = vm_address(vm, "CodeCache", "_heaps");
	jvm->interpreter = vm_address(vm, "AbstractInterpreter", "_code");
	jvm->call_stub_return_address = vm_address(vm, "StubRoutines", "_call_stub_return_address");

	jvm->array.len = vm_offset(vm, "GrowableArrayBase", "_len");
	jvm->array.data = vm_offset(vm, "GrowableArray<int>", "_data");
	jvm->heap.low = memory + low;
	jvm->heap.high = memory + vm_offset(vm, "VirtualSpace", "_high");
	jvm->heap.segmap = vm_offset(vm, "CodeHeap", "_segmap") + low;
	jvm->heap.log2_segment_size = vm_offset(vm, "CodeHeap", "_log2_segment_size");
	jvm->block.size = vm_size(vm, "HeapBlock");
	jvm->block.used = vm_offset(vm, "HeapBlock", "_header") +
			  vm_offset(vm, "HeapBlock::Header", "_used");
	jvm->queue.stub_buffer = vm_offset(vm, "StubQueue", "_stub_buffer");
	jvm->queue.buffer_limit = vm_offset(vm, "StubQueue", "_buffer_limit");
}

static void describe_blobs(struct vm_structs *vm, struct uw_hotspot *jvm)
{
	jvm->blob.name = vm_offset(vm, "CodeBlob", "_name");
	jvm->blob.header_size = vm_offset(vm, "CodeBlob", "_header_size");
	jvm->blob.frame_complete_offset = vm_offset(vm, "CodeBlob", "_frame_complete_offset");
	jvm->blob.frame_size = vm_offset(vm, "CodeBlob", "_frame_size");
	jvm->blob.oop_maps = vm_offset(vm, "CodeBlob", "_oop_maps");
	jvm->blob.code_end = by_offset(vm, "CodeBlob", "_data_offset");

	jvm->nmethod.size = vm_size(vm, "nmethod");
	jvm->nmethod.compile_id = vm_offset(vm, "nmethod", "_compile_id");
	jvm->nmethod.orig_pc_offset = vm_offset(vm, "nmethod", "_orig_pc_offset");
	jvm->nmethod.osr_entry_point = vm_offset(vm, "nmethod", "_osr_entry_point");
	jvm->nmethod.stubs = by_offset(vm, "nmethod", "_stub_offset");
	jvm->nmethod.scopes_pcs = by_offset(vm, "nmethod", "_scopes_pcs_offset");

	jvm->pc_desc.size = vm_size(vm, "PcDesc");
	jvm->pc_desc.pc_offset = vm_offset(vm, "PcDesc", "_pc_offset");
	jvm->pc_desc.scope_decode_offset = vm_offset(vm, "PcDesc", "_scope_decode_offset");
}

static void describe_blobs_with_pointers(struct vm_structs *vm, struct uw_hotspot *jvm)
{
	jvm->blob.code = by_pointer(vm, "CodeBlob", "_code_begin");
	jvm->nmethod.method = vm_offset(vm, "CompiledMethod", "_method");
	jvm->nmethod.deopt_handler = by_pointer(vm, "CompiledMethod", "_deopt_handler_begin");
	jvm->nmethod.deopt_mh_handler = by_pointer(vm, "CompiledMethod", "_deopt_mh_handler_begin");
	jvm->nmethod.metadata = by_offset(vm, "nmethod", "_metadata_offset");
	jvm->nmethod.scopes_data = by_pointer(vm, "CompiledMethod", "_scopes_data_begin");
	jvm->nmethod.scopes_pcs_end = by_offset(vm, "nmethod", "_dependencies_offset");
}

static void describe_blobs_with_offsets(struct vm_structs *vm, struct uw_hotspot *jvm)
{
	jvm->blob.code = by_offset(vm, "CodeBlob", "_code_offset");
	jvm->nmethod.method = vm_offset(vm, "nmethod", "_method");
	jvm->nmethod.deopt_handler = by_offset(vm, "nmethod", "_deopt_handler_offset");
	jvm->nmethod.deopt_mh_handler = by_offset(vm, "nmethod", "_deopt_mh_handler_offset");
	jvm->nmethod.metadata.pointer = vm_offset(vm, "CodeBlob", "_mutable_data");
	jvm->nmethod.metadata.offset = vm_offset(vm, "CodeBlob", "_relocation_size");
	jvm->nmethod.scopes_pcs.pointer = vm_offset(vm, "nmethod", "_immutable_data");
	jvm->nmethod.scopes_data.pointer = jvm->nmethod.scopes_pcs.pointer;
	jvm->nmethod.scopes_data.offset = vm_offset(vm, "nmethod", "_scopes_data_offset");
	jvm->nmethod.scopes_pcs_end = jvm->nmethod.scopes_data;
}

static void describe_methods(struct vm_structs *vm, struct uw_hotspot *jvm)
{
	jvm->method.const_method = vm_offset(vm, "Method", "_constMethod");
	jvm->method.access_flags = vm_offset(vm, "Method", "_access_flags");
	jvm->const_method.constants = vm_offset(vm, "ConstMethod", "_constants");
	jvm->const_method.name_index = vm_offset(vm, "ConstMethod", "_name_index");
	jvm->pool.size = vm_size(vm, "ConstantPool");
	jvm->pool.pool_holder = vm_offset(vm, "ConstantPool", "_pool_holder");
	jvm->klass.name = vm_offset(vm, "Klass", "_name");
	jvm->symbol.refcount = vm_offset(vm, "Symbol", "_hash_and_refcount");
	jvm->symbol.length = vm_offset(vm, "Symbol", "_length");
	jvm->symbol.body = vm_offset(vm, "Symbol", "_body");

	/* These are the same in both ports, but the tables have them only in part. */
	jvm->slot.sender_sp = 1;
	jvm->slot.last_sp = 2;
	jvm->slot.method = 3;
}

struct counter_search {
	const struct elf_file *file;
	GElf_Shdr names;
	struct buffer name;
	struct uw_hotspot *jvm;
};

/* The longest of the names. */
#define FREED_SYMBOL	"_ZN9metaspace13InternalStats32_num_chunks_returned_to_freelistE"

static bool is_named(const struct buffer *name, const char *text)
{
	return name->size > strlen(text) && !memcmp(name->data, text, strlen(text) + 1);
}

static void note_counter(const GElf_Sym *symbol, void *context)
{
	struct counter_search *search = context;
	struct buffer *name = &search->name;
	struct error ignored;

	name->size = 0;
	if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_size != sizeof(u64) ||
	    symbol->st_name >= search->names.sh_size ||
	    !elf_file_read(search->file, search->names.sh_offset + symbol->st_name,
			   min_t(u64, sizeof(FREED_SYMBOL),
				 search->names.sh_size - symbol->st_name), name, &ignored))
		return;

	if (is_named(name, FREED_SYMBOL))
		search->jvm->nr_freed = symbol->st_value;
	if (is_named(name, "_ZN11JvmtiExport19_redefinition_countE"))
		search->jvm->nr_redefined = symbol->st_value;
	/* In 17 a thread of its own frees compiled methods, and later the garbage collector. */
	if (is_named(name, "_ZN14NMethodSweeper11_traversalsE") ||
	    is_named(name, "_ZN9CodeCache9_gc_epochE"))
		search->jvm->sweep = symbol->st_value;
}

/* The tables do not have these, but the symbols do, unless they have been stripped. */
static void find_counters(const struct image *image, struct uw_hotspot *jvm)
{
	struct counter_search search = { .file = image->file, .jvm = jvm };

	if (elf_file_section(image->file, ".strtab", &search.names))
		visit_symbols(image->file, note_counter, &search);
	buffer_free(&search.name);
	jvm->first_sweep = image_word(image, jvm->sweep);
}

static void describe_layout(struct vm_structs *vm, const struct release *release,
			    struct uw_hotspot *jvm)
{
	bool is_x86 = vm->image.file->header.e_machine == EM_X86_64;

	describe_code_cache(vm, jvm);
	describe_blobs(vm, jvm);
	if (release->has_offsets_only)
		describe_blobs_with_offsets(vm, jvm);
	else
		describe_blobs_with_pointers(vm, jvm);
	describe_methods(vm, jvm);
	find_counters(&vm->image, jvm);

	jvm->debug_non_safepoints = vm_flag(vm, "DebugNonSafepoints");
	jvm->reg.sender_sp = is_x86 ? X86_R13 : release->arm64_sender_sp;
	jvm->reg.exception_pc = is_x86 ? X86_DX : ARM64_X3;
	jvm->excluded_bytes = release->excluded_bytes;
}

/* A variable that is 0 is not in the file. */
static u32 version_part(struct vm_structs *vm, const char *field)
{
	u64 address = vm_address(vm, "Abstract_VM_Version", field);

	return image_word(&vm->image, address - address % sizeof(u64)) >> address % sizeof(u64) * 8;
}

/* Return: why the JVM is not supported, or NULL. */
static const char *examine(struct vm_structs *vm, u32 number, struct uw_hotspot *jvm)
{
	const struct release *release = releases;

	while (release->number != number) {
		if (++release == releases + ARRAY_SIZE(releases))
			return "only 17, 21 and 25 are supported";
	}

	/* Only the ports to real machines have this field. */
	if (!vm_has_field(vm, "JavaFrameAnchor", "_last_Java_fp"))
		return "the Zero interpreter is not supported";
	/* In other builds, this option is a constant. */
	if (vm_flag(vm, "VerifyOops") >= vm->image.start)
		return "debug builds are not supported";

	describe_layout(vm, release, jvm);
	if (*vm->missing)
		return "it does not describe ";
	/* An initialiser that was not found would leave all offsets 0. */
	return jvm->symbol.body && jvm->klass.name ? NULL : "its offsets cannot be read";
}

bool describe_hotspot(const struct elf_file *file, struct uw_runtime *runtime)
{
	char version[40] = "", about[2 * UW_ABOUT_SIZE];
	u16 machine = file->header.e_machine;
	struct vm_structs vm = {};
	const char *problem;
	GElf_Sym symbol;

	if (!elf_file_export(file, "gHotSpotVMStructs", &symbol))
		return false;

	if (file->big_endian || (machine != EM_X86_64 && machine != EM_AARCH64)) {
		problem = "only x86-64 and arm64 are supported";
	} else if (!vm_structs_load(&vm, file)) {
		problem = "its tables cannot be read";
	} else {
		u32 number = version_part(&vm, "_vm_major_version");

		snprintf(version, sizeof(version), " %u.%u.%u", number,
			 version_part(&vm, "_vm_minor_version"),
			 version_part(&vm, "_vm_security_version"));
		*vm.missing = 0;
		problem = examine(&vm, number, &runtime->hotspot);
	}

	snprintf(about, sizeof(about), "HotSpot%s%s%s%s", version, problem ? ": " : "",
		 problem ?: "", vm.missing);
	memcpy(runtime->about, about, strnlen(about, sizeof(runtime->about) - 1));
	if (problem)
		memset(&runtime->hotspot, 0, sizeof(runtime->hotspot));
	else
		runtime->kind = UW_RUNTIME_HOTSPOT;
	vm_structs_free(&vm);
	return true;
}
