// SPDX-License-Identifier: GPL-2.0
/* unwindctl convert: converts a file's .eh_frame to SFrame, and saves the result. */
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "convert/convert.h"
#include "elf/elf_file.h"
#include "inspect/input.h"
#include "util/text.h"

struct request {
	const char *input;
	const char *output;
	bool extended;
	bool elf;
};

static bool is_standard_output(const char *path)
{
	return !strcmp(path, "-");
}

static bool check_input(int fd, const char *output, struct error *error)
{
	struct stat input, other;

	if (fstat(fd, &input))
		return fail(error, "%s", strerror(errno));
	if (!is_standard_output(output) && !stat(output, &other) &&
	    other.st_dev == input.st_dev && other.st_ino == input.st_ino)
		return fail(error, "the output would overwrite it");
	return true;
}

static bool convert_descriptor(int fd, const struct request *request, struct conversion *result,
			       struct error *error)
{
	struct elf_file file;
	bool ok;

	if (!check_input(fd, request->output, error) || !elf_file_open(&file, fd, error))
		return false;

	ok = convert(&file, request->extended, result, error);
	if (ok && !result->has_source)
		ok = fail(error, "no .eh_frame or .debug_frame: there is nothing to convert");
	if (ok && request->elf)
		ok = elf_wrap(&file, &result->section, error);
	elf_file_close(&file);
	return ok;
}

static bool write_output(const char *path, const struct buffer *bytes, struct error *error)
{
	int fd = is_standard_output(path) ? dup(STDOUT_FILENO) :
		 open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
	bool ok = fd >= 0 && buffer_write(bytes, fd);

	if (fd >= 0 && close(fd))
		ok = false;
	return ok || fail(error, "cannot write: %s", strerror(errno));
}

static void print_summary(FILE *stream, const char *name, const struct conversion *result)
{
	print_text(stream, name);
	fprintf(stream, ": %zu functions, %zu rows, %zu bytes", result->counts.functions,
		result->counts.rows, result->section.size);
	if (result->counts.unexpressed)
		fprintf(stream, "; rows not expressible: %zu", result->counts.unexpressed);
	if (result->nr_malformed)
		fprintf(stream, "; malformed entries: %zu", result->nr_malformed);
	fputc('\n', stream);
}

static int serve(const struct request *request)
{
	bool piped = is_standard_output(request->output);
	const char *name = piped ? "standard output" : request->output;
	struct conversion result = {};
	int status = EXIT_SUCCESS;
	struct error error;
	int fd = input_open(request->input, &error);

	if (fd < 0 || !convert_descriptor(fd, request, &result, &error))
		status = report_failure(request->input, error.text);
	else if (!write_output(request->output, &result.section, &error))
		status = report_failure(name, error.text);
	else
		print_summary(piped ? stderr : stdout, name, &result);

	if (fd >= 0)
		close(fd);
	buffer_free(&result.section);
	return status;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "extended", no_argument, NULL, 'x' },
		{ "elf", no_argument, NULL, 'e' },
		{}
	};
	struct request request = {};
	char default_output[PATH_MAX];
	int option;

	while ((option = getopt_long(argc, argv, "o:", options, NULL)) != -1) {
		switch (option) {
		case 'o':
			request.output = optarg;
			break;
		case 'x':
			request.extended = true;
			break;
		case 'e':
			request.elf = true;
			break;
		default:
			return report_usage(argv[0], NULL);
		}
	}
	if (optind != argc - 1)
		return report_usage(argv[0], "expected one FILE");

	request.input = argv[optind];
	if (!request.output) {
		snprintf(default_output, sizeof(default_output), "%s.sframe",
			 basename(request.input));
		request.output = default_output;
	}
	return serve(&request);
}

const struct command convert_command = {
	.name = "convert",
	.summary = "convert a file's .eh_frame to SFrame",
	.help = "Usage: unwindctl convert [OPTION]... FILE\n\n"
		"Convert the .eh_frame of an executable or a library to SFrame version 3.\n\n"
		"  -o, --output OUT  write to OUT, or to standard output if it is -\n"
		"                    (default: FILE's base name plus .sframe)\n"
		"      --elf         write an ELF file that 'readelf --sframe' reads,\n"
		"                    not the bare section\n"
		"      --extended    write what the module gets, which other readers cannot read\n",
	.run = run,
};
