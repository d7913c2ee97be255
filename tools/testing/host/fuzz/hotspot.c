// SPDX-License-Identifier: GPL-2.0
/*
 * Walks and names a stack in a small made-up JVM, which the input has damaged: it is a list of
 * changes to the descriptor, the registers and the memory, and then code for the JVM's blobs.
 * This is built for x86-64's code and for arm64's.
 */
#include "fuzz.h"

#include <unwind_user/names.h>

#define BASE		0x100000UL
#define USER_END	BIT(47)
#define MAX_FRAMES	16
#define MAX_NAMES	24
#define NR_CHANGES	12
#define SEGMENT_SHIFT	6
#define CODE_SIZE	128
/* More than the budgets of two passes and the names allow. */
#define MAX_READS	200000

#define IS_X86		UW_FIXED_RA_SLOT
#define CALL		(IS_X86 ? "\x90\x90\x90\xe8\0\0\0\0" : "\0\0\0\0\0\0\0\x94")
#define RETURN		(IS_X86 ? "\xc3\0\0\0" : "\xc0\x03\x5f\xd6")

struct blob {
	u64 used;
	u64 name, oop_maps, method, osr_entry;
	u32 header_size, frame_complete, frame_size, compile_id, orig_pc;
	u32 code_at, end_at, deopt_at, metadata_at, scopes_at, pcs_at, pcs_end_at;
	u8 code[CODE_SIZE];
	u64 metadata[2];
	s32 pcs[4][2];
	u8 scopes[16];
} __aligned(1 << SEGMENT_SHIFT);

struct method {
	u64 const_method, flags, pool, name_index, holder, names[1], class_name;
	struct { u16 refcount, length; char body[12]; } class, name;
};

static struct memory {
	u64 low, high, heaps, interpreter, call_stub_return, describes_all_code;
	struct { u64 len, data, heap; } array;
	struct { u64 low, high, segmap, shift; } heap;
	struct { u64 buffer, limit; } queue;
	u8 segmap[32];
	char stub_name[8];
	u64 nr_freed, nr_redefined, sweep;
	struct method methods[3];
	struct cache {
		struct blob compiled, stub;
		u8 interpreter[CODE_SIZE], call_stub[16];
	} cache;
	u64 stack[40];
} memory;

static struct uw_runtime runtime;
static struct uw_regs regs;
static unsigned long nr_reads;

#define AT(member)	(BASE + ((u8 *)&(member) - (u8 *)&memory))
#define IN_BLOB(member)	(offsetof(struct blob, member) - sizeof(u64))
#define BYTES_OF(what)	{ (u8 *)&(what), sizeof(what) }
#define PLACE(member)	{ UW_HOTSPOT_ABSENT, IN_BLOB(member) }

static void describe(void)
{
	runtime = (struct uw_runtime){ .kind = UW_RUNTIME_HOTSPOT };
	runtime.hotspot = (struct uw_hotspot){
		AT(memory.low), AT(memory.high), AT(memory.heaps), AT(memory.interpreter),
		AT(memory.call_stub_return), AT(memory.describes_all_code),
		.array = { 0, 8 }, .heap = { 0, 8, 16, 24 }, .block = { 8, 0 }, .queue = { 0, 8 },
		.blob = {
			IN_BLOB(name), IN_BLOB(header_size), IN_BLOB(frame_complete),
			IN_BLOB(frame_size), IN_BLOB(oop_maps), PLACE(code_at), PLACE(end_at),
		},
		.nmethod = {
			1, IN_BLOB(method), IN_BLOB(compile_id), IN_BLOB(orig_pc),
			IN_BLOB(osr_entry), PLACE(deopt_at), PLACE(deopt_at), PLACE(deopt_at),
			PLACE(metadata_at), PLACE(scopes_at), PLACE(pcs_at), PLACE(pcs_end_at),
		},
		.pc_desc = { 8, 0, 4 }, .method = { 0, 8 }, .const_method = { 16, 24 },
		.pool = { 40, 32 }, .klass = { 48 }, .symbol = { 0, 2, 4 },
		.slot = { 1, 2, 3 }, .reg = { 13, 1 },
		.nr_freed = AT(memory.nr_freed), .nr_redefined = AT(memory.nr_redefined),
		.sweep = AT(memory.sweep),
	};
}

