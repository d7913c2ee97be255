// SPDX-License-Identifier: GPL-2.0
/* Prints the selftest's facts and results, as text or as JSON. */
#include <stdarg.h>
#include <stdio.h>

#include "report.h"
#include "util/json_text.h"
#include "util/text.h"

#define RESULT_WIDTH	9
#define CHECK_WIDTH	27

static const struct {
	const char *name;
	const char *label;
} results[NR_RESULTS] = {
	[RESULT_OK]		= { "ok", "ok" },
	[RESULT_SKIPPED]	= { "skipped", "skipped" },
	[RESULT_FAILED]		= { "failed", "FAILED" },
};

/* Return: false if memory runs out. */
bool report_begin(struct report *report, bool json)
{
	*report = (struct report){
		.root = json ? json_pack("{s:b, s:{}, s:[]}", "passed", false, "system", "checks") :
			       NULL,
	};
	return !json || report->root;
}

static void add_json_fact(struct report *report, const char *group, const char *name,
			  const char *value)
{
	json_t *object = json_object_get(report->root, "system");

	if (group) {
		if (!json_object_get(object, group))
			json_object_set_new(object, group, json_object());
		object = json_object_get(object, group);
	}
	if (!set_member(object, name, text_value(value)))
		report->out_of_memory = true;
}

/* @group is NULL for a fact that stands alone, and @value if it is not known. */
void report_fact(struct report *report, const char *group, const char *name, const char *value)
{
	if (report->root) {
		add_json_fact(report, group, name, value);
		return;
	}

	if (group)
		printf("%s.", group);
	print_text(stdout, name);
	fputs(": ", stdout);
	print_text(stdout, value ?: "unknown");
	putchar('\n');
}

static unsigned int nr_checks(const struct report *report)
{
	return report->counts[RESULT_OK] + report->counts[RESULT_SKIPPED] +
	       report->counts[RESULT_FAILED];
}

static bool is_repeated(const struct report *report, const char *remedy)
{
	return remedy && report->last_remedy && !strcmp(remedy, report->last_remedy);
}

static void print_check(enum result result, const char *check, const char *text,
			const char *remedy)
{
	printf("%-*s", RESULT_WIDTH, results[result].label);
	print_text(stdout, check);
	printf("%*s", max(CHECK_WIDTH - (int)strlen(check), 2), "");
	print_text(stdout, text);
	putchar('\n');
	if (remedy) {
		printf("%*sRemedy: ", RESULT_WIDTH, "");
		print_text(stdout, remedy);
		putchar('\n');
	}
	/* If the next check crashes the machine, the output so far shows which one it was. */
	fflush(stdout);
}

void report_check(struct report *report, enum result result, const char *check,
		  const char *remedy, const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	if (!report->root && !nr_checks(report))
		putchar('\n');
	report->counts[result]++;
	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		report->out_of_memory = true;
		return;
	}

	if (!report->root)
		print_check(result, check, text, is_repeated(report, remedy) ? NULL : remedy);
	else if (json_array_append_new(json_object_get(report->root, "checks"),
				       json_pack("{s:o, s:s, s:o, s:o}", "name", text_value(check),
						 "result", results[result].name,
						 "text", text_value(text),
						 "remedy", text_value(remedy))))
		report->out_of_memory = true;
	report->last_remedy = remedy;
	free(text);
}

/* Return: false if memory has run out; then the report is not complete. */
bool report_end(struct report *report)
{
	bool ok = !report->out_of_memory;

	if (!report->root) {
		printf("\n%u ok, %u skipped, %u failed\n", report->counts[RESULT_OK],
		       report->counts[RESULT_SKIPPED], report->counts[RESULT_FAILED]);
		return ok;
	}

	ok = ok &&
	     set_member(report->root, "passed", json_boolean(!report->counts[RESULT_FAILED])) &&
	     print_json(report->root);
	json_decref(report->root);
	return ok;
}
