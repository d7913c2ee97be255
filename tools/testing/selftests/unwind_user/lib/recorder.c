// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "module.h"
#include "recorder.h"
#include "system.h"

#define RING_BYTES	(512 << 10)
#define END_SHIFT	8	/* in a deferred record's header.misc */
#define END_MASK	0xf

/* Begins a sample and ends any other record. */
struct sample_id {
	__u32 pid, tid;
	__u64 time;
};

struct chain {
	__u64 nr;
	__u64 ips[];
};

static void *grow(void *array, size_t nr, size_t size)
{
	array = reallocarray(array, nr, size);
	REQUIRE(array);
	return array;
}

static int add_event(struct recorder *recorder, struct perf_event_attr *attr, unsigned int ring)
{
	bool per_cpu = recorder->pid == EVERY_TASK || attr->inherit;
	int fd = event_open(attr, recorder->pid, per_cpu ? (int)ring : -1);

	if (fd < 0)
		errx(1, "perf_event_open: %s", strerror(-fd));
	recorder->events = grow(recorder->events, recorder->nr_events + 1, sizeof(fd));
	recorder->events[recorder->nr_events++] = fd;
	return fd;
}

struct recorder *recorder_open(struct perf_event_attr attr, pid_t pid)
{
	struct perf_event_attr tracking = undeferred(software_event(PERF_COUNT_SW_DUMMY));
	struct recorder *recorder = calloc(1, sizeof(*recorder));
	unsigned int i;

	REQUIRE(recorder);
	*event_flags(&tracking) |= *event_flags(&attr) & DEFER_OUTPUT;
	tracking.inherit = attr.inherit;
	tracking.exclude_kernel = 1;
	tracking.exclude_callchain_kernel = 1;
	tracking.sample_max_stack = attr.sample_max_stack;

	recorder->pid = pid;
	recorder->nr_rings = pid == EVERY_TASK || attr.inherit ? get_nprocs() : 1;
	recorder->rings = grow(NULL, recorder->nr_rings, sizeof(*recorder->rings));
	for (i = 0; i < recorder->nr_rings; i++) {
		recorder->rings[i] = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE,
					  MAP_SHARED, add_event(recorder, &tracking, i), 0);
		REQUIRE(recorder->rings[i] != MAP_FAILED);
	}
	recorder_add(recorder, attr);
	return recorder;
}

void recorder_add(struct recorder *recorder, struct perf_event_attr attr)
{
	unsigned int i;

	*event_flags(&attr) &= ~DEFER_OUTPUT;
	for (i = 0; i < recorder->nr_rings; i++) {
		int fd = add_event(recorder, &attr, i);

		REQUIRE(!ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, recorder->events[i]));
	}
}

void recorder_enable(struct recorder *recorder, bool enable)
{
	unsigned long request = enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	unsigned int i;

	for (i = recorder->nr_rings; i < recorder->nr_events; i++)
		REQUIRE(!ioctl(recorder->events[i], request, 0));
}

static void parse_chain(struct record *record, const struct chain *chain, bool in_user)
{
	struct stack *frames = &record->frames;
	unsigned int i;

	for (i = 0; i < chain->nr; i++) {
		__u64 ip = chain->ips[i];

		if (ip == CONTEXT_USER_DEFERRED) {
			REQUIRE(!in_user && i + 2 == chain->nr);
			record->deferred = true;
			record->cookie = chain->ips[++i];
		} else if (ip == PERF_CONTEXT_USER && in_user) {
			REQUIRE(record->nr_markers < MAX_MARKERS);
			record->markers[record->nr_markers++] = frames->nr;
		} else if (ip == PERF_CONTEXT_USER) {
			in_user = true;
		} else if (in_user) {
			REQUIRE(frames->nr < STACK_CAPACITY);
			frames->ips[frames->nr++] = ip;
		} else if (ip != PERF_CONTEXT_KERNEL) {
			record->nr_kernel_frames++;
		}
	}

	/* Markers after the last frame say why an ordinary chain was cut. */
	while (record->nr_markers && record->markers[record->nr_markers - 1] == frames->nr) {
		record->nr_markers--;
		record->end++;
	}
}

static struct record *parse_record(const struct perf_event_header *header)
{
	const __u64 *body = (const __u64 *)(header + 1);
	struct record *record = calloc(1, sizeof(*record));
	const struct sample_id *id;
	const struct chain *chain;

	REQUIRE(record);
	record->type = header->type;
	if (header->type == PERF_RECORD_SAMPLE) {
		id = (const struct sample_id *)body;
		record->address = *(const __u64 *)(id + 1);
		chain = (const void *)(id + 1) + sizeof(record->address);
	} else {
		record->cookie = body[0];
		record->end = header->misc >> END_SHIFT & END_MASK;
		chain = (const struct chain *)(body + 1);
		id = (const struct sample_id *)(chain->ips + chain->nr);
	}
	/* Besides these parts, a sample has its address and a deferred record its cookie. */
	REQUIRE(header->size == sizeof(*header) + sizeof(*id) + sizeof(*chain) +
				(chain->nr + 1) * sizeof(__u64));

