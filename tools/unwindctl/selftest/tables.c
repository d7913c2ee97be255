// SPDX-License-Identifier: GPL-2.0
/* Has the module make the tables that the walks need, and waits however long that takes. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <unwind_user/fault.h>

#include "checks.h"
#include "inspect/mappings.h"
#include "inspect/status.h"
#include "inspect/text_file.h"

#define CONVERTER_PARAMETER	PARAMETER_DIRECTORY "/converter"
#define REMEDY_INSTALL		"install unwindctl there, or write its path to " CONVERTER_PARAMETER
#define REMEDY_LATER		"try again when the machine is less busy"
#define REMEDY_REINSTALL								\
	"install the unwindctl that came with the module, and see whether the kernel's log or "	\
	"the audit log says what stopped it"
#define REMEDY_RETRY									\
	"if the converter has just been fixed, write its path to " CONVERTER_PARAMETER		\
	" again; else see 'sudo unwindctl status'"

/* Return: 0 or an errno. */
static int request_table(unsigned long address)
{
	char request[48];

	snprintf(request, sizeof(request), "%d %#lx\n", getpid(), address);
	return text_file_write(STATUS_DIRECTORY, "load", request);
}

static bool check_module(struct report *report)
{
	int cause;

	if (access(STATUS_DIRECTORY, F_OK)) {
		report_failed(report, "module", "run 'sudo modprobe unwind_user'",
			      "the module is not loaded");
		return false;
	}

	/* A request for address 0 gives EFAULT, but only to a caller who has the permission. */
	cause = request_table(0);
	if (cause == EFAULT) {
		report_ok(report, "module", "loaded");
		return true;
	}

	if (cause == EACCES || cause == EPERM)
		report_failed(report, "module",
			      "run 'sudo unwindctl selftest', outside any container",
			      "no permission: the test needs root");
	else
		report_failed(report, "module", "load the module that came with this unwindctl",
			      STATUS_DIRECTORY "/load: %s", strerror(cause));
	return false;
}

static const struct loaded_file *find_file(const struct status *status, const char *path)
{
	const struct loaded_file *file;

	for_each_item(file, &status->files) {
		if (is_same_file_name(file->path, path))
			return file;
	}
	return NULL;
}

static bool is_fault(const char *name, enum uw_fault fault)
{
	return !strcmp(name, uw_faults[fault].name);
}

static const char *remedy_for(const char *fault)
{
	if (is_fault(fault, UW_FAULT_CONVERTER_MISSING))
		return REMEDY_INSTALL;
	if (is_fault(fault, UW_FAULT_CONVERTER_TIMEOUT))
		return "raise " PARAMETER_DIRECTORY "/converter_timeout_ms";
	if (is_fault(fault, UW_FAULT_QUOTA))
		return "raise " PARAMETER_DIRECTORY "/max_memory_mb";
	if (is_fault(fault, UW_FAULT_BUSY) || is_fault(fault, UW_FAULT_NO_MEMORY))
		return REMEDY_LATER;
	return REMEDY_REINSTALL;
}

/* @cause is what request_table() returned, and @file is NULL if the module lists none. */
static bool judge_conversion(struct report *report, const char *converter, int cause,
			     const struct loaded_file *file)
{
	const char *fault = file ? file->converter_fault ?: file->file_fault : NULL;

	if (fault) {
		report_failed(report, "converter", remedy_for(fault), "%s: %s%s%s", converter,
			      fault_text(fault), *file->message ? ": " : "", file->message);
	} else if (cause && cause != ENODATA) {
		report_failed(report, "converter", cause == EBUSY ? REMEDY_LATER : REMEDY_REPORT,
			      "%s was not run: %s", converter, strerror(cause));
	} else if (cause || !file || !file->rows || strcmp(file->source, "eh_frame")) {
		report_failed(report, "converter", REMEDY_REINSTALL, "%s made no rules", converter);
	} else {
		report_ok(report, "converter", "%s made %llu rows for a new file", converter,
			  (unsigned long long)file->rows);
		return true;
	}
	return false;
}

static bool convert_workload(struct report *report, const struct workload *workload,
			     const char *converter)
{
	int cause = request_table((unsigned long)workload->entry);
	struct status status = {};
	struct error ignored;
	char path[32];
	bool ok;

	snprintf(path, sizeof(path), "memfd:%s", workload->name);
	status_read(&status, STATUS_DIRECTORY, &ignored);
	ok = judge_conversion(report, converter, cause, find_file(&status, path));
	status_free(&status);
	return ok;
}

static bool check_converter(struct report *report, struct workload *workload)
{
	char *converter = text_file_read(PARAMETER_DIRECTORY, "converter");
	struct error error;
	bool ok = false;

	if (!converter)
		report_failed(report, "converter", "mount sysfs",
			      "cannot read " CONVERTER_PARAMETER);
	else if (!*converter)
		report_failed(report, "converter",
			      "write the path of unwindctl to " CONVERTER_PARAMETER,
			      "the converter is switched off");
	else if (!workload_load(workload, &error))
		report_failed(report, "converter", "see whether the audit log has a denial", "%s",
			      error.text);
	else
		ok = convert_workload(report, workload, converter);
	free(converter);
	return ok;
}

static bool check_library(struct report *report, const char *name, unsigned long address)
{
	int cause = request_table(address);
	const struct loaded_file *file = NULL;
	struct status status = {};
	struct mapping mapping;
	struct error ignored;
	const char *fault;

	if (!cause)
		return true;

	if (mapping_at(address, &mapping) && status_read(&status, STATUS_DIRECTORY, &ignored))
		file = find_file(&status, mapping.path);
	fault = file ? file->converter_fault ?: file->file_fault : NULL;
	report_failed(report, "libraries",
		      fault && is_fault(fault, UW_FAULT_QUOTA) ? remedy_for(fault) : REMEDY_RETRY,
		      "%s has no table: %s", name, fault ? fault_text(fault) : strerror(cause));
	status_free(&status);
	return false;
}

bool check_tables(struct report *report, struct workload *workload)
{
	unsigned long vdso = getauxval(AT_SYSINFO_EHDR);

	if (!check_module(report) || !check_converter(report, workload) ||
	    !check_library(report, "libc", (unsigned long)dlsym(RTLD_NEXT, "syscall")) ||
	    (vdso && !check_library(report, "the vDSO", vdso)))
		return false;

	report_ok(report, "libraries", vdso ? "libc and the vDSO have tables" : "libc has a table");
	return true;
}
