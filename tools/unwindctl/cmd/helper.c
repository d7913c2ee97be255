// SPDX-License-Identifier: GPL-2.0
/* unwindctl helper: the sandboxed converter, which the module runs to make a table. */
#include <malloc.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <unwind_user/helper.h>

#include "command.h"
#include "convert/convert.h"
#include "convert/sandbox.h"
#include "runtimes/runtimes.h"

#define LARGE_ALLOCATION	(1024 * 1024)

/*
 * The converter allocates megabytes for the worst case, and a small file touches a few pages of
 * them. Nothing must clear the rest: neither a huge page, nor calloc() once glibc has learnt
 * to take such sizes from the heap.
 */
static void keep_allocations_cheap(void)
{
	prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
	mallopt(M_MMAP_THRESHOLD, LARGE_ALLOCATION);
	mallopt(M_TRIM_THRESHOLD, LARGE_ALLOCATION);
}

static bool convert_standard_input(struct error *error)
{
	struct conversion result = {};
	struct uw_runtime runtime;
	struct elf_file file;
	bool ok;

	if (!elf_file_open(&file, STDIN_FILENO, error))
		return false;

	ok = convert(&file, true, &result, error);
	if (ok && describe_runtime(&file, &runtime))
		buffer_append(&result.section, &runtime, sizeof(runtime));
	if (ok && result.section.failed)
		ok = fail(error, "out of memory");
	if (ok && !buffer_write(&result.section, STDOUT_FILENO))
		ok = fail(error, "cannot write the table: %s", strerror(errno));

	buffer_free(&result.section);
	elf_file_close(&file);
	return ok;
}

/* The module shows this line as the cause, so it has no prefix and no advice. */
static int refuse(const char *cause, int status)
{
	fprintf(stderr, "%s\n", cause);
	return status;
}

static int run(int argc, char **argv)
{
	struct error error;

	if (argc > 1 && !strncmp(argv[1], "--uid", strlen("--uid")))
		return refuse("the loaded module is older than unwindctl: reload it", EXIT_USAGE);
	if (argc > 1)
		return refuse("the helper takes its file on standard input", EXIT_USAGE);

	keep_allocations_cheap();
	if (!sandbox_enter(&error))
		return refuse(error.text, EXIT_FAILURE);

	/* Only the module's own descriptor has a next file. */
	do {
		if (!convert_standard_input(&error))
			return refuse(error.text, EXIT_FAILURE);
	} while (!ioctl(STDOUT_FILENO, UW_HELPER_NEXT_FILE));
	return EXIT_SUCCESS;
}

const struct command helper_command = {
	.name = "helper",
	.summary = "convert in a sandbox; the module runs this",
	.help = "Usage: unwindctl helper <FILE >TABLE\n\n"
		"Enter a sandbox, and convert the ELF file on standard input to extended SFrame\n"
		"on standard output. It refuses to run as root.\n",
	.run = run,
};
