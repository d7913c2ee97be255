// SPDX-License-Identifier: GPL-2.0
/* Finds things in HotSpot's code cache: the interpreter, a blob, its PcDescs, an instruction. */
#include "hotspot.h"

/* HotSpot's own limit. */
#define MAX_CODE_SIZE		(2UL << 30)
/* In a segment map, any other byte says how many segments to go back towards the block's first. */
#define FREE_SEGMENT		0xff
#define MAX_HOPS		1024
#define MAX_FRAME_WORDS		U16_MAX

/* A walk that may run in an NMI has few frames, and gets to read in proportion. */
#define FIXED_READS		4096L
#define READS_PER_FRAME		48
#define MAX_PAID_FRAMES		2048U
#define MAX_DECODED		2048

bool uw_hotspot_is_valid(const struct uw_hotspot *jvm)
{
	return jvm->block.size <= UW_MAX_BLOB_FIELD && !(jvm->block.size % sizeof(long)) &&
	       jvm->block.used < jvm->block.size &&
	       jvm->nmethod.compile_id < UW_MAX_BLOB_FIELD && jvm->pc_desc.size &&
	       jvm->slot.sender_sp <= UW_MAX_SLOT && jvm->slot.last_sp <= UW_MAX_SLOT &&
	       jvm->slot.method <= UW_MAX_SLOT &&
	       jvm->reg.sender_sp < UW_NR_REGS && jvm->reg.exception_pc < UW_NR_REGS &&
	       jvm->symbol.refcount <= sizeof(long) - sizeof(u16) &&
	       jvm->symbol.length <= sizeof(long) - sizeof(u16) && jvm->excluded_bytes <= 1;
}

static bool read_variable(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	return uw_read_heap(walk, walk->instances[UW_RUNTIME_HOTSPOT].bias + address, value);
}

/* A method that was on a stack is not freed before this has changed. */
static bool read_nr_sweeps(struct uw_walk *walk, unsigned long *nr_sweeps)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);

	if (!jvm->sweep || !read_variable(walk, jvm->sweep, nr_sweeps))
		return false;

	*nr_sweeps -= jvm->first_sweep;
	return true;
}

/* Sets walk->jvm. While a JVM starts, the code cache and then the interpreter are empty. */
void uw_hotspot_begin(struct uw_walk *walk)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	struct uw_hotspot_state *state = &walk->jvm;
	unsigned long low, high, queue;
	u32 size = 0;

	memset(state, 0, offsetof(struct uw_hotspot_state, heaps));
	walk->budget = FIXED_READS + READS_PER_FRAME * min(walk->max_frames, MAX_PAID_FRAMES);

	if (!read_variable(walk, jvm->low_bound, &low) ||
	    !read_variable(walk, jvm->high_bound, &high) ||
	    !read_variable(walk, jvm->call_stub_return_address, &state->call_stub_return) ||
	    !read_variable(walk, jvm->interpreter, &queue) ||
	    (queue && (!uw_read_heap(walk, queue + jvm->queue.stub_buffer, &state->interpreter) ||
		       !uw_read_field(walk, queue + jvm->queue.buffer_limit, &size)))) {
		state->is_unreadable = true;
		return;
	}
	if (low < UW_MAX_BLOB_FIELD || high < low || high - low > MAX_CODE_SIZE ||
	    high > walk->user_end - 2 * UW_MAX_BLOB_FIELD)
		return;

	state->code = low;
	state->code_size = high - low;
	state->interpreter_size = size;
	if (walk->mode != UW_WALK_RESUMABLE)
		return;

	if (!jvm->nr_freed || !read_variable(walk, jvm->nr_freed, &state->nr_freed))
		state->nr_freed = 0;
	if (!read_nr_sweeps(walk, &state->nr_sweeps))
		state->nr_sweeps = 0;
}

/*
 * Return: whether @nr_freed counts all the Methods that have been freed. One that has been
 * redefined is freed at any later time, and without being counted.
 */
