// SPDX-License-Identifier: GPL-2.0
/* What a bug report needs to say of the machine. It names no host, user or disk. */
#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <unwind_user/version.h>

#include "checks.h"
#include "inspect/text_file.h"
#include "util/buffer.h"

#define VULNERABILITIES	"/sys/devices/system/cpu/vulnerabilities"

/* Those that change the kernel's entry code, its NMIs, ftrace or the address space. */
static const char *const boot_parameters[] = {
	"unwind_user.*", "mitigations=*", "pti=*", "nopti", "kpti=*", "retbleed=*", "*spectre*",
	"spec_*", "nospec*", "indirect_target_selection=*", "ibt=*", "cfi=*", "fred=*", "no5lvl",
	"nosmap", "clearcpuid=*", "vdso=*", "arm64.*", "irqchip.*", "nmi_watchdog=*", "nohz*",
	"isolcpus=*", "preempt=*", "threadirqs", "ftrace*", "lockdown=*", "lsm=*", "security=*",
	"selinux=*", "enforcing=*",
};

/* Of x86-64, arm64 and s390x. */
static const struct cpu_field {
	const char *label;
	const char *name;
} cpu_fields[] = {
	{ "model name", "name" },
	{ "cpu family", "family" },
	{ "model", "model" },
	{ "microcode", "microcode" },
	{ "CPU implementer", "implementer" },
	{ "CPU part", "part" },
	{ "machine", "machine" },
};

static void append_word(struct buffer *text, const char *separator, const char *word)
{
	if (text->size)
		buffer_append(text, separator, strlen(separator));
	buffer_append(text, word, strlen(word));
}

static void report_words(struct report *report, const char *group, const char *name,
			 struct buffer *text)
{
	buffer_append(text, "", 1);
	report_fact(report, group, name, text->failed ? NULL : text->data);
	buffer_free(text);
}

static void report_file(struct report *report, const char *group, const char *name,
			const char *directory, const char *file)
{
	char *text = text_file_read(directory, file);

	report_fact(report, group, name, text);
	free(text);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* A file that holds @boring is left out. */
static void report_directory(struct report *report, const char *group, const char *directory,
			     const char *boring)
{
	struct dirent **entries = NULL;
	int nr = scandir(directory, &entries, is_visible, alphasort);

	for (int i = 0; i < nr; i++) {
		char *text = text_file_read(directory, entries[i]->d_name);

		if (!text || !boring || strcmp(text, boring))
			report_fact(report, group, entries[i]->d_name, text);
		free(text);
		free(entries[i]);
	}
	free(entries);
}

static void describe_versions(struct report *report)
{
	struct buffer kernel = {};
	struct utsname names;
	char libc[64] = "";

	uname(&names);
	append_word(&kernel, " ", names.release);
	append_word(&kernel, " ", names.version);
	append_word(&kernel, " ", names.machine);
	report_words(report, NULL, "kernel", &kernel);

	report_file(report, NULL, "module", "/sys/module/unwind_user", "version");
	report_fact(report, NULL, "unwindctl", UNWIND_USER_VERSION);
	confstr(_CS_GNU_LIBC_VERSION, libc, sizeof(libc));
	report_fact(report, NULL, "libc", libc[0] ? libc : NULL);
}

/* Return: the value, if @line is one of /proc/cpuinfo for @field. */
static const char *cpu_value(const char *line, const char *field)
{
	if (strncmp(line, field, strlen(field)))
		return NULL;

	line += strlen(field);
	line += strspn(line, " \t");
	return *line == ':' ? line + 1 + strspn(line + 1, " ") : NULL;
}

/* Each value is given once, so that a machine with two kinds of core shows both. */
static void describe_cpu_field(struct report *report, const char *cpuinfo,
			       const struct cpu_field *field)
{
	char *copy = strdup(cpuinfo);
	struct buffer values = {};

	for (char *rest = copy; rest;) {
		const char *value = cpu_value(strsep(&rest, "\n"), field->label);

		if (value &&
		    (!values.size || !memmem(values.data, values.size, value, strlen(value))))
			append_word(&values, ", ", value);
	}
	free(copy);

	if (values.size)
		report_words(report, "cpu", field->name, &values);
}

static void describe_cpu(struct report *report)
{
	char *cpuinfo = text_file_read("/proc", "cpuinfo");

	for (size_t i = 0; cpuinfo && i < ARRAY_SIZE(cpu_fields); i++)
		describe_cpu_field(report, cpuinfo, &cpu_fields[i]);
	if (cpuinfo && strstr(cpuinfo, " hypervisor"))
		report_fact(report, "cpu", "hypervisor", "yes");
	report_file(report, "cpu", "online", "/sys/devices/system/cpu", "online");
	free(cpuinfo);
}

static bool is_relevant(const char *parameter)
{
	for (size_t i = 0; i < ARRAY_SIZE(boot_parameters); i++) {
		if (!fnmatch(boot_parameters[i], parameter, 0))
			return true;
	}
	return false;
}

static void describe_command_line(struct report *report)
{
	char *line = text_file_read("/proc", "cmdline");
	struct buffer relevant = {};

	for (char *rest = line; rest;) {
		const char *parameter = strsep(&rest, " ");

		if (is_relevant(parameter))
			append_word(&relevant, " ", parameter);
	}
	report_words(report, NULL, "cmdline", &relevant);
	free(line);
}

void describe_system(struct report *report)
{
	static const char *const sysctls[] = {
		"perf_event_paranoid", "perf_event_max_stack", "perf_event_max_sample_rate",
	};

	describe_versions(report);
	describe_cpu(report);
	report_directory(report, "vulnerabilities", VULNERABILITIES, "Not affected");
	describe_command_line(report);
	for (size_t i = 0; i < ARRAY_SIZE(sysctls); i++)
		report_file(report, "sysctl", sysctls[i], "/proc/sys/kernel", sysctls[i]);
	report_directory(report, "parameters", PARAMETER_DIRECTORY, NULL);
}
