// SPDX-License-Identifier: GPL-2.0
/* unwindctl lookup: shows the rule at an address, or why there is none. */
#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "inspect/cover.h"
#include "inspect/place.h"

static bool address_of_offset(const struct target *target, u64 offset, u64 *address)
{
	const struct code_map *code = &target->file.code;

	for (size_t i = 0; i < code->nr; i++) {
		const struct code_segment *segment = &code->segments[i];

		if (offset - segment->offset < segment->end - segment->start) {
			*address = segment->start + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

static void print_answer(const struct target *target, u64 address, struct stretch stretch)
{
	printf("0x%llx", address);
	print_location(&target->symbols, address);
	fputs(": ", stdout);

	if (cover_has_rule(stretch.cover)) {
		print_rule(target->machine, stretch.rule);
		printf(" (%s)\n", cover_names[stretch.cover]);
	} else if (cover_lacks_rule(stretch.cover)) {
		printf("no rule: %s; %s\n", cover_names[stretch.cover],
		       stretch.rule ? "the stack is cut here" : "the frame pointer is tried");
	} else {
		printf("no rule: %s\n", cover_names[stretch.cover]);
	}
}

static int look_up_address(const struct target *target, u64 address)
{
	struct stretch stretch = stretch_at(target, address);
	u64 other;

	print_answer(target, address, stretch);
	if (stretch.cover == COVER_NOT_CODE && address_of_offset(target, address, &other) &&
	    other != address)
		printf("  if it is an offset in the file, write +0x%llx\n", address);
	return cover_has_rule(stretch.cover) ? EXIT_SUCCESS : EXIT_NO_RULE;
}

/*
 * File offsets are copied from stacks, where most frames are return addresses. The walker looks
 * those up one byte earlier, so that rule is shown too if it differs.
 */
static int look_up_offset(const struct target *target, const struct place *place,
			  const char *text)
{
	struct stretch here, before;
	u64 address;

	if (place->is_decimal)
		return report_failure(text, "write an offset in the file with 0x");
	if (!target->is_program)
		return report_failure(text, "a saved table has ELF addresses, not file offsets");
	if (!address_of_offset(target, place->offset, &address)) {
		/* A call that ends the code returns to just beyond it. */
		if (!address_of_offset(target, place->offset - 1, &address))
			return report_failure(text, "the file has no code at this offset");
		address++;
	}

	here = stretch_at(target, address);
	before = stretch_at(target, address - 1);
	print_answer(target, address, here);
	if (before.cover < COVER_PADDING &&
	    (before.rule != here.rule || before.cover != here.cover)) {
		fputs("  as a return address, ", stdout);
		print_answer(target, address - 1, before);
	}
	return cover_has_rule(here.cover) ? EXIT_SUCCESS : EXIT_NO_RULE;
}

/* Static functions may share a name, and so do the versions of one. */
static int look_up_symbol(const struct target *target, const struct symbol *symbol,
			  const struct place *place)
{
	int status = EXIT_SUCCESS;

	for (; symbol; symbol = symbols_next_named(&target->symbols, place->name, symbol))
		status = worse_status(status,
				      look_up_address(target, symbol->address + place->offset));
	return status;
}

/*
 * Whether @name means the open file. The base name is enough, since @name may be the path in a
 * container or on another machine.
 */
static bool names_file(const char *name, const struct target *target, const char *path)
{
	struct stat named, opened;

	return !*name || !strcmp(basename(name), basename(path)) ||
	       (!stat(name, &named) && !fstat(target->fd, &opened) &&
		named.st_dev == opened.st_dev && named.st_ino == opened.st_ino);
}

static int look_up_place(const struct target *target, const char *path,
			 const struct place *place, const char *text)
{
	const struct symbol *symbol = symbols_next_named(&target->symbols, place->name, NULL);
	u64 address;

	if (symbol && *place->name)
		return look_up_symbol(target, symbol, place);
	if (place->has_offset && names_file(place->name, target, path))
		return look_up_offset(target, place, text);
	if (parse_address(place->name, &address))
		return look_up_address(target, address + place->offset);
	if (place->has_offset && strchr(place->name, '/'))
		return report_failure(text, "a place in another file; for FILE, write +0xOFFSET");
	if (!target->symbols.all.size)
		return report_failure(text, "not a hexadecimal address, and FILE has no symbols");
	return report_failure(text, "neither a hexadecimal address nor a symbol in the code");
}

static bool open_and_warn(struct target *target, const char *path)
{
	struct error error;

	if (!target_open(target, path, &error)) {
		report_failure(path, error.text);
		return false;
	}
	target_print_faults(target, stderr, "unwindctl: warning: ");
	return true;
}

static int look_up_in_file(const char *path, int nr, char **texts)
{
	int status = EXIT_SUCCESS;
	struct target target;

	if (!open_and_warn(&target, path))
		return EXIT_FAILURE;

	for (int i = 0; i < nr; i++) {
		struct place place;
		struct error error;

		if (place_parse(&place, texts[i], &error)) {
			status = worse_status(status,
					      look_up_place(&target, path, &place, texts[i]));
			free(place.name);
		} else {
			status = report_failure(texts[i], error.text);
		}
	}
	target_close(&target);
	return status;
}

/* Each of @texts is PATH+0xOFFSET. A file stays open while consecutive texts name it. */
static int look_up_frames(int nr, char **texts)
{
	int status = EXIT_SUCCESS;
	struct target target;
	char *open_path = NULL;

	for (int i = 0; i < nr; i++) {
		struct place place;
		struct error error;

		if (!place_parse(&place, texts[i], &error)) {
			status = report_failure(texts[i], error.text);
			continue;
		}
		if (open_path && strcmp(open_path, place.name)) {
			target_close(&target);
			free(open_path);
			open_path = NULL;
		}

		if (!place.has_offset || !*place.name) {
			status = report_failure(texts[i], "expected PATH+0xOFFSET, like the first");
		} else if (open_path || open_and_warn(&target, place.name)) {
			status = worse_status(status, look_up_offset(&target, &place, texts[i]));
			free(open_path);
			open_path = place.name;
			continue;
		} else {
			status = EXIT_FAILURE;
		}
		free(place.name);
	}

	if (open_path)
		target_close(&target);
	free(open_path);
	return status;
}

static bool is_frame(const char *text)
{
	struct place place;
	struct error error;

	if (!access(text, F_OK) || !place_parse(&place, text, &error))
		return false;
	free(place.name);
	return place.has_offset;
}

static int run(int argc, char **argv)
{
	static const struct option no_options[1];

	if (getopt_long(argc, argv, "", no_options, NULL) != -1)
		return report_usage(argv[0], NULL);
	if (optind < argc && is_frame(argv[optind]))
		return look_up_frames(argc - optind, argv + optind);
	if (argc - optind < 2)
		return report_usage(argv[0], "expected FILE and an ADDRESS, or PATH+0xOFFSET");
	return look_up_in_file(argv[optind], argc - optind - 1, argv + optind + 1);
}

const struct command lookup_command = {
	.name = "lookup",
	.summary = "show the rule at an address, or why there is none",
	.help = "Usage: unwindctl lookup FILE ADDRESS...\n"
		"       unwindctl lookup PATH+0xOFFSET...\n\n"
		"Show the rule that the module would use, and where it comes from. An ADDRESS is\n"
		"one of:\n\n"
		"  0x401136, 401136    an ELF address, as objdump and 'unwindctl dump' print it\n"
		"  main, main+0x10     a symbol; an offset without 0x is decimal\n"
		"  PATH+0x1136         an offset in the file, as 'unwindctl status' prints it\n"
		"  +0x1136             the same, if FILE is a copy under another name\n\n"
		"The exit status is 1 if something cannot be looked up, and else 3 if an address\n"
		"has no rule. 'unwindctl dump --help' describes the rules.\n",
	.run = run,
};
