// SPDX-License-Identifier: GPL-2.0
/*
 * The memo of call sites in compiled methods, and the fast loop that walks by it. Like the rule
 * cache's, the loop handles only simple frames, and leaves every other frame untouched.
 */
#include "hotspot.h"

/* No two compilations have the same ID. A block that is freed keeps it, but is no longer used. */
static __always_inline u32 stamp_of(unsigned long used, unsigned long compile_id)
{
	return (used & 0xff) * GOLDEN_RATIO_32 + compile_id;
}

static bool read_stamp(struct uw_walk *walk, unsigned long blob, u32 *stamp)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	unsigned long used, compile_id;

	if (!uw_read_heap(walk, blob - jvm->block.size + jvm->block.used, &used) ||
	    !uw_read_heap(walk, blob + jvm->nmethod.compile_id, &compile_id))
		return false;

	*stamp = stamp_of(used, compile_id);
	return true;
}

/*
 * The current frame is in a Java call or is settled, in @blob or with %NULL in the interpreter.
 * Return: whether the memo has it now.
 */
bool uw_remember_site(struct uw_walk *walk, const struct uw_blob *blob)
{
	struct uw_call_site *site, new = { uw_site_key(walk, walk->frame.ip, walk->frame.exact) };

	if (!walk->memo || uw_is_resumed(walk))
		return false;

	if (blob) {
		new.blob = blob->start - walk->jvm.code;
		new.frame_words = blob->frame_size / sizeof(long);
		if (blob->frame_size < UW_RECORD_SIZE || !read_stamp(walk, blob->start, &new.stamp))
			return false;
	}

	site = uw_find_site(&walk->memo->hotspot, new.key);
	if (!site) {
		/* Interrupted instructions recur less than calls do, and get the second way only. */
		site = uw_site_set(&walk->memo->hotspot, new.key);
		site[1] = site[0];
		site += walk->frame.exact;
	} else if (site->blob == new.blob && site->stamp == new.stamp) {
		return true;
	}
	*site = new;
	return true;
}

/*
 * Return: whether the current frame is interrupted where one has been settled before. Unless that
 * is in the interpreter, @blob gets its start and the size of its frame.
 */
bool uw_recall_place(struct uw_walk *walk, struct uw_blob *blob)
{
	const struct uw_frame *frame = &walk->frame;
	const struct uw_call_site *site;
	u32 stamp;

	if (!walk->memo || !frame->exact || uw_is_resumed(walk))
		return false;

	site = uw_find_site(&walk->memo->hotspot, uw_site_key(walk, frame->ip, true));
	if (!site || !blob)
		return site;

	blob->start = walk->jvm.code + site->blob;
	blob->frame_size = site->frame_words * sizeof(long);
	return blob->frame_size && !(frame->sp % UW_JAVA_ALIGNMENT) &&
	       read_stamp(walk, blob->start, &stamp) && stamp == site->stamp;
}

/**
 * uw_hotspot_walk() - walk on through interpreted frames, and compiled ones that the memo has
 * @walk: of a live task; its current frame is in a Java call, and not yet in its frames
 *
 * The same holds for the frame that it stops at, and there is room for that.
 */
void uw_hotspot_walk(struct uw_walk *walk)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	const unsigned long limit = walk->sp_limit, seed = walk->seed;
	const long used_at = jvm->block.used - jvm->block.size;
	const long method_at = jvm->slot.method * sizeof(long);
	const long sender_sp_at = jvm->slot.sender_sp * sizeof(long);
	unsigned long ip = walk->frame.ip, sp = walk->frame.sp, fp = walk->frame.fp;
	struct uw_mark *const marks = walk->marks;
	unsigned int nr = walk->nr_frames;

	/* SP only rises from here to @limit, so no slot lies outside user space. */
	if (sp < UW_MAX_SLOT * sizeof(long) || sp > limit || walk->budget < 0 ||
	    !uw_stack_open(sp))
		return;

	for (; nr + 1 < walk->max_frames; nr++) {
		unsigned long record, note, next_ip, next_sp, next_fp, used, compile_id;
		const struct uw_call_site *site;

		if (uw_in_interpreter(walk, ip)) {
			if (fp < sp || fp >= limit || fp % sizeof(long))
				break;
			record = array_index_nospec(fp, limit);
			uw_stack_read(walk, record - method_at, note, fault);
			uw_stack_read(walk, record - sender_sp_at, next_sp, fault);
			note = (note & ~UW_NOTE_MASK) | UW_NOTE_METHOD;
		} else {
			site = walk->memo ? uw_find_site(&walk->memo->hotspot, seed + ip) : NULL;
			if (!site || site->blob >= walk->jvm.code_size || sp % UW_JAVA_ALIGNMENT)
				break;
			note = walk->jvm.code + site->blob;
			uw_stack_read(walk, note + used_at, used, fault);
			uw_stack_read(walk, note + jvm->nmethod.compile_id, compile_id, fault);
			next_sp = sp + site->frame_words * sizeof(long);
			if (stamp_of(used, compile_id) != site->stamp || next_sp > limit)
				break;
			record = next_sp - UW_RECORD_SIZE;
			note |= UW_NOTE_SITE;
		}

		uw_stack_read(walk, record, next_fp, fault);
		uw_stack_read(walk, record + sizeof(long), next_ip, fault);
		next_ip = uw_arch_untag(next_ip, walk->user_end);
		if (uw_goes_by_fp(walk, next_ip))
			next_sp = record + UW_RECORD_SIZE;
		if (!uw_in_code_cache(walk, next_ip) || next_sp <= sp || next_sp > limit)
			break;

		walk->frames[nr] = ip;
		if (marks)
			marks[nr] = (struct uw_mark){ sp, note };
		ip = next_ip;
		sp = array_index_nospec(next_sp, limit + 1);
		fp = uw_arch_untag(next_fp, walk->user_end);
	}
	goto out;
fault:
	walk->budget -= UW_COST_OF_FAULT;
out:
	uw_stack_close();

	if (nr == walk->nr_frames)
		return;
	walk->frame = (struct uw_frame){ .ip = ip, .sp = sp, .fp = fp, .in_java_call = true };
	walk->nr_frames = nr;
}
