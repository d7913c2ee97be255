// SPDX-License-Identifier: GPL-2.0
/* unwindctl check: shows how much of a file's code has a rule, and why the rest has none. */
#include <getopt.h>

#include "command.h"
#include "inspect/cover.h"
#include "util/text.h"

#define USUAL_HOLES	10

struct request {
	double min_percent;
	bool all;
};

struct survey {
	u64 bytes[NR_COVERS];
	u64 covered;
	u64 code;		/* without the padding */
	struct buffer holes;	/* each &struct stretch that lacks a rule */
};

static void add_hole(struct survey *survey, const struct symbols *symbols, struct stretch hole)
{
	struct stretch *holes = survey->holes.data;
	size_t nr = survey->holes.size / sizeof(hole);
	struct stretch *last = nr ? &holes[nr - 1] : NULL;

	if (last && last->end == hole.start && last->cover == hole.cover &&
	    spans_find(&symbols->functions, last->start) ==
	    spans_find(&symbols->functions, hole.start))
		last->end = hole.end;
	else
		buffer_append(&survey->holes, &hole, sizeof(hole));
}

static void survey_region(struct survey *survey, const struct target *target,
			  const struct span *region)
{
	struct stretch stretch;

	for (u64 address = region->start; address < region->end; address = stretch.end) {
		u64 size;

		stretch = stretch_at(target, address);
		stretch.start = address;
		stretch.end = min(stretch.end, region->end);
		size = stretch.end - stretch.start;

		survey->bytes[stretch.cover] += size;
		if (cover_has_rule(stretch.cover))
			survey->covered += size;
		else if (cover_lacks_rule(stretch.cover))
			add_hole(survey, &target->symbols, stretch);
		else
			continue;
		survey->code += size;
	}
}

static int compare_holes(const void *a, const void *b)
{
	const struct stretch *left = a, *right = b;
	u64 left_size = left->end - left->start, right_size = right->end - right->start;

	if (left_size != right_size)
		return left_size > right_size ? -1 : 1;
	return (left->start > right->start) - (left->start < right->start);
}

static void print_holes(const struct survey *survey, const struct target *target, bool all)
{
	struct stretch *holes = survey->holes.data;
	size_t nr = survey->holes.size / sizeof(*holes);
	size_t shown = all ? nr : min_t(size_t, nr, USUAL_HOLES);

	if (!nr)
		return;

	qsort(holes, nr, sizeof(*holes), compare_holes);
	puts("  Without a rule, the largest first:");
	for (size_t i = 0; i < shown; i++) {
		printf("  %10llu  0x%llx-0x%llx", holes[i].end - holes[i].start, holes[i].start,
		       holes[i].end);
		print_location(&target->symbols, holes[i].start);
		printf(": %s\n", cover_names[holes[i].cover]);
	}
	if (shown < nr)
		printf("  and %zu more; --all lists them\n", nr - shown);
}

static void print_totals(const struct survey *survey, const struct target *target)
{
	/* Rounded down, so that 100% means all. */
	u64 share = survey->covered * 10000 / survey->code;

	printf(": %llu.%02llu%% of %llu bytes of code have a rule\n", share / 100, share % 100,
	       survey->code);
	for (enum cover cover = 0; cover < NR_COVERS; cover++) {
		if (survey->bytes[cover])
			printf("  %10llu  %s%s\n", survey->bytes[cover], cover_names[cover],
			       cover == COVER_PADDING ? ", left out" : "");
	}
	if (!spans_begin(&target->symbols.regions)->data)
		puts("  it has no section headers, so data beside the code counts as code");
}

static int check_program(const struct target *target, const char *path,
			 const struct request *request)
{
	const struct spans *regions = &target->symbols.regions;
	struct survey survey = {};
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < spans_count(regions); i++)
		survey_region(&survey, target, &spans_begin(regions)[i]);

	if (survey.holes.failed) {
		status = report_failure(path, "out of memory");
	} else {
		print_text(stdout, path);
		if (survey.code)
			print_totals(&survey, target);
		else
			puts(": no code");
		target_print_faults(target, stdout, "  ");
		print_holes(&survey, target, request->all);

		if (100.0 * survey.covered < request->min_percent * survey.code ||
		    target->own_fault || *target->converter_error.text || target->nr_malformed)
			status = EXIT_NO_RULE;
	}
	buffer_free(&survey.holes);
	return status;
}

static int check_file(const char *path, const struct request *request)
{
	struct target target;
	struct error error;
	int status;

	if (!target_open(&target, path, &error))
		return report_failure(path, error.text);

	if (target.is_program)
		status = check_program(&target, path, request);
	else
		status = report_failure(path, "a table without code: name the file it was made of");
	target_close(&target);
	return status;
}

static bool parse_percent(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	return end != text && (!*end || !strcmp(end, "%")) && *percent >= 0 && *percent <= 100;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "min", required_argument, NULL, 'm' },
		{}
	};
	struct request request = { .min_percent = 100 };
	int option, status = EXIT_SUCCESS;

	while ((option = getopt_long(argc, argv, "a", options, NULL)) != -1) {
		if (option == 'a')
			request.all = true;
		else if (option != 'm')
			return report_usage(argv[0], NULL);
		else if (!parse_percent(optarg, &request.min_percent))
			return report_usage(argv[0], "--min takes a percentage, such as 99.9");
	}
	if (optind == argc)
		return report_usage(argv[0], "expected a FILE");

	for (int i = optind; i < argc && !ferror(stdout); i++)
		status = worse_status(status, check_file(argv[i], &request));
	return status;
}

const struct command check_command = {
	.name = "check",
	.summary = "show which of a file's code has no rule, and why",
	.help = "Usage: unwindctl check [OPTION]... FILE...\n\n"
		"Show how much of the code of executables and libraries the module would have\n"
		"rules for, and where and why it would have none.\n\n"
		"  -a, --all          list every place without a rule, not the ten largest\n"
		"      --min PERCENT  the share of the code that is enough (default: 100)\n\n"
		"The exit status is 1 if a FILE cannot be checked, and else 3 if one has too few\n"
		"rules, malformed CFI or a section that is refused.\n",
	.run = run,
};