static bool read_nr_freed(struct uw_walk *walk, unsigned long *nr_freed)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	unsigned long nr_redefined;

	return jvm->nr_freed && jvm->nr_redefined && read_variable(walk, jvm->nr_freed, nr_freed) &&
	       read_variable(walk, jvm->nr_redefined, &nr_redefined) && !nr_redefined;
}

/**
 * uw_may_have_successor() - whether the names that have just been read may be another method's
 * @walk: a resumed walk with marks
 * @frame: the index of a frame in the code cache
 *
 * The next class that is loaded may get all the addresses of one that has been unloaded, and the
 * same code. So may the next method that is compiled, of one that has been swept from the code
 * cache. Only the JVM's word that it has freed none will do.
 */
bool uw_may_have_successor(struct uw_walk *walk, unsigned int frame)
{
	enum uw_note note = walk->marks[frame].note & UW_NOTE_MASK;
	unsigned long nr_freed, nr_sweeps;

	if (frame < walk->paused_at || note == UW_NOTE_INTERPRETER || note == UW_NOTE_STUB ||
	    note == UW_NOTE_CALL_STUB)
		return false;

	/* Pairs with the JVM's locks, under which it hands memory out again after counting. */
	smp_rmb();
	if (!read_nr_freed(walk, &nr_freed) || nr_freed != walk->jvm.nr_freed)
		return true;
	return !uw_in_interpreter(walk, walk->frames[frame]) &&
	       (!read_nr_sweeps(walk, &nr_sweeps) || nr_sweeps != walk->jvm.nr_sweeps);
}

/* Return: a secret that changes whenever a Method may have been freed; 0 if there is no telling. */
u64 uw_method_salt(struct uw_walk *walk)
{
	unsigned long nr_freed, absent = walk->absent;

	if (read_nr_freed(walk, &nr_freed))
		return uw_mix(walk->seed, nr_freed);

	/* Names can do without. */
	walk->absent = absent;
	return 0;
}

/* Reads the next of the code heaps. Return: whether there was one. */
static bool read_code_heap(struct uw_walk *walk)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	unsigned int index = walk->jvm.nr_heaps;
	unsigned long array, data, heap, high;
	struct uw_code_heap *to;
	u32 nr, shift;

	if (index >= UW_HOTSPOT_MAX_HEAPS)
		return false;

	to = &walk->jvm.heaps[index];
	if (!read_variable(walk, jvm->heaps, &array) ||
	    !uw_read_field(walk, array + jvm->array.len, &nr) || index >= nr ||
	    !uw_read_heap(walk, array + jvm->array.data, &data) ||
	    !uw_read_heap(walk, data + index * sizeof(long), &heap) ||
	    !uw_read_heap(walk, heap + jvm->heap.low, &to->low) ||
	    !uw_read_heap(walk, heap + jvm->heap.high, &high) ||
	    !uw_read_heap(walk, heap + jvm->heap.segmap, &to->segmap) ||
	    !uw_read_field(walk, heap + jvm->heap.log2_segment_size, &shift))
		return false;
	if (!uw_in_code_cache(walk, to->low) || to->low % sizeof(long) || shift < 3 || shift > 16)
		return false;

	to->size = min(high - to->low, MAX_CODE_SIZE);
	to->log2_segment_size = shift;
	walk->jvm.nr_heaps++;
	return true;
}

/* Return: the block of the code cache that holds @address, or 0. */
static unsigned long find_block(struct uw_walk *walk, unsigned long address)
{
	const struct uw_code_heap *heap = walk->jvm.heaps;
	unsigned long segment;
	unsigned int i;
	u32 hop;

	for (i = 0; ; i++, heap++) {
		if (i == walk->jvm.nr_heaps && !read_code_heap(walk))
			return 0;
		if (address - heap->low < heap->size)
			break;
	}

	segment = (address - heap->low) >> heap->log2_segment_size;
	for (i = 0; i < MAX_HOPS && uw_read_field(walk, heap->segmap + segment, &hop); i++) {
		hop = (u8)hop;
		if (!hop)
			return heap->low + (segment << heap->log2_segment_size);
		if (hop == FREE_SEGMENT || hop > segment)
			break;
		segment -= hop;
	}
	return 0;
}

