// SPDX-License-Identifier: GPL-2.0
/*
 * System-wide events that sample each occurrence. At that rate an emulated CPU gets nothing
 * else done, so they do it in bursts, after each of which the kernel turns them off.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "../lib/arch.h"
#include "../lib/events.h"
#include "../lib/system.h"
#include "../lib/tracefs.h"
#include "stress.h"

#define RING_BYTES		((1 + 16) * 4096)
#define BURST_SAMPLES		100
#define BURST_MICROSECONDS	200000
#define BURSTS			20
/* The kernel allows no shorter. */
#define TIMER_NANOSECONDS	10000

/* An older kernel takes a deferring event only while the module is loaded. */
static int open_when_possible(struct perf_event_attr attr, int cpu)
{
	int fd, tries = 100;

	while ((fd = event_open(&attr, -1, cpu)) == -EINVAL && tries--)
		usleep(100000);
	return fd;
}

/* Return: the bytes that were recorded. */
static unsigned long sample(struct perf_event_attr attr)
{
	int cpu, burst, nr_cpus = get_nprocs_conf(), fds[nr_cpus];
	struct perf_event_mmap_page *rings[nr_cpus];
	unsigned long bytes = 0;

	attr.disabled = 1;
	for (cpu = 0; cpu < nr_cpus; cpu++) {
		fds[cpu] = open_when_possible(random() % 4 ? attr : undeferred(attr), cpu);
		/* A ring that cannot be written to is overwritten, so it never fills up. */
		rings[cpu] = mmap(NULL, RING_BYTES, PROT_READ, MAP_SHARED, fds[cpu], 0);
	}

	for (burst = 0; burst < BURSTS; burst++, usleep(BURST_MICROSECONDS)) {
		for (cpu = 0; cpu < nr_cpus; cpu++)
			ioctl(fds[cpu], PERF_EVENT_IOC_REFRESH, BURST_SAMPLES);
	}

	for (cpu = 0; cpu < nr_cpus; cpu++) {
		if (rings[cpu] != MAP_FAILED) {
			bytes += rings[cpu]->data_head;
			munmap(rings[cpu], RING_BYTES);
		}
		close(fds[cpu]);
	}
	return bytes;
}

/*
 * The first event of a kind, and the last, make the kernel patch code that all CPUs are
 * running. About one time in some thousands QEMU then runs a stale int3, module or not.
 */
static void keep_patched_in(struct perf_event_attr attr)
{
	attr = undeferred(attr);
	attr.disabled = 1;
	attr.sample_type = 0;
	/* If an injected fault makes this fail, the stress only goes without the workaround. */
	event_open(&attr, -1, 0);
}

static unsigned long sample_by_timer(void)
{
	struct perf_event_attr attr = timer_event();

	attr.sample_period = TIMER_NANOSECONDS;
	return sample(attr);
}

#if HAS_NMI_BREAKPOINTS
/* Kernel breakpoints are NMIs. These interrupt functions that change what a walk relies on. */
static unsigned long sample_in_nmi(void)
{
	static const char * const names[] = {
		"task_work_run", "switch_mm_irqs_off", "uprobe_clear_state", "setup_new_exec",
		"uprobe_munmap", "task_work_add", "__x64_sys_rt_sigreturn",
	};
	static unsigned long addresses[ARRAY_LENGTH(names)];
	static unsigned int turn;
	unsigned int i = turn++ % ARRAY_LENGTH(names);

	addresses[i] = addresses[i] ?: kernel_symbol(names[i]);
	return sample(breakpoint_event(addresses[i]));
}
#endif

static unsigned long sample_page_faults(void)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	static unsigned int turn;

	if (!turn++)
		keep_patched_in(attr);
	return sample(attr);
}

static unsigned long sample_scheduler(void)
{
	static unsigned int turn;
	struct perf_event_attr events[] = {
		tracepoint_event("sched/sched_switch"),
		software_event(PERF_COUNT_SW_CONTEXT_SWITCHES),
		tracepoint_event("sched/sched_waking"),
	};

	if (turn < ARRAY_LENGTH(events))
		keep_patched_in(events[turn]);
	return sample(events[turn++ % ARRAY_LENGTH(events)]);
}

/* The trigger is set only briefly, because it keeps the module from unloading. */
static unsigned long use_trigger(void)
{
	const char *trigger = TRACEFS "/events/sched/sched_switch/trigger";

	/* With record-cmd, ftrace would patch probes in and out of the scheduler each time. */
	write_text("0", TRACEFS "/options/record-cmd");
	if (write_text("userstacktrace:200", "%s", trigger))
		return 0;
	usleep(BURST_MICROSECONDS);
	REQUIRE(EVENTUALLY(!write_text("!userstacktrace", "%s", trigger)));
	return 1;
}

const struct activity samplers[] = {
	{ "bytes of timer samples", sample_by_timer },
#if HAS_NMI_BREAKPOINTS
	{ "bytes of NMI samples", sample_in_nmi },
#endif
	{ "bytes of page-fault samples", sample_page_faults },
	{ "bytes of scheduler samples", sample_scheduler },
	{ "ftrace trigger", use_trigger, 4000 },
	{}
};
