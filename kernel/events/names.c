// SPDX-License-Identifier: GPL-2.0
/*
 * Writes deferred records that have the frames of Java and Python in them, as IDs. Before a
 * recording first gets an ID, it gets a PERF_RECORD_KSYMBOL with the name, in its own ring buffer
 * only. That has a length of 0, for which an unpatched perf skips it.
 */
#include <linux/cleanup.h>
#include <linux/random.h>

#include "names.h"
#include "record.h"
#include "task/walk.h"

#define ANNOUNCED_BITS	16
#define NR_WAYS		4

static_assert(UW_NAMED_SPARE_WORDS >= 2 + 1 + UW_MAX_SIGNAL_FRAMES * UW_MARKERS_PER_SIGNAL);
static_assert(UNWIND_USER_IS_ID(UW_ID_TAG | UW_ID_BITS));
static_assert(UNWIND_USER_KSYMBOL_PYTHON - UNWIND_USER_KSYMBOL_JAVA ==
	      UW_RUNTIME_CPYTHON - UW_RUNTIME_HOTSPOT);

/*
 * The IDs that recordings have been told of, each mixed with its recording. It has no lock: a lost
 * entry only makes a name come twice.
 */
static u64 (*announced)[NR_WAYS];
static u64 recording_key;
static DEFINE_MUTEX(prepare_lock);

/* Context: An event is being opened with @attr. May sleep. */
int uw_names_prepare(const struct perf_event_attr *attr)
{
	if (!uw_named_depth(attr))
		return 0;

	/* Walks have names only after uw_named_enable(), which publishes this too. */
	guard(mutex)(&prepare_lock);
	if (!announced) {
		recording_key = get_random_u64();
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
	u64 thread = owner ? uw_mix(uw_mix(recording_key, owner->start_time), owner->pid) :
			     uw_mix(recording_key, root->id);

	return uw_mix(thread, root->attr.sig_data);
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

/**
 * struct chain - a record's call chain in the making
 * @event: whose record it is
 * @origin: as for uw_perf_record_begin()
 * @named: the stack's names
 * @recording: from recording_of()
 * @frames: the stack's native frames
 * @frame: the next of those
 * @name: the next name
 * @last: the end of those that are wanted
 * @next: where the next entry goes
 */
struct chain {
	struct perf_event *event;
	const struct uw_perf_origin *origin;
	struct uw_named_stack *named;
	u64 recording;
	const u64 *frames;
	const u64 *frame;
	const struct uw_name *name;
	const struct uw_name *last;
	u64 *next;
};

static noinline __cold void announce(const struct chain *chain, const struct uw_name *name)
{
	u64 entry = name->id ^ chain->recording, *set = announced[entry % BIT(ANNOUNCED_BITS)];
	const char *text;
	unsigned int way;

	for (way = 1; way < NR_WAYS; way++) {
		if (READ_ONCE(set[way]) == entry)
			return;
	}

	text = uw_text_of_name(chain->named, name);
	if (!text || !write_name(chain->event, chain->origin, name, text))
		return;

	for (way = NR_WAYS - 1; way; way--)
		WRITE_ONCE(set[way], READ_ONCE(set[way - 1]));
	WRITE_ONCE(set[0], entry);
}

/* Adds all that comes before the native frame @end, its own IDs included. */
static noinline void add_up_to(struct chain *chain, unsigned int end)
{
	const struct uw_name *name = chain->name, *const last = chain->last;
	const u64 *const frames = chain->frames, recording = chain->recording;
	const u64 *frame = chain->frame;
	typeof(announced) sets = announced;
	u64 *next = chain->next;

	for (; name != last && name->frame <= end; name++) {
		u64 id = name->id, entry = id ^ recording;
		const u64 *place = frames + name->frame;

		/* Mostly there is one, and the compiler would prepare for many. */
		while (frame < place) {
			*next++ = *frame++;
			OPTIMIZER_HIDE_VAR(frame);
		}
		*next++ = id;
		if (unlikely(READ_ONCE(sets[entry % BIT(ANNOUNCED_BITS)][0]) != entry))
			announce(chain, name);
	}
	while (frame < frames + end)
		*next++ = *frame++;

	chain->frame = frame;
	chain->name = name;
	chain->next = next;
}

static void add_marker(struct chain *chain, unsigned int frame)
{
	add_up_to(chain, frame);
	*chain->next++ = PERF_CONTEXT_USER;
}

/* As record.c's write_record(). The IDs of a native frame come before it, and before its marker. */
void uw_write_named_record(struct perf_event *event, const struct unwind_user_trace *trace,
			   u64 cookie, const struct uw_perf_origin *origin)
{
	struct uw_named_stack *named = trace->named;
	const struct uw_names *names = &named->names;
	unsigned int nr_frames = min(names->nr_frames, uw_named_depth(&event->attr));
	enum unwind_user_end end = nr_frames < names->nr_frames ? UNWIND_USER_DEPTH_LIMIT :
								  names->end;
	unsigned int n, nr, nr_markers = uw_count_markers(trace, nr_frames);
	struct uw_perf_record record __uninitialized;
	u64 *words = named->record;
	struct chain chain = {
		event, origin, named, recording_of(event), trace->frames, trace->frames,
		names->at, names->at + names->nr, words + 2,
	};

	while (chain.last != chain.name && chain.last[-1].frame >= nr_frames)
		chain.last--;

	/* The sampled instruction is known to be exact only where it comes first. */
	if (chain.last != chain.name && !chain.name->frame &&
	    !(nr_markers && !uw_marked_frame(trace, 0)))
		add_marker(&chain, 0);
	for (n = 0; n < nr_markers; n++)
		add_marker(&chain, uw_marked_frame(trace, n));
	add_up_to(&chain, nr_frames);

	nr = chain.next - words;
	words[0] = cookie;
	words[1] = nr - 2;
	if (!uw_perf_record_begin(&record, event, origin, PERF_RECORD_CALLCHAIN_DEFERRED,
				  uw_record_misc(end), nr))
		return;

	uw_perf_record_put(&record, words, nr);
	uw_perf_record_end(&record, event);
}