static void make_method(struct method *method, const char *name)
{
	/* It is its own ConstMethod, pool and class. */
	*method = (struct method){
		AT(*method), 0, AT(*method), 0, AT(*method), { AT(method->name) },
		AT(method->class), { 1, 3, "a/B" }, { 1, strlen(name) },
	};
	strcpy(method->name.body, name);
}

static void make_blob(struct blob *blob, unsigned int frame_size)
{
	*blob = (struct blob){
		.used = 1, .name = AT(memory.stub_name), .method = AT(memory.methods[1]),
		.header_size = !!frame_size, .frame_size = frame_size,
		.code_at = IN_BLOB(code), .end_at = IN_BLOB(metadata),
		.deopt_at = IN_BLOB(metadata) - 16, .metadata_at = IN_BLOB(metadata),
		.scopes_at = IN_BLOB(scopes), .pcs_at = IN_BLOB(pcs), .pcs_end_at = IN_BLOB(scopes),
		.metadata = { AT(memory.methods[0]), AT(memory.methods[1]) },
		.pcs = { { -1, 0 }, { 8, 4 }, { 40, 4 }, { S32_MAX, 0 } },
		.scopes = { 0, 0, 2, 0, 1, 1, 0 },
	};
	memcpy(blob->code, frame_size ? CALL : RETURN, frame_size ? 8 : 4);
	for (unsigned int i = 0; i < sizeof(*blob) >> SEGMENT_SHIFT; i++)
		memory.segmap[((AT(*blob) - memory.low) >> SEGMENT_SHIFT) + i] = i;
}

/* The call stub has called an interpreted method, that a compiled one twice, and that a stub. */
static void make_stack(void)
{
	u64 *stack = memory.stack, in_compiled = AT(memory.cache.compiled.code[8]);

	stack[1] = in_compiled;
	stack[5] = in_compiled;
	stack[8] = AT(stack[14]);
	stack[9] = AT(memory.cache.interpreter[8]);
	stack[11] = AT(memory.methods[2]);
	for (unsigned int i = 12; i <= 14; i++)
		stack[i] = AT(stack[20]);
	stack[15] = memory.call_stub_return;
	stack[21] = BASE / 2;

	regs = (struct uw_regs){ .ip = AT(memory.cache.stub.code) };
	regs.gpr[UW_REG_SP] = AT(stack[IS_X86 ? 1 : 2]);
	regs.gpr[UW_REG_FP] = AT(stack[14]);
	if (!IS_X86)
		regs.gpr[UW_NR_REGS - 2] = in_compiled;
}

static void make_jvm(void)
{
	struct cache *cache = &memory.cache;

	memory = (struct memory){
		AT(*cache), AT(memory.stack), AT(memory.array), AT(memory.queue),
		AT(cache->call_stub[8]), 0, { 1, AT(memory.array.heap), AT(memory.heap) },
		{ AT(*cache), AT(memory.stack), AT(memory.segmap), SEGMENT_SHIFT },
		{ AT(cache->interpreter), CODE_SIZE }, .stub_name = "stub",
	};
	make_method(&memory.methods[0], "inlined");
	make_method(&memory.methods[1], "compiled");
	make_method(&memory.methods[2], "interpreted");
	make_blob(&cache->compiled, 4);
	make_blob(&cache->stub, 0);
	make_stack();
	describe();
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	assert(address <= USER_END - sizeof(*value) && ++nr_reads < MAX_READS);
	if (address - BASE > sizeof(memory) - sizeof(*value))
		return false;

	memcpy(value, (u8 *)&memory + (address - BASE), sizeof(*value));
	return true;
}

