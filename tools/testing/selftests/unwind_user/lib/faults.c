// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults.h"
#include "system.h"

#define SLAB	"/sys/kernel/debug/failslab"
#define PAGES	"/sys/kernel/debug/fail_page_alloc"

/* Where x86-64 loads modules. */
#define MODULES_START	0xffffffffa0000000
#define MODULES_END	0xffffffffff000000

#define BUDGET	1000000000

static void set_both(const char *name, unsigned long value)
{
	char text[24];

	snprintf(text, sizeof(text), "%lu", value);
	REQUIRE(!write_text(text, SLAB "/%s", name) && !write_text(text, PAGES "/%s", name));
}

bool faults_are_available(void)
{
	return !access(SLAB, F_OK);
}

void faults_confine_to_code(unsigned long start, unsigned long end)
{
	set_both("require-start", start);
	set_both("require-end", end);
}

void faults_confine(unsigned int depth)
{
	set_both("verbose", 0);
	set_both("ignore-gfp-wait", 0);
	set_both("stacktrace-depth", depth);
	faults_confine_to_code(MODULES_START, MODULES_END);
	REQUIRE(!write_text("0", PAGES "/min-order") &&
		!write_text("0", PAGES "/ignore-gfp-highmem"));
}

void faults_at_random(unsigned int percent)
{
	faults_confine(FAULTS_OWN_DEPTH);
	set_both("times", BUDGET);
	set_both("probability", percent);
}

unsigned long faults_stop(void)
{
	long left;

	set_both("probability", 0);
	left = atol(read_text(SLAB "/times"));
	return 2 * BUDGET - left - atol(read_text(PAGES "/times"));
}

void faults_arm(pid_t task, unsigned int nth)
{
	char text[16];

	/* Errors are ignored, because the task may be a worker that has exited. */
	snprintf(text, sizeof(text), "%u", nth);
	write_text(text, "/proc/%d/fail-nth", task);
}

bool faults_disarm(pid_t task)
{
	char path[32];
	FILE *file;
	int left = 1;

	snprintf(path, sizeof(path), "/proc/%d/fail-nth", task);
	file = fopen(path, "r");
	if (file) {
		fscanf(file, "%d", &left);
		fclose(file);
	}
	faults_arm(task, 0);
	return !left;
}