bool uw_read_place(struct uw_walk *walk, unsigned long blob, struct uw_hotspot_place place,
		   unsigned long *address)
{
	u32 offset = 0;

	*address = blob;
	if (place.pointer != UW_HOTSPOT_ABSENT &&
	    !uw_read_heap(walk, blob + place.pointer, address))
		return false;
	if (place.offset != UW_HOTSPOT_ABSENT && !uw_read_field(walk, blob + place.offset, &offset))
		return false;

	*address += (s32)offset;
	return true;
}

/* Return: whether @address is in the code of a blob. */
bool uw_find_blob(struct uw_walk *walk, unsigned long address, struct uw_blob *blob)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	unsigned long block = find_block(walk, address), start = block + jvm->block.size;
	u32 used, header_size, frame_words;

	if (!block || !uw_read_field(walk, block + jvm->block.used, &used) || !(u8)used ||
	    !uw_read_field(walk, start + jvm->blob.header_size, &header_size) ||
	    !uw_read_field(walk, start + jvm->blob.frame_size, &frame_words) ||
	    !uw_read_place(walk, start, jvm->blob.code, &blob->code) ||
	    !uw_read_place(walk, start, jvm->blob.code_end, &blob->code_end))
		return false;

	blob->start = start;
	blob->frame_size = frame_words <= MAX_FRAME_WORDS ? frame_words * sizeof(long) : 0;
	blob->is_nmethod = (u16)header_size == jvm->nmethod.size;
	return start < blob->code && uw_in_blob(blob, address);
}

/* Finds the last PcDesc up to @pc, and the one after it. Sentinels stand at both ends. */
bool uw_find_pc_descs(struct uw_walk *walk, unsigned long blob, unsigned long pc,
		      struct uw_pc_desc *before, struct uw_pc_desc *after)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	unsigned long code, first, end, size = jvm->pc_desc.size;
	u32 low = 0, high, offset;

	if (!uw_read_place(walk, blob, jvm->blob.code, &code) ||
	    !uw_read_place(walk, blob, jvm->nmethod.scopes_pcs, &first) ||
	    !uw_read_place(walk, blob, jvm->nmethod.scopes_pcs_end, &end) ||
	    end - first > MAX_CODE_SIZE)
		return false;

	*before = (struct uw_pc_desc){};
	*after = (struct uw_pc_desc){};
	for (high = (u32)(end - first) / (u32)size; low < high; ) {
		u32 middle = low + (high - low) / 2;

		if (!uw_read_field(walk, first + middle * size + jvm->pc_desc.pc_offset, &offset))
			return false;
		if (code + (s32)offset <= pc) {
			before->pc = code + (s32)offset;
			low = middle + 1;
		} else {
			after->pc = code + (s32)offset;
			high = middle;
		}
	}

	first += low * size + jvm->pc_desc.scope_decode_offset;
	return (!before->pc || uw_read_field(walk, first - size, &before->scope)) &&
	       (!after->pc || uw_read_field(walk, first, &after->scope));
}

/* Return: %false if the code cannot be read, or if the walk has decoded its share. */
bool uw_decode_at(struct uw_walk *walk, unsigned long ip, struct uw_opcode *op)
{
	unsigned long code[2];

	if (++walk->jvm.nr_decoded > MAX_DECODED || !uw_read_heap(walk, ip, &code[0]) ||
	    (sizeof(long) < UW_OPCODE_SIZE && !uw_read_heap(walk, ip + sizeof(long), &code[1])))
		return false;

	op->clobbered = 0;
	op->target = 0;
	op->via = UW_REG_ZERO;
	op->nr_effects = 0;
	op->size = 0;
	op->flow = UW_FLOW_NEXT;
	op->uses_fp = false;
	uw_arch_decode((const u8 *)code, ip, op);
	return true;
}
