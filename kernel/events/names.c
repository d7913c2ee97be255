// SPDX-License-Identifier: GPL-2.0
/*
 * Writes deferred records that have the frames of Java and Python in them, as IDs. Before a
 * recording first gets an ID, it gets a PERF_RECORD_KSYMBOL with the name, in its own ring buffer
 * only. That has a length of 0, for which an unpatched perf skips it.
 */
#include <linux/cleanup.h>
#include <linux/siphash.h>

#include "names.h"
#include "record.h"
#include "task/walk.h"

#define ANNOUNCED_BITS	16
#define NR_WAYS		4
#define BATCH_WORDS	32

static_assert(UNWIND_USER_IS_ID(UW_ID_TAG | UW_ID_BITS));
static_assert(UNWIND_USER_KSYMBOL_PYTHON - UNWIND_USER_KSYMBOL_JAVA ==
	      UW_RUNTIME_CPYTHON - UW_RUNTIME_HOTSPOT);

/*
 * The IDs that recordings have been told of, each mixed with its recording. It has no lock: a lost
 * entry only makes a name come twice.
 */
static u64 (*announced)[NR_WAYS];
static siphash_key_t recording_key;
static DEFINE_MUTEX(prepare_lock);

/* Context: An event is being opened with @attr. May sleep. */
int uw_names_prepare(const struct perf_event_attr *attr)
{
	if (!uw_named_depth(attr))
		return 0;

	/* Walks have names only after uw_named_enable(), which publishes this too. */
	guard(mutex)(&prepare_lock);
	if (!announced) {
		get_random_bytes(&recording_key, sizeof(recording_key));
		announced = vzalloc(sizeof(*announced) << ANNOUNCED_BITS);
	}
	return announced ? uw_named_enable() : -ENOMEM;
}

void uw_names_exit(void)
{
	vfree(announced);
}

/* The thread that opened the event has a part in it, so nobody can pass for another's recording. */
static u64 recording_of(struct perf_event *event)
{
	struct perf_event *root = uw_perf_root(event);
	/* An owner is cleared when it exits, and is freed by RCU. */
	const struct task_struct *owner = READ_ONCE(root->owner);

	return siphash_3u64(root->attr.sig_data, owner ? owner->pid : 0,
			    owner ? owner->start_time : root->id, &recording_key);
}

static bool write_name(struct perf_event *event, const struct uw_perf_origin *origin,
		       const struct uw_name *name, const char *text)
{
	struct uw_perf_record record __uninitialized;
	size_t length = strlen(text), nr_words = length / sizeof(u64);
	struct {
		u64 address;
		u32 length;
		u16 type;
		u16 flags;
	} head = { name->id, 0, UNWIND_USER_KSYMBOL_JAVA + name->kind - UW_RUNTIME_HOTSPOT };
	u64 last = 0;

	if (!uw_perf_record_begin(&record, event, origin, PERF_RECORD_KSYMBOL, 0,
				  sizeof(head) / sizeof(u64) + nr_words + 1))
		return false;

	memcpy(&last, text + nr_words * sizeof(u64), length % sizeof(u64));
	uw_perf_record_copy(&record, &head, sizeof(head));
	if (nr_words)
		uw_perf_record_copy(&record, text, nr_words * sizeof(u64));
	uw_perf_record_copy(&record, &last, sizeof(last));
	uw_perf_record_end(&record, event);
	return true;
}

static noinline void announce(struct perf_event *event, const struct uw_perf_origin *origin,
			      struct uw_named_stack *named, const struct uw_name *name, u64 entry,
			      u64 *set)
{
	const char *text;
	unsigned int way;

	for (way = 1; way < NR_WAYS; way++) {
		if (READ_ONCE(set[way]) == entry)
			return;
	}

	text = uw_text_of_name(named, name);
	if (!text || !write_name(event, origin, name, text))
		return;

	for (way = NR_WAYS - 1; way; way--)
		WRITE_ONCE(set[way], READ_ONCE(set[way - 1]));
	WRITE_ONCE(set[0], entry);
}

/* Return: how many names the first @nr_frames frames have. */
static unsigned int announce_all(struct perf_event *event, const struct uw_perf_origin *origin,
				 struct uw_named_stack *named, unsigned int nr_frames)
{
	const struct uw_names *names = &named->names;
	const struct uw_name *name, *end = names->at + names->nr;
	u64 recording = names->nr ? recording_of(event) : 0;
	typeof(announced) sets = announced;

	while (end > names->at && end[-1].frame >= nr_frames)
		end--;
	for (name = names->at; name < end; name++) {
		u64 entry = name->id ^ recording, *set = sets[entry % BIT(ANNOUNCED_BITS)];

		if (unlikely(READ_ONCE(set[0]) != entry))
			announce(event, origin, named, name, entry, set);
	}
	return end - names->at;
}

/* Frames and IDs alternate, and uw_perf_record_put() is slow for single words. */
struct batch {
	struct uw_perf_record record;
	u64 words[BATCH_WORDS];
};

static noinline u64 *flush(struct batch *batch, const u64 *end)
{
	uw_perf_record_put(&batch->record, batch->words, end - batch->words);
	return batch->words;
}

/* Return: where the next word goes. */
static __always_inline u64 *put(struct batch *batch, u64 *next, u64 word)
{
	*next++ = word;
	return likely(next != batch->words + BATCH_WORDS) ? next : flush(batch, next);
}

/* As record.c's write_record(). The IDs of a native frame come before it, and before its marker. */
void uw_write_named_record(struct perf_event *event, const struct unwind_user_trace *trace,
			   u64 cookie, const struct uw_perf_origin *origin)
{
	const struct uw_names *names = &trace->named->names;
	unsigned int nr_frames = min(names->nr_frames, uw_named_depth(&event->attr));
	enum unwind_user_end end = nr_frames < names->nr_frames ? UNWIND_USER_DEPTH_LIMIT :
								  names->end;
	unsigned int nr_markers = uw_count_markers(trace, nr_frames), marker = 0, marked, nr, i;
	const struct uw_name *name = names->at, *last;
	struct batch batch __uninitialized;
	const u64 *frames = trace->frames;
	bool marks_first;
	u64 *next;

	last = name + announce_all(event, origin, trace->named, nr_frames);
	marked = nr_markers ? uw_marked_frame(trace, 0) : nr_frames;
	/* The sampled instruction is known to be exact only where it comes first. */
	marks_first = name < last && !name->frame && marked;
	nr = nr_frames + (last - name) + nr_markers + marks_first;
	if (!uw_perf_record_begin(&batch.record, event, origin, PERF_RECORD_CALLCHAIN_DEFERRED,
				  uw_record_misc(end), 2 + nr))
		return;

	next = put(&batch, put(&batch, batch.words, cookie), nr);
	if (marks_first) {
		for (; name < last && !name->frame; name++)
			next = put(&batch, next, name->id);
		next = put(&batch, next, PERF_CONTEXT_USER);
	}
	for (i = 0; i < nr_frames; i++) {
		for (; name < last && name->frame == i; name++)
			next = put(&batch, next, name->id);
		while (unlikely(i == marked)) {
			next = put(&batch, next, PERF_CONTEXT_USER);
			marked = ++marker < nr_markers ? uw_marked_frame(trace, marker) : nr_frames;
		}
		next = put(&batch, next, frames[i]);
	}
	flush(&batch, next);
	uw_perf_record_end(&batch.record, event);
}
