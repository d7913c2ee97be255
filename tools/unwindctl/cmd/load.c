// SPDX-License-Identifier: GPL-2.0
/* unwindctl load: has the module make tables in advance, for tools that cannot wait for one. */
#include <ctype.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <unwind_user/fault.h>

#include "command.h"
#include "inspect/input.h"
#include "inspect/mappings.h"
#include "inspect/status.h"
#include "util/text.h"

#define CONTROL_PATH	STATUS_DIRECTORY "/load"

/* @listed holds the strings that have been printed, each with its terminator. */
struct session {
	int control;
	struct buffer listed;
};

#define for_each_string(string, buffer)						\
	for (string = (buffer)->data;						\
	     string && string < (const char *)(buffer)->data + (buffer)->size;	\
	     string += strlen(string) + 1)

/* Return: 0 or an errno, once the table of what @pid has at @address is ready. */
static int request_table(const struct session *session, pid_t pid, unsigned long address)
{
	return dprintf(session->control, "%d %#lx\n", pid, address) < 0 ? errno : 0;
}

/* Return: whether @path is new. */
static bool remember(struct session *session, const char *path)
{
	const char *other;

	for_each_string(other, &session->listed) {
		if (!strcmp(other, path))
			return false;
	}
	buffer_append(&session->listed, path, strlen(path) + 1);
	return true;
}

static int report_no_table(const char *path)
{
	const struct loaded_file *file, *found = NULL;
	struct error ignored, cause = { "no table: see 'unwindctl status'" };
	struct status status = {};
	bool generated = false;

	status_read(&status, STATUS_DIRECTORY, &ignored);
	for_each_item(file, &status.files) {
		if (!file->rows && !strcmp(file->path, path))
			found = file;
	}

	if (found && (found->converter_fault || found->file_fault)) {
		const char *fault = found->converter_fault ?: found->file_fault;

		/* Some compilers put their code in a file, which is no reason to complain. */
		generated = !strcmp(fault, uw_faults[UW_FAULT_NOT_ELF].name);
		fail(&cause, "no table: %s%s%s", fault_text(fault), *found->message ? ": " : "",
		     found->message);
	}
	status_free(&status);

	if (generated)
		return EXIT_SUCCESS;
	report_failure(path, cause.text);
	return EXIT_NO_RULE;
}

/* Reports @cause, the result of request_table(), once for each @path. */
static int report(struct session *session, const char *path, int cause)
{
	if (!remember(session, path) && (!cause || cause == ENODATA))
		return EXIT_SUCCESS;
	if (cause == ENODATA)
		return report_no_table(path);
	if (cause)
		return report_failure(path, cause == EBUSY ? "too many tables are being made" :
							     strerror(cause));
	print_text(stdout, path);
	putchar('\n');
	return EXIT_SUCCESS;
}

static int report_process(pid_t pid, const char *cause)
{
	char name[32];

	snprintf(name, sizeof(name), "process %d", pid);
	return report_failure(name, cause);
}

static int load_process(struct session *session, pid_t pid)
{
	int result = EXIT_SUCCESS, cause = 0;
	struct mapping mapping;
	bool has_code = false;
	char path[32];
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "r");
	if (!maps)
		return report_process(pid, strerror(errno == ENOENT ? ESRCH : errno));

	while (next_code_mapping(maps, &mapping)) {
		const char *name = mapping.path;

		if (!strcmp(name, "[vsyscall]"))
			continue;

		has_code = true;
		cause = request_table(session, pid, mapping.start);
		if (cause == ESRCH)
			break;
		/* It may have been unmapped since, and anonymous memory has no table to list. */
		if (cause != EFAULT && (name[0] == '/' || !strcmp(name, VDSO_PATH)))
			result = worse_status(result, report(session, name, cause));
		else if (cause && cause != EFAULT && cause != ENODATA)
			result = report_process(pid, strerror(cause));
	}
	fclose(maps);

	if (cause == ESRCH)
		return report_process(pid, strerror(ESRCH));
	return has_code ? result : report_process(pid, "a kernel thread, or it has exited");
}

/* The module finds a file by a mapping of its code. */
static int load_code(struct session *session, const struct elf_file *file, const char *path)
{
	size_t page = getpagesize();
	void *code;
	int cause;

	if (!file->code.nr)
		return EXIT_SUCCESS;

	code = mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, file->fd,
		    file->code.segments[0].offset / page * page);
	if (code == MAP_FAILED)
		return report_failure(path, errno == EPERM ? "its file system is mounted noexec" :
							     strerror(errno));

	cause = request_table(session, getpid(), (unsigned long)code);
	munmap(code, page);
	return report(session, path, cause);
}

static bool is_script(int fd)
{
	char magic[2];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) && !memcmp(magic, "#!", 2);
}

/* Return: NULL if the file has no path of its own here, like one under /proc/PID/root. */
static const char *resolve(const char *name, const struct stat *status, char path[PATH_MAX])
{
	struct stat other;

	return realpath(name, path) && !stat(path, &other) && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino ? path : NULL;
}