	record->pid = id->pid;
	record->tid = id->tid;
	record->time = id->time;
	parse_chain(record, chain, header->type == RECORD_DEFERRED);
	record->user = record->deferred ? NULL : &record->frames;
	return record;
}

static void insert_by_time(struct record_list *list, struct record *record)
{
	unsigned int i = list->nr++;

	list->at = grow(list->at, list->nr, sizeof(*list->at));
	for (; i && list->at[i - 1]->time > record->time; i--)
		list->at[i] = list->at[i - 1];
	list->at[i] = record;
}

static void read_ring(struct recorder *recorder, struct perf_event_mmap_page *ring)
{
	__u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
	const __u64 *data = (void *)ring + ring->data_offset;
	static union {
		struct perf_event_header header;
		__u64 words[(1 << 16) / sizeof(__u64)];
	} copy;

	/* A full ring must be caught here: the kernel reports a loss only with a later record. */
	REQUIRE(head - tail < RING_BYTES - sizeof(copy));

	while (tail < head) {
		struct record *record;
		unsigned int i = 0;

		do {
			copy.words[i++] = data[tail % RING_BYTES / sizeof(*data)];
			tail += sizeof(*data);
		} while (i * sizeof(*data) < copy.header.size);

		REQUIRE(copy.header.type != PERF_RECORD_LOST || recorder->losses_due--);
		if (copy.header.type != PERF_RECORD_SAMPLE && copy.header.type != RECORD_DEFERRED)
			continue;

		record = parse_record(&copy.header);
		insert_by_time(&recorder->all, record);
		insert_by_time(record->type == RECORD_DEFERRED ? &recorder->deferred :
								 &recorder->samples, record);
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}

/* As perf does, this looks for a sample's stack only in its thread's next deferred record. */
static void stitch(const struct record_list *all, unsigned int index)
{
	struct record *sample = all->at[index];

	while (++index < all->nr) {
		const struct record *next = all->at[index];

		if (next->type != RECORD_DEFERRED || next->tid != sample->tid)
			continue;
		if (next->cookie == sample->cookie) {
			sample->user = next->user;
			sample->end = next->end;
		}
		return;
	}
}

unsigned int recorder_peek(struct recorder *recorder)
{
	unsigned int i;

	for (i = 0; i < recorder->nr_rings; i++)
		read_ring(recorder, recorder->rings[i]);
	for (i = 0; i < recorder->all.nr; i++) {
		if (!recorder->all.at[i]->user)
			stitch(&recorder->all, i);
	}
	return recorder->samples.nr;
}

unsigned int recorder_read(struct recorder *recorder)
{
	recorder_peek(recorder);
	if (!recorder_orphans(recorder))
		return recorder->samples.nr;

	module_await_stacks();
	return recorder_peek(recorder);
}

const struct record *recorder_next(struct recorder *recorder)
{
	unsigned int old = recorder->samples.nr;

	if (recorder_read(recorder) != old + 1)
		errx(1, "expected one sample, got %u", recorder->samples.nr - old);
	return recorder->samples.at[old];
}

const struct record *recorder_last_of(const struct recorder *recorder, pid_t tid)
{
	unsigned int i = recorder->samples.nr;

	while (i--) {
		if (recorder->samples.at[i]->tid == tid)
			return recorder->samples.at[i];
	}
	errx(1, "thread %d was not sampled", tid);
}

void recorder_forget(struct recorder *recorder)
{
	while (recorder->all.nr)
		free(recorder->all.at[--recorder->all.nr]);
	recorder->samples.nr = 0;
	recorder->deferred.nr = 0;
}

unsigned int recorder_orphans(const struct recorder *recorder)
{
	unsigned int i, nr = 0;

	for (i = 0; i < recorder->samples.nr; i++)
		nr += !recorder->samples.at[i]->user;
	return nr;
}

bool ends_as(const struct record *sample, const struct stack *truth, enum unwind_user_end end)
{
	if (stack_equals(sample->user, truth) && sample->deferred && sample->end == end)
		return true;

	fprintf(stderr, "# deferred: %d, end: %d\n", sample->deferred, sample->end);
	return false;
}

bool is_whole(const struct record *sample, const struct stack *truth)
{
	return ends_as(sample, truth, UNWIND_USER_ROOT);
}

bool is_walked_whole(struct recorder *recorder, hop_fn *hop)
{
	const struct record *sample;
	struct stack truth;

	sample_through(hop, &truth);
	sample = recorder_next(recorder);
	REQUIRE(stack_is_not_wrong(sample->user, &truth));
	return sample->user->nr == truth.nr;
}

void warm_up(void)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct stack truth;

	sample_here(&truth);
	REQUIRE(is_whole(recorder_next(recorder), &truth));
	recorder_enable(recorder, false);
}

const struct record *recorder_last_chain(const struct recorder *recorder)
{
	return recorder->all.at[recorder->all.nr - 1];
}

bool marks_signals(const struct record *record, const unsigned int *trampolines, unsigned int nr)
{
	unsigned int i;

	if (record->nr_markers != 2 * nr)
		return false;
	for (i = 0; i < record->nr_markers; i++) {
		if (record->markers[i] != trampolines[i / 2] + i % 2)
			return false;
	}
	return true;
}
