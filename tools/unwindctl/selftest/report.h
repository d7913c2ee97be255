/* SPDX-License-Identifier: GPL-2.0 */
/* What the selftest prints: text as it goes, or JSON at the end. */
#ifndef _UNWINDCTL_SELFTEST_REPORT_H
#define _UNWINDCTL_SELFTEST_REPORT_H

#include <jansson.h>

#include <unwind_user/port.h>

#define REMEDY_REPORT	"report this output as a bug, with that of 'sudo dmesg | grep unwind_user'"

enum result {
	RESULT_OK,
	RESULT_SKIPPED,
	RESULT_FAILED,
	NR_RESULTS
};

/* @root is NULL for text, which gives @last_remedy only once for failures in a row. */
struct report {
	json_t *root;
	const char *last_remedy;
	bool out_of_memory;
	unsigned int counts[NR_RESULTS];
};

bool report_begin(struct report *report, bool json);
void report_fact(struct report *report, const char *group, const char *name, const char *value);
__printf(5, 6) void report_check(struct report *report, enum result result, const char *check,
				 const char *remedy, const char *format, ...);
bool report_end(struct report *report);

#define report_ok(report, check, ...) report_check(report, RESULT_OK, check, NULL, __VA_ARGS__)
#define report_skipped(report, check, ...) \
	report_check(report, RESULT_SKIPPED, check, NULL, __VA_ARGS__)
#define report_failed(report, check, ...) report_check(report, RESULT_FAILED, check, __VA_ARGS__)

#endif /* _UNWINDCTL_SELFTEST_REPORT_H */
