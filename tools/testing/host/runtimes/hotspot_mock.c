// SPDX-License-Identifier: GPL-2.0
/*
 * What the converter reads of a libjvm, for the tests and as a seed of its fuzzer. -DRELEASE gives
 * the version. The fields are those of JDK 17 and 21; their offsets are made up.
 */
#include <stddef.h>

#ifndef LAST_JAVA_FP
#define LAST_JAVA_FP	"_last_Java_fp"
#endif

#define FIELDS(F)										\
	F(CodeHeap, _memory) F(CodeHeap, _segmap) F(CodeHeap, _log2_segment_size)		\
	F(VirtualSpace, _low) F(VirtualSpace, _high) F(GrowableArrayBase, _len)			\
	F(StubQueue, _stub_buffer) F(StubQueue, _buffer_limit)					\
	F(CodeBlob, _name) F(CodeBlob, _header_size) F(CodeBlob, _frame_complete_offset)	\
	F(CodeBlob, _frame_size) F(CodeBlob, _oop_maps) F(CodeBlob, _data_offset)		\
	F(CodeBlob, _code_begin) F(nmethod, _compile_id) F(nmethod, _orig_pc_offset)		\
	F(nmethod, _osr_entry_point) F(nmethod, _stub_offset) F(nmethod, _scopes_pcs_offset)	\
	F(nmethod, _metadata_offset) F(nmethod, _dependencies_offset) F(CompiledMethod, _method) \
	F(CompiledMethod, _deopt_handler_begin) F(CompiledMethod, _deopt_mh_handler_begin)	\
	F(CompiledMethod, _scopes_data_begin) F(PcDesc, _pc_offset)				\
	F(PcDesc, _scope_decode_offset) F(Method, _constMethod) F(Method, _access_flags)	\
	F(ConstMethod, _constants) F(ConstMethod, _name_index) F(ConstantPool, _pool_holder)	\
	F(Klass, _name) F(Symbol, _body) F(Symbol, _length) F(Symbol, _hash_and_refcount)	\
	F(HeapBlock, _header) F(HeapBlock::Header, _used) F(JVMFlag, _name) F(JVMFlag, _addr)

#define FIELD(type, name)	{ #type, #name },
#define STATIC(type, name, at)	{ type, name, .is_static = 1, .address = at }
#define ASSIGN(type, name)	fields[__COUNTER__].offset = 4,

static int major = RELEASE, minor, security = 1;
static long variable;

static struct {
	const char *type, *name, *type_of_field;
	int is_static;
	long offset;
	void *address;
} fields[] = {
	FIELDS(FIELD)
	{ "GrowableArray<int>", "_data", .offset = 8 },
	{ "JavaFrameAnchor", LAST_JAVA_FP },
	STATIC("Abstract_VM_Version", "_vm_major_version", &major),
	STATIC("Abstract_VM_Version", "_vm_minor_version", &minor),
	STATIC("Abstract_VM_Version", "_vm_security_version", &security),
	STATIC("CodeCache", "_low_bound", &variable),
	STATIC("CodeCache", "_high_bound", &variable),
	STATIC("CodeCache", "_heaps", &variable),
	STATIC("AbstractInterpreter", "_code", &variable),
	STATIC("StubRoutines", "_call_stub_return_address", &variable),
	STATIC("JVMFlag", "flags", &variable),
	{}
};

static struct {
	const char *name;
	long others[3], size;
} types[] = {
	{ "HeapBlock", .size = 16 }, { "nmethod", .size = 352 }, { "PcDesc", .size = 16 },
	{ "ConstantPool", .size = 72 }, { "JVMFlag", .size = 24 }, {}
};

void *gHotSpotVMStructs = fields, *gHotSpotVMTypes = types;

#ifndef NO_INITIALISER
static void __attribute__((__constructor__)) set_offsets(void)
{
	FIELDS(ASSIGN) variable = 0;
}
#endif