/* @libraries, unless it is NULL, gets the paths of those that the file needs. */
static int load_file(struct session *session, const char *name, struct buffer *libraries)
{
	char resolved[PATH_MAX];
	struct elf_file file;
	struct stat status;
	const char *path;
	struct error error;
	int fd, result;

	if (stat(name, &status))
		return report_failure(name, strerror(errno));
	/*
	 * Another user's program may name any path as a library, and opening a device can have
	 * side effects.
	 */
	if (!S_ISREG(status.st_mode))
		return report_failure(name, "not a regular file");

	path = resolve(name, &status, resolved);
	fd = input_open(name, &error);
	if (fd < 0)
		return report_failure(name, error.text);

	if (is_script(fd)) {
		result = report_failure(name, "a script: name the program that runs it");
	} else if (!elf_file_open(&file, fd, &error)) {
		result = report_failure(name, error.text);
	} else {
		result = load_code(session, &file, path ?: name);
		if (libraries && !find_libraries(&file, path, libraries, &error))
			result = report_failure(name, error.text);
		elf_file_close(&file);
	}
	close(fd);
	return result;
}

/* Return: @name, or if that is no file here, the command of that name, put in @found. */
static const char *find_command(const char *name, char found[PATH_MAX])
{
	const char *search = getenv("PATH") ?: "";
	struct stat status;

	if (strchr(name, '/') || (!stat(name, &status) && S_ISREG(status.st_mode)))
		return name;

	while (*search) {
		int length = strcspn(search, ":");

		if (length &&
		    snprintf(found, PATH_MAX, "%.*s/%s", length, search, name) < PATH_MAX &&
		    !stat(found, &status) && S_ISREG(status.st_mode) && !access(found, X_OK))
			return found;
		search += length + !!search[length];
	}
	return name;
}

static int load_program(struct session *session, const char *name)
{
	unsigned long vdso = getauxval(AT_SYSINFO_EHDR);
	struct buffer libraries = {};
	int result = EXIT_SUCCESS;
	char found[PATH_MAX];
	const char *library;

	if (strcmp(name, VDSO_PATH))
		result = load_file(session, find_command(name, found), &libraries);
	for_each_string(library, &libraries)
		result = worse_status(result, load_file(session, library, NULL));
	buffer_free(&libraries);

	/* Every 64-bit process has the same vDSO, so this process's will do. */
	if (vdso && result != EXIT_FAILURE)
		result = worse_status(result, report(session, VDSO_PATH,
						     request_table(session, getpid(), vdso)));
	return result;
}

static int report_no_control(int cause)
{
	if (cause == EACCES || cause == EPERM)
		return report_failure("only root may load tables", "use sudo");
	if (cause != ENOENT)
		return report_failure(CONTROL_PATH, strerror(cause));
	if (access(STATUS_DIRECTORY, F_OK))
		return report_no_module();
	return report_failure("the loaded module is older than unwindctl", "load it again");
}

static int serve(const struct buffer *pids, char **names)
{
	struct session session = { .control = open(CONTROL_PATH, O_WRONLY | O_CLOEXEC) };
	int result = EXIT_SUCCESS;
	const pid_t *pid;

	if (session.control < 0)
		return report_no_control(errno);

	for_each_item(pid, pids)
		result = worse_status(result, load_process(&session, *pid));
	for (; *names; names++)
		result = worse_status(result, load_program(&session, *names));

	buffer_free(&session.listed);
	close(session.control);
	return result;
}

/* Parses PIDs separated by commas, as for perf, or by white space, as pidof and pgrep print. */
static bool parse_pids(const char *text, struct buffer *pids)
{
	do {
		char *end;
		pid_t pid;

		if (!parse_pid(text, &pid, &end))
			return false;
		buffer_append(pids, &pid, sizeof(pid));
		text = end + strspn(end, ",\n ");
	} while (*text);
	return true;
}

static int parse_and_serve(int argc, char **argv, struct buffer *pids)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{}
	};
	int option;

	while ((option = getopt_long(argc, argv, "p:", options, NULL)) != -1) {
		if (option != 'p')
			return report_usage(argv[0], NULL);
		if (!parse_pids(optarg, pids))
			return report_usage(argv[0], "--pid takes process IDs, as in 12,34");
	}
	if (pids->failed)
		return report_failure("--pid", "out of memory");
	if (!pids->size && optind == argc)
		return report_usage(argv[0], "expected a file or --pid");
	return serve(pids, argv + optind);
}

static int run(int argc, char **argv)
{
	struct buffer pids = {};
	int result = parse_and_serve(argc, argv, &pids);

	buffer_free(&pids);
	return result;
}

const struct command load_command = {
	.name = "load",
	.summary = "make tables ahead, so that a stock tool's first stack is whole",
	.help = "Usage: unwindctl load [--pid PID[,PID]...]... [FILE]...\n\n"
		"Have the module make tables now, and list the files that have one. A FILE is a\n"
		"program or a library that is yet to be started, or a command in PATH. The\n"
		"libraries that it is linked with are included. It needs root.\n\n"
		"  -p, --pid PID  all that a running process has mapped\n",
	.run = run,
};
