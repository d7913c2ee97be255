// SPDX-License-Identifier: GPL-2.0
/*
 * The userstacktrace trigger, in a trace instance of its own. The event is the renaming of a
 * task: it is rare, every kernel has it, and the new name singles out the test's thread.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checks.h"
#include "inspect/mappings.h"
#include "inspect/text_file.h"
#include "stack.h"

#define CHECK		"trigger"
#define TRACEFS		"/sys/kernel/tracing"
#define OLD_TRACEFS	"/sys/kernel/debug/tracing"
#define TRIGGER_FILE	"events/task/task_rename/trigger"
#define STACK_EVENT	"user_unwind_stack: "
#define FRAME_PREFIX	" => "

/* @remedy goes with @error. */
struct outcome {
	char *trace;
	struct error error;
	const char *remedy;
};

static u64 parse_frame(char *text)
{
	char *plus = strrchr(text, '+');

	if (!plus)
		return strtoull(text, NULL, 16);

	*plus = '\0';
	return mapped_address(text, strtoul(plus + 1, NULL, 16));
}

/* Return: whether @trace has a stack. */
static bool parse_trace(char *trace, struct stack *stack)
{
	char *rest = strstr(trace, STACK_EVENT);

	if (!rest || sscanf(rest, STACK_EVENT "cookie=%*x frames=%*u end=%15s", stack->end) != 1)
		return false;

	while (rest) {
		char *line = strsep(&rest, "\n");

		if (!strncmp(line, FRAME_PREFIX, strlen(FRAME_PREFIX)))
			stack_add(stack, parse_frame(line + strlen(FRAME_PREFIX)));
	}
	return true;
}

/* A new instance takes its options from the user's. Not every kernel has all of these. */
static void reset_options(const char *instance)
{
	static const char *const options[] = {
		"noraw", "nohex", "nobin", "nofields", "nostacktrace", "nouserstacktrace",
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		text_file_write(instance, "trace_options", options[i]);
}

static void trace_chain(struct outcome *outcome, struct workload *workload, const char *instance)
{
	char trigger[64];
	int cause;

	reset_options(instance);
	snprintf(trigger, sizeof(trigger), "userstacktrace if newcomm == \"%s\"", workload->name);
	cause = text_file_write(instance, TRIGGER_FILE, trigger);
	if (cause) {
		fail(&outcome->error, "cannot set the userstacktrace trigger: %s", strerror(cause));
		outcome->remedy = "see whether 'sudo dmesg | grep unwind_user' says why";
		return;
	}

	if (workload_start(workload, CHAIN_RENAME, ANY_CPU, &outcome->error)) {
		workload_stop(workload);
		outcome->trace = text_file_read(instance, "trace");
		if (!outcome->trace)
			fail(&outcome->error, "cannot read the trace: %s", strerror(errno));
	}
	text_file_write(instance, TRIGGER_FILE, "!userstacktrace");
}

/* Signals wait until the instance is gone, since its trigger would keep the module loaded. */
static void trace_in_instance(struct outcome *outcome, struct workload *workload,
			      const char *tracefs)
{
	char instance[96];
	sigset_t all, old;

	snprintf(instance, sizeof(instance), "%s/instances/unwindctl-%s", tracefs, workload->name);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	if (mkdir(instance, 0700)) {
		fail(&outcome->error, "cannot make %s: %s", instance, strerror(errno));
		outcome->remedy = "see that tracefs is writable, and the kernel not locked down";
	} else {
		trace_chain(outcome, workload, instance);
		if (rmdir(instance)) {
			fail(&outcome->error, "cannot remove %s: %s", instance, strerror(errno));
			outcome->remedy = "remove it with rmdir";
		}
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static const char *find_tracefs(void)
{
	if (!access(TRACEFS "/instances", F_OK))
		return TRACEFS;
	return access(OLD_TRACEFS "/instances", F_OK) ? NULL : OLD_TRACEFS;
}

void check_trigger(struct report *report, struct workload *workload)
{
	struct outcome outcome = { .remedy = REMEDY_REPORT };
	const char *tracefs = find_tracefs();
	struct stack stack = {};
	struct error difference;
	enum match match;

	if (!tracefs) {
		if (access(TRACEFS, F_OK))
			report_skipped(report, CHECK, "the kernel has no tracefs");
		else
			report_failed(report, CHECK, "run 'sudo mount -t tracefs none " TRACEFS "'",
				      "tracefs is not mounted");
		return;
	}

	trace_in_instance(&outcome, workload, tracefs);
	if (outcome.error.text[0]) {
		report_failed(report, CHECK, outcome.remedy, "%s", outcome.error.text);
	} else if (!parse_trace(outcome.trace, &stack)) {
		report_failed(report, CHECK, REMEDY_REPORT, "no stack was logged");
	} else {
		match = stack_compare(&stack, &workload->chain, &difference);
		if (match == STACK_WHOLE)
			report_ok(report, CHECK, "the stack has all %u frames", stack.nr);
		else
			report_failed(report, CHECK, REMEDY_WRONG_STACK, "the stack is %s: %s",
				      match == STACK_WRONG ? "wrong" : "cut", difference.text);
	}
	free(outcome.trace);
}
