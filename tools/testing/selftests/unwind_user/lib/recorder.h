/* SPDX-License-Identifier: GPL-2.0 */
/* Records perf events, and joins samples to their deferred stacks as perf does. */
#ifndef SELFTEST_RECORDER_H
#define SELFTEST_RECORDER_H

#include <unwind_user/end.h>

#include "events.h"
#include "stack.h"

#define THIS_THREAD	0
#define EVERY_TASK	(-1)

#define MAX_MARKERS	16

/* A sample or a deferred record. */
struct record {
	__u32 type;
	pid_t pid, tid;
	__u64 time;
	__u64 address;
	bool deferred;
	__u64 cookie;
	unsigned int nr_kernel_frames;

	/* The record's own user frames, and the indexes of those that followed a marker. */
	struct stack frames;
	unsigned int nr_markers, markers[MAX_MARKERS];

	/* What perf would show. @user is NULL if a cookie's stack did not arrive. */
	const struct stack *user;
	enum unwind_user_end end;
};

struct record_list {
	unsigned int nr;
	struct record **at;
};

struct recorder {
	pid_t pid;
	unsigned int nr_rings, nr_events;
	struct perf_event_mmap_page **rings;
	int *events;			/* first the dummy events */
	unsigned int losses_due;	/* any other report of lost records is fatal */

	/* In order of time, as of the last recorder_read(). */
	struct record_list all, samples, deferred;
};

/*
 * As in perf, a dummy event owns each ring and takes the deferred records, so
 * they arrive even after sampling stops. Recorders last as long as the process.
 */
struct recorder *recorder_open(struct perf_event_attr attr, pid_t pid);
void recorder_add(struct recorder *recorder, struct perf_event_attr attr);
void recorder_enable(struct recorder *recorder, bool enable);
/* Collects what is new, and returns the number of samples so far. */
unsigned int recorder_peek(struct recorder *recorder);
/* The same, but it also waits for the stacks that wait for a table. */
unsigned int recorder_read(struct recorder *recorder);
/* The one sample since the last read. Any other number is fatal. */
const struct record *recorder_next(struct recorder *recorder);
/*
 * The last sample of a thread, of those read so far. With EVERY_TASK there may be others:
 * each shell that starts, such as a stand-in converter, fires marker_event().
 */
const struct record *recorder_last_of(const struct recorder *recorder, pid_t tid);
/* Frees the records that have been read. */
void recorder_forget(struct recorder *recorder);
/* The number of samples whose deferred stack did not arrive. */
unsigned int recorder_orphans(const struct recorder *recorder);

/* Whether the stack was deferred, is @truth, and has that end, or is whole. Both print why not. */
bool ends_as(const struct record *sample, const struct stack *truth, enum unwind_user_end end);
bool is_whole(const struct record *sample, const struct stack *truth);

/* Samples through @hop. Returns false if the stack is cut; a wrong frame ends the test. */
bool is_walked_whole(struct recorder *recorder, hop_fn *hop);

/* Gets this process's tables loaded, for later walks that cannot wait for them. */
void warm_up(void);

/* The index of the trampoline, when a signal handler calls sample_here(). */
#define TRAMPOLINE_FRAME	3

/* The record that holds the user frames of the last sample. */
const struct record *recorder_last_chain(const struct recorder *recorder);
/* Whether the trampolines at these indexes, the frames after them and no others are marked. */
bool marks_signals(const struct record *record, const unsigned int *trampolines, unsigned int nr);

#endif /* SELFTEST_RECORDER_H */
