// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "module.h"
#include "system.h"
#include "tracefs.h"

static const char *path_in(const char *instance, const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), TRACEFS "/%s%s/%s", instance ? "instances/" : "",
		 instance ?: "", file);
	return path;
}

int trace_write(const char *instance, const char *file, const char *format, ...)
{
	int error, fd = open(path_in(instance, file), O_WRONLY | O_APPEND);
	va_list arguments;

	REQUIRE(fd >= 0);
	va_start(arguments, format);
	error = vdprintf(fd, format, arguments) < 0 ? errno : 0;
	va_end(arguments);
	close(fd);
	return error;
}

const char *trace_text(const char *instance, const char *file)
{
	static size_t size;
	static char *text;
	FILE *stream;

	module_await_stacks();
	stream = fopen(path_in(instance, file), "r");
	REQUIRE(stream && getdelim(&text, &size, '\0', stream) > 0);
	fclose(stream);
	return text;
}

static __u64 address_in(pid_t pid, const char *path, __u64 offset)
{
	unsigned long start, end, first;
	char name[PATH_MAX], *line = NULL;
	__u64 address = 0;
	size_t size = 0;
	FILE *maps;

	snprintf(name, sizeof(name), "/proc/%d/maps", pid);
	maps = fopen(name, "r");
	REQUIRE(maps);
	while (!address && getline(&line, &size, maps) > 0) {
		int n = sscanf(line, "%lx-%lx r-xp %lx %*s %*s %[^\n]", &start, &end, &first, name);

		if (n == 4 && !strcmp(name, path) && offset - first < end - start)
			address = start + offset - first;
	}
	free(line);
	fclose(maps);
	return address;
}

static void add_frame(struct stack *stack, char *text, pid_t pid)
{
	char *plus = strrchr(text, '+');

	REQUIRE(stack->nr < STACK_CAPACITY);
	if (plus)
		*plus = '\0';
	stack->ips[stack->nr++] = plus ? address_in(pid, text, strtoull(plus + 1, NULL, 16)) :
					 strtoull(text + strspn(text, " <"), NULL, 16);
}

/* A line begins with "NAME-PID [CPU]". */
static pid_t pid_of(const char *line)
{
	return atoi(memrchr(line, '-', strstr(line, " [") - line) + 1);
}

const struct traced *trace_stacks(const char *instance, pid_t pid)
{
	char *text = strdup(trace_text(instance, "trace")), *rest = text, *line, *event;
	struct traced_stack *stack = NULL;
	static struct traced traced;

	memset(&traced, 0, sizeof(traced));
	while ((line = strsep(&rest, "\n"))) {
		REQUIRE(traced.nr_cookies < MAX_TRACED && traced.nr_stacks < MAX_TRACED);
		if (!strncmp(line, " => ", 4)) {
			REQUIRE(stack);
			add_frame(&stack->frames, line + 4, pid);
		} else if (strstr(line, "user_unwind_cookie:")) {
			event = strstr(line, "cookie=");
			traced.cookies[traced.nr_cookies++] = strtoull(event + 7, NULL, 16);
		} else if (strstr(line, "user_unwind_stack:")) {
			stack = &traced.stacks[traced.nr_stacks++];
			stack->pid = pid_of(line);
			REQUIRE(sscanf(strstr(line, "cookie="), "cookie=%llx frames=%*u end=%15s",
				       &stack->cookie, stack->end) == 2);
		} else if (strstr(line, "<user stack trace>")) {
			stack = &traced.stacks[traced.nr_stacks++];
		}
	}
	free(text);
	return &traced;
}