/* The native code is one function, the root. */
enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	static const struct uw_rule root = { .kind = UW_RULE_ROOT };

	*rule = address < BASE ? &root : NULL;
	if (*rule)
		return UW_CODE_FOUND;
	return address < AT(memory.stack) ? UW_CODE_GENERATED : UW_CODE_NONE;
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	const struct uw_rule *rule;

	return uw_find_code(walk, word - 1, &rule);
}

/* Return: the end, with the names one after another in @texts. */
static enum unwind_user_end walk_once(struct uw_memo *memo, bool is_resumed, char *texts)
{
	struct uw_name room[MAX_NAMES];
	struct uw_mark marks[MAX_FRAMES];
	struct uw_names names = { .at = room, .max = MAX_NAMES };
	u64 frames[MAX_FRAMES];
	struct uw_walk walk = {
		.regs = &regs, .frames = frames, .max_frames = MAX_FRAMES, .user_end = USER_END,
		.instances[UW_RUNTIME_HOTSPOT] = { &runtime }, .marks = marks, .memo = memo,
		.seed = 1,
	};

	if (is_resumed) {
		walk.mode = UW_WALK_RESUMED;
		walk.tracked = regs;
		walk.others = &regs;
		walk.known = BIT_ULL(UW_NR_REGS) - 1;
		walk.tracking = true;
		walk.sp_limit = USER_END / 2;
		walk.frame = (struct uw_frame){
			regs.ip, regs.gpr[UW_REG_SP], regs.gpr[UW_REG_FP], .exact = true
		};
	}

	nr_reads = 0;
	uw_walk(&walk);
	uw_start_names(&walk, &names);
	uw_finish_names(&walk, &names);
	assert(walk.nr_frames <= MAX_FRAMES && names.nr_frames <= walk.nr_frames);
	for (unsigned int i = 0; i < walk.nr_frames; i++)
		assert(frames[i] < USER_END);

	*texts = 0;
	for (unsigned int i = 0; i < names.nr; i++) {
		assert((room[i].id & ~UW_ID_BITS) == UW_ID_TAG && room[i].frame < names.nr_frames);
		if (uw_spell_name(&walk, &room[i], texts))
			texts = stpcpy(strchr(texts, '\t'), " ");
	}
	return names.end;
}

static void change(struct input *input)
{
	struct { u16 at; u8 part, value; } change;
	struct { u8 *start; size_t size; } parts[] = {
		BYTES_OF(memory), BYTES_OF(memory.stack), BYTES_OF(regs), BYTES_OF(runtime.hotspot),
		BYTES_OF(memory.cache),
	};

	if (!take(input, &change, sizeof(change)))
		return;
	if (change.part == 0xff)
		regs.ip = AT(memory.cache) + change.at % sizeof(memory.cache);
	else if (change.part < ARRAY_SIZE(parts))
		parts[change.part].start[change.at % parts[change.part].size] += change.value;
}

bool fuzz_one(struct input input)
{
	static const char expected[] =
		"stub a.B.inlined a.B.compiled a.B.inlined a.B.compiled a.B.interpreted call_stub ";
	static char texts[MAX_NAMES * UW_TEXT_SIZE];
	static struct uw_memo memo;
	u8 *const codes[] = {
		memory.cache.stub.code, memory.cache.interpreter, memory.cache.compiled.code + 8
	};
	struct input changes = input;

	/* This also leaves the memo with entries that may not hold afterwards. */
	make_jvm();
	memset(&memo, 0, sizeof(memo));
	assert(walk_once(&memo, false, texts) == UNWIND_USER_ROOT && !strcmp(texts, expected));

	if (!take(&input, texts, NR_CHANGES * sizeof(u32)))
		return false;
	for (unsigned int i = 0; i < ARRAY_SIZE(codes); i++)
		take(&input, codes[i], CODE_SIZE - 8);
	for (unsigned int i = 0; i < NR_CHANGES; i++)
		change(&changes);
	if (!uw_runtime_is_valid(&runtime))
		return false;

	walk_once(NULL, true, texts);
	walk_once(NULL, false, texts);
	walk_once(&memo, false, texts);
	return strstr(texts, "a.B.");
}
