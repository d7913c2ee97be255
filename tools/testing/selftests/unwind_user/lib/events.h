/* SPDX-License-Identifier: GPL-2.0 */
/* perf events. Each samples every occurrence and asks for deferred stacks. */
#ifndef SELFTEST_EVENTS_H
#define SELFTEST_EVENTS_H

#include <linux/const.h>
#include <asm/byteorder.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

/* Upstream's ABI, which the installed headers may be too old to have. */
#define IS_BIG_ENDIAN		(__cpu_to_be16(1) == 1)
#define ATTR_BIT(n)		_BITULL(IS_BIG_ENDIAN ? 63 - (n) : (n))
#define DEFER_CALLCHAIN		ATTR_BIT(38)
#define DEFER_OUTPUT		ATTR_BIT(39)
#define CONTEXT_USER_DEFERRED	((__u64)-640)
#define RECORD_DEFERRED		22

/* The word that holds the attribute's bit fields. */
__u64 *event_flags(struct perf_event_attr *attr);

struct perf_event_attr software_event(__u64 config);
struct perf_event_attr timer_event(void);
/* @name is "system/event". */
struct perf_event_attr tracepoint_event(const char *name);
struct perf_event_attr kprobe_event(const char *function);
/* @code is in the test's own program. */
enum { ON_ENTRY, ON_RETURN };
struct perf_event_attr uprobe_event(const void *code, __u64 when);
struct perf_event_attr breakpoint_event(unsigned long instruction);
/* Fires once for each sample_here(), and once in each target. */
struct perf_event_attr marker_event(void);

/* @attr, restricted to what a user other than root may open. */
struct perf_event_attr user_only(struct perf_event_attr attr);
/* @attr without deferred stacks, as stock perf -g asks for it. */
struct perf_event_attr undeferred(struct perf_event_attr attr);
struct perf_event_attr in_style(struct perf_event_attr attr, bool deferred);

/* For a missing symbol, the first function returns 0 and the second ends the test. */
unsigned long find_kernel_symbol(const char *name);
unsigned long kernel_symbol(const char *name);

/* Returns a descriptor or a negative errno. */
int event_open(struct perf_event_attr *attr, pid_t pid, int cpu);

#endif /* SELFTEST_EVENTS_H */
