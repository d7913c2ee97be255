// SPDX-License-Identifier: GPL-2.0
/* Opens a perf event on one thread, and collects the user stacks of its samples. */
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inspect/status.h"
#include "sampler.h"

/* These and the two flags are from Linux 6.19, whose headers may not be here. */
#define RECORD_CALLCHAIN_DEFERRED	22
#define CONTEXT_USER_DEFERRED		((u64)-640)

struct event_flags {
	u64 earlier		: 38,
	    defer_callchain	:  1,
	    defer_output	:  1,
	    later		: 24;
} __attribute__((__may_alias__));

#define MISC_END_SHIFT	8
#define MISC_END_MASK	0xf

#define RING_SIZE		(256 << 10)
#define POLL_MICROSECONDS	5000
/* An event gets this much of the thread's time, unless the machine is too busy for that. */
#define MAX_CPU_SECONDS		0.5
#define MAX_SECONDS		5.0

/* Return: 0 or an errno. The event is not yet enabled. */
int sampler_open(struct sampler *sampler, const struct perf_event_attr *event, bool deferred,
		 const struct chain *chain, int cpu)
{
	struct perf_event_attr attr = *event;
	struct event_flags *flags = (void *)&attr + offsetof(struct perf_event_attr, read_format) +
				    sizeof(attr.read_format);
	int cause;

	attr.size = sizeof(attr);
	attr.disabled = 1;
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	attr.exclude_callchain_kernel = 1;
	attr.sample_max_stack = chain_depth(chain) + 1;
	flags->defer_callchain = deferred;
	flags->defer_output = deferred;

	sampler->nr_samples = 0;
	sampler->fd = syscall(SYS_perf_event_open, &attr, chain->tid, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);
	if (sampler->fd < 0)
		return errno;

	sampler->ring = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			     sampler->fd, 0);
	if (sampler->ring != MAP_FAILED)
		return 0;

	cause = errno;
	close(sampler->fd);
	return cause;
}

void sampler_close(struct sampler *sampler)
{
	munmap(sampler->ring, getpagesize() + RING_SIZE);
	close(sampler->fd);
}

/* @words are a count and the entries, and no more than @room in all. */
static void parse_callchain(struct sample *sample, const u64 *words, size_t room)
{
	for (size_t i = 1; i < room && i <= words[0]; i++) {
		if (words[i] == CONTEXT_USER_DEFERRED && i + 1 < room) {
			sample->deferred = true;
			sample->pending = true;
			sample->cookie = words[++i];
		} else if (words[i] < PERF_CONTEXT_MAX) {
			stack_add(&sample->stack, words[i]);
		}
	}
}

static void add_sample(struct sampler *sampler, u16 misc, const u64 *words, size_t nr_words)
{
	struct sample *sample;

	if (sampler->nr_samples == MAX_SAMPLES)
		return;

	sample = &sampler->samples[sampler->nr_samples++];
	*sample = (struct sample){
		.in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER,
	};
	parse_callchain(sample, words, nr_words);
}

static void add_deferred(struct sampler *sampler, u16 misc, const u64 *words, size_t nr_words)
{
	unsigned int end = misc >> MISC_END_SHIFT & MISC_END_MASK;

	for (unsigned int i = 0; nr_words && i < sampler->nr_samples; i++) {
		struct sample *sample = &sampler->samples[i];

		if (!sample->pending || sample->cookie != words[0])
			continue;

		sample->pending = false;
		parse_callchain(sample, words + 1, nr_words - 1);
		snprintf(sample->stack.end, sizeof(sample->stack.end), "%s", end_name(end));
	}
}

/*
 * Space is never given back, so no record wraps, and the first samples are never lost. Other
 * records, such as those of throttling, are passed over.
 */
static void read_ring(struct sampler *sampler, u64 *position)
{
	u64 head = __atomic_load_n(&sampler->ring->data_head, __ATOMIC_ACQUIRE);
	const void *data = (void *)sampler->ring + getpagesize();

	while (*position < head) {
		const struct perf_event_header *header = data + *position;
		size_t nr_words = header->size / sizeof(u64) - 1;
		const u64 *words = (const void *)(header + 1);

		if (header->type == PERF_RECORD_SAMPLE)
			add_sample(sampler, header->misc, words, nr_words);
		else if (header->type == RECORD_CALLCHAIN_DEFERRED)
			add_deferred(sampler, header->misc, words, nr_words);
		*position += header->size;
	}
}

static double seconds(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static bool is_complete(const struct sampler *sampler)
{
	return sampler->nr_samples == MAX_SAMPLES && !sampler->samples[MAX_SAMPLES - 1].pending;
}

/* Drops the samples of the last kernel entry if their deferred record has not arrived yet. */
static void drop_last_entry(struct sampler *sampler)
{
	const struct sample *samples = sampler->samples;
	unsigned int nr = sampler->nr_samples;

	while (nr && samples[nr - 1].pending &&
	       samples[nr - 1].cookie == samples[sampler->nr_samples - 1].cookie)
		nr--;

	/* If no record arrived at all, keep the samples so that the check fails. */
	if (nr)
		sampler->nr_samples = nr;
}

/* Collects %MAX_SAMPLES, or what comes in time. */
void sampler_run(struct sampler *sampler, clockid_t thread_clock)
{
	double cpu_deadline = seconds(thread_clock) + MAX_CPU_SECONDS;
	double deadline = seconds(CLOCK_MONOTONIC) + MAX_SECONDS;
	u64 position = 0;

	ioctl(sampler->fd, PERF_EVENT_IOC_ENABLE, 0);
	do {
		usleep(POLL_MICROSECONDS);
		read_ring(sampler, &position);
	} while (!is_complete(sampler) && seconds(thread_clock) < cpu_deadline &&
		 seconds(CLOCK_MONOTONIC) < deadline);
	ioctl(sampler->fd, PERF_EVENT_IOC_DISABLE, 0);
	drop_last_entry(sampler);
}
