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
		/* Interrupted instructions recur less than calls, and get the second way only. */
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

/* The fast loop's frame, small enough to stay in registers. */
struct cursor {
	unsigned long ip;
	unsigned long sp;
	unsigned long fp;
};

/**
 * struct link - what leads from a frame to its caller
 * @record: the address of its frame record
 * @sp: the caller's, if that is compiled
 * @note: for its mark
 */
struct link {
	unsigned long record;
	unsigned long sp;
	unsigned long note;
};

static __always_inline bool link_interpreted(struct uw_walk *walk, const struct uw_hotspot *jvm,
					     const struct cursor *at, struct link *link)
{
	if (unlikely(at->fp < at->sp || at->fp >= walk->sp_limit || at->fp % sizeof(long)))
		return false;

	link->record = array_index_nospec(at->fp, walk->sp_limit);
	uw_stack_read(walk, link->record - jvm->slot.method * sizeof(long), link->note, fault);
	uw_stack_read(walk, link->record - jvm->slot.sender_sp * sizeof(long), link->sp, fault);
	link->note = (link->note & ~UW_NOTE_MASK) | UW_NOTE_METHOD;
	link->sp = uw_clip(link->sp, walk->sp_limit);
	return true;
fault:
	return uw_pay_for_fault(walk);
}

static __always_inline bool link_compiled(struct uw_walk *walk, const struct uw_hotspot *jvm,
					  const struct cursor *at, struct link *link)
{
	unsigned long blob, used, compile_id;
	const struct uw_call_site *site;

	if (unlikely(!walk->memo || at->sp % UW_JAVA_ALIGNMENT))
		return false;

	site = uw_find_site(&walk->memo->hotspot, uw_site_key(walk, at->ip, false));
	if (unlikely(!site || site->blob >= walk->jvm.code_size))
		return false;

	blob = walk->jvm.code + site->blob;
	uw_stack_read(walk, blob + jvm->block.used - jvm->block.size, used, fault);
	uw_stack_read(walk, blob + jvm->nmethod.compile_id, compile_id, fault);
	link->sp = at->sp + site->frame_words * sizeof(long);
	link->record = link->sp - UW_RECORD_SIZE;
	link->note = blob | UW_NOTE_SITE;
	return likely(stamp_of(used, compile_id) == site->stamp && link->sp <= walk->sp_limit);
fault:
	return uw_pay_for_fault(walk);
}

/* Moves @at to its caller if that is in the code cache too, and otherwise leaves it as it is. */
static __always_inline bool advance(struct uw_walk *walk, struct cursor *at, struct link *link)
{
	unsigned long ip, fp;

	uw_stack_read(walk, link->record, fp, fault);
	uw_stack_read(walk, link->record + sizeof(long), ip, fault);
	ip = uw_arch_untag(ip, walk->user_end);
	if (uw_goes_by_fp(walk, ip))
		link->sp = link->record + UW_RECORD_SIZE;
	if (unlikely(!uw_in_code_cache(walk, ip) || link->sp <= at->sp ||
		     link->sp > walk->sp_limit))
		return false;

	*at = (struct cursor){ ip, link->sp, uw_arch_untag(fp, walk->user_end) };
	return true;
fault:
	return uw_pay_for_fault(walk);
}

/**
 * uw_hotspot_walk() - walk on through interpreted frames, and compiled ones that the memo has
 * @walk: of a live task; its current frame is in a Java call, and not yet in its frames
 *
 * The same holds for the frame that it stops at, and there is room for that.
 */
void uw_hotspot_walk(struct uw_walk *walk)
{
	u64 *const first = walk->frames + walk->nr_frames;
	u64 *const last = walk->frames + walk->max_frames - 1;
	struct uw_mark *mark = walk->marks ? walk->marks + walk->nr_frames : NULL;
	struct cursor at = { walk->frame.ip, walk->frame.sp, walk->frame.fp };
	const struct uw_hotspot *jvm = uw_jvm(walk);
	u64 *out;

	/* SP only rises from here to the limit, so no slot lies outside user space. */
	if (at.sp < UW_MAX_SLOT * sizeof(long) || at.sp > walk->sp_limit || walk->budget < 0 ||
	    !uw_stack_open(at.sp))
		return;

	for (out = first; out < last; out++) {
		struct link link;

		if (uw_in_interpreter(walk, at.ip) ? !link_interpreted(walk, jvm, &at, &link) :
						     !link_compiled(walk, jvm, &at, &link))
			break;

		*out = at.ip;
		if (mark)
			*mark++ = (struct uw_mark){ at.sp, link.note };
		if (!advance(walk, &at, &link))
			break;
	}
	uw_stack_close();

	if (out == first)
		return;
	walk->frame = (struct uw_frame){ at.ip, at.sp, at.fp, .in_java_call = true };
	walk->nr_frames = out - walk->frames;
}
