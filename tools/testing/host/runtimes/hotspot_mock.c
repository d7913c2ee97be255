// SPDX-License-Identifier: GPL-2.0
/*
 * What the converter reads of a libjvm, for the tests and as a seed of its fuzzer. -DRELEASE gives
 * the version. The fields are those of JDK 17 and 21; their layout is made up.
 */
#include <stddef.h>

#ifndef LAST_JAVA_FP
#define LAST_JAVA_FP	"_last_Java_fp"
#endif

struct space { char *low, *high; };
struct heap { struct space memory, segmap; int shift; };
struct array { int len; struct heap **data; };
struct queue { char *buffer; int limit; };
struct block { struct header { long length, used; } header; };
struct pc_desc { int pc, scope; };
struct symbol { short refcount, length; char body[12]; };
struct flag { const char *name; void *address; };

/* It is its own ConstMethod, pool and class. */
struct method {
	struct method *const_method, *pool, *holder;
	struct symbol *class_name;
	int flags, name_index;
	struct symbol *constants[2];
};

struct blob {
	const char *name;
	const void *oop_maps, *code, *osr_entry, *deopt_handler, *scopes;
	struct method *method;
	int header_size, frame_complete, frame_size, end, compile_id, orig_pc, stubs, pcs, pcs_end;
	int metadata;
};

#define FIELDS(F) \
	F("CodeHeap", _memory, heap, memory) F("CodeHeap", _segmap, heap, segmap) \
	F("CodeHeap", _log2_segment_size, heap, shift) F("VirtualSpace", _low, space, low) \
	F("VirtualSpace", _high, space, high) F("GrowableArrayBase", _len, array, len) \
	F("GrowableArray<int>", _data, array, data) F("StubQueue", _stub_buffer, queue, buffer) \
	F("StubQueue", _buffer_limit, queue, limit) F("CodeBlob", _name, blob, name) \
	F("CodeBlob", _header_size, blob, header_size) \
	F("CodeBlob", _frame_complete_offset, blob, frame_complete) \
	F("CodeBlob", _frame_size, blob, frame_size) F("CodeBlob", _oop_maps, blob, oop_maps) \
	F("CodeBlob", _data_offset, blob, end) F("CodeBlob", _code_begin, blob, code) \
	F("nmethod", _compile_id, blob, compile_id) F("nmethod", _orig_pc_offset, blob, orig_pc) \
	F("nmethod", _osr_entry_point, blob, osr_entry) F("nmethod", _stub_offset, blob, stubs) \
	F("nmethod", _scopes_pcs_offset, blob, pcs) \
	F("nmethod", _metadata_offset, blob, metadata) \
	F("nmethod", _dependencies_offset, blob, pcs_end) \
	F("CompiledMethod", _method, blob, method) \
	F("CompiledMethod", _deopt_handler_begin, blob, deopt_handler) \
	F("CompiledMethod", _deopt_mh_handler_begin, blob, deopt_handler) \
	F("CompiledMethod", _scopes_data_begin, blob, scopes) \
	F("PcDesc", _pc_offset, pc_desc, pc) F("PcDesc", _scope_decode_offset, pc_desc, scope) \
	F("Method", _constMethod, method, const_method) \
	F("Method", _access_flags, method, flags) F("ConstMethod", _constants, method, pool) \
	F("ConstMethod", _name_index, method, name_index) \
	F("ConstantPool", _pool_holder, method, holder) F("Klass", _name, method, class_name) \
	F("Symbol", _body, symbol, body) F("Symbol", _length, symbol, length) \
	F("Symbol", _hash_and_refcount, symbol, refcount) F("HeapBlock", _header, block, header) \
	F("HeapBlock::Header", _used, header, used) F("JVMFlag", _name, flag, name) \
	F("JVMFlag", _addr, flag, address)

#define FIELD(type, name, ours, member)		{ type, #name },
#define STATIC(type, name, at)			{ type, name, .is_static = 1, .address = at }
#define ASSIGN(type, name, ours, member)	\
	fields[__COUNTER__].offset = offsetof(struct ours, member),

static int major = RELEASE, minor, security = 1;
static void *low_bound, *high_bound, *heaps, *interpreter, *call_stub_return, *flags;

static struct {
	const char *type, *name, *type_of_field;
	int is_static;
	long offset;
	void *address;
} fields[] = {
	FIELDS(FIELD)
	{ "JavaFrameAnchor", LAST_JAVA_FP },
	STATIC("Abstract_VM_Version", "_vm_major_version", &major),
	STATIC("Abstract_VM_Version", "_vm_minor_version", &minor),
	STATIC("Abstract_VM_Version", "_vm_security_version", &security),
	STATIC("CodeCache", "_low_bound", &low_bound),
	STATIC("CodeCache", "_high_bound", &high_bound),
	STATIC("CodeCache", "_heaps", &heaps),
	STATIC("AbstractInterpreter", "_code", &interpreter),
	STATIC("StubRoutines", "_call_stub_return_address", &call_stub_return),
	STATIC("JVMFlag", "flags", &flags),
	{}
};

static struct {
	const char *name;
	long others[3], size;
} types[] = {
	{ "HeapBlock", .size = sizeof(struct block) },
	{ "nmethod", .size = sizeof(struct blob) },
	{ "PcDesc", .size = sizeof(struct pc_desc) },
	{ "ConstantPool", .size = offsetof(struct method, constants) },
	{ "JVMFlag", .size = sizeof(struct flag) },
	{}
};

void *gHotSpotVMStructs = fields, *gHotSpotVMTypes = types;

#ifndef NO_INITIALISER
static void __attribute__((__constructor__)) set_offsets(void)
{
	FIELDS(ASSIGN) flags = NULL;
}
#endif
