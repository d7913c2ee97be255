// SPDX-License-Identifier: GPL-2.0
/*
 * Lists the libraries of a program, for "unwindctl load". Only the dynamic loader knows where it
 * will find them, so the loader is run. It is not hardened against the files that it reads, so it
 * runs with no more rights than the program's owner has.
 */
#include <fcntl.h>
#include <fnmatch.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"

#define LDD		"/usr/bin/ldd"
/* glibc's ldd cannot read the libraries of a program that asks for this one. */
#define MUSL_LOADER	"/lib/ld-musl-*"
#define NO_GROUP	65534
#define ARROW		" => "

static bool become(uid_t owner)
{
	const struct passwd *user;

	if (owner == geteuid())
		return true;

	user = getpwuid(owner);
	return !(user ? initgroups(user->pw_name, user->pw_gid) : setgroups(0, NULL)) &&
	       !setgid(user ? user->pw_gid : NO_GROUP) && !setuid(owner);
}

/* The file's owner could take over this child, so it keeps no terminal, descriptor or secret. */
static void execute_lister(const char *loader, const char *path, uid_t owner, int output)
{
	const char *search = getenv("LD_LIBRARY_PATH");
	char *environment[2] = {};

	if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
		return;
	if (!freopen("/dev/null", "r", stdin) || setsid() < 0 || !become(owner))
		return;
	if (search && asprintf(&environment[0], "LD_LIBRARY_PATH=%s", search) < 0)
		return;
	closefrom(STDERR_FILENO + 1);

	if (fnmatch(MUSL_LOADER, loader, FNM_PATHNAME))
		execle(LDD, LDD, path, NULL, environment);
	else
		execle(loader, loader, "--list", path, NULL, environment);
}

static void add_path(struct buffer *paths, const char *path)
{
	buffer_append(paths, path, strlen(path) + 1);
}

/* Takes "\tNAME => PATH (0xADDRESS)" and "\tPATH (0xADDRESS)". The vDSO has only a name. */
static bool parse_library(char *line, struct buffer *paths, struct error *error)
{
	char *arrow = strstr(line, ARROW), *address = strrchr(line, '(');
	char *path = arrow ? arrow + strlen(ARROW) : line;

	if (arrow && !strcmp(path, "not found"))
		return fail(error, "it needs %.*s, which was not found", (int)(arrow - line), line);
	if (address && address > path) {
		address[-1] = '\0';
		if (arrow || strchr(path, '/'))
			add_path(paths, path);
	}
	return true;
}

/* Return: whether all were found. @complaint gets the last line that is not of the list. */
static bool parse_list(FILE *list, struct buffer *paths, struct error *complaint,
		       struct error *error)
{
	char line[2 * PATH_MAX];
	bool complete = true;

	while (fgets(line, sizeof(line), list)) {
		line[strcspn(line, "\n")] = '\0';
		if (line[0] == '\t' && (strstr(line, ARROW) || strstr(line, " (0x")))
			complete &= parse_library(line + 1, paths, error);
		else
			fail(complaint, "%s", line + strspn(line, "\t"));
	}
	return complete;
}

static bool ask_loader(const char *loader, const char *path, uid_t owner, struct buffer *paths,
		       struct error *error)
{
	struct error complaint = { "no reason was given" };
	int ends[2], status;
	bool complete;
	FILE *list;
	pid_t pid;

	if (pipe(ends))
		return fail(error, "cannot list its libraries: %m");

	list = fdopen(ends[0], "r");
	pid = list ? fork() : -1;
	if (!pid) {
		execute_lister(loader, path, owner, ends[1]);
		dprintf(STDERR_FILENO, "cannot run ldd: %m\n");
		_exit(EXIT_FAILURE);
	}
	close(ends[1]);
	if (pid < 0) {
		fail(error, "cannot list its libraries: %m");
		list ? fclose(list) : close(ends[0]);
		return false;
	}

	complete = parse_list(list, paths, &complaint, error);
	fclose(list);
	if (waitpid(pid, &status, 0) < 0 || status)
		return fail(error, "cannot list its libraries as user %u: %s", owner,
			    complaint.text);
	return complete;
}

/*
 * Appends to @paths the interpreter and the libraries of @file, as consecutive strings; after a
 * failure, those that were found. @path is the file's path without symbolic links, which the
 * loader needs for $ORIGIN, or %NULL if the file has none.
 */
bool find_libraries(const struct elf_file *file, const char *path, struct buffer *paths,
		    struct error *error)
{
	char loader[PATH_MAX] = "";
	struct stat status;
	GElf_Phdr segment;

	if (!elf_file_segment(file, PT_DYNAMIC, &segment))
		return true;
	if (!path)
		return fail(error, "its libraries cannot be found from here: use --pid");

	if (elf_file_segment(file, PT_INTERP, &segment)) {
		if (segment.p_filesz >= sizeof(loader) ||
		    pread(file->fd, loader, segment.p_filesz, segment.p_offset) <= 0)
			return fail(error, "malformed name of its interpreter");
		add_path(paths, loader);
	}
	if (fstat(file->fd, &status))
		return fail(error, "%m");

	return ask_loader(loader, path, status.st_uid, paths, error) &&
	       (!paths->failed || fail(error, "out of memory"));
}
