// SPDX-License-Identifier: GPL-2.0
/* Parses /proc/unwind_user. The module may be newer, so unknown lines are skipped. */
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include <unwind_user/fault.h>

#include "status.h"
#include "text_file.h"

#define NO_FILE		"[unknown]"
/* Of a longer path, the list of cuts keeps only this much of the end. */
#define CUT_PATH_LENGTH	231

static const struct {
	const char *name;
	const char *text;
} ends[] = {
	{ "root", "root reached" },
	{ "depth_limit", "depth limit" },
	{ "no_rule", "no rule" },
	{ "not_ready", "table not ready" },
	{ "unreadable", "unreadable stack" },
	{ "bad_table", "bad table" },
	{ "no_table", "table not made" },
	{ "memory_limit", "memory limit" },
	{ "null_caller", "null caller" },
};

/* @end is an &enum unwind_user_end, which is the order of ends[]. A newer module may have more. */
const char *end_name(unsigned int end)
{
	return end < ARRAY_SIZE(ends) ? ends[end].name : "unknown";
}

const char *end_text(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		if (!strcmp(ends[i].name, name))
			return ends[i].text;
	}
	return name;
}

const char *fault_text(const char *name)
{
	for (size_t i = 0; i < UW_NR_FAULTS; i++) {
		if (!strcmp(uw_faults[i].name, name))
			return uw_faults[i].text;
	}
	return name;
}

/* Return: the rest of the counter's name, or NULL if it does not begin with @prefix. */
const char *counter_suffix(const struct counter *counter, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(counter->name, prefix, length) ? NULL : counter->name + length;
}

u64 status_counter(const struct status *status, const char *name)
{
	const struct counter *counter;

	for_each_item(counter, &status->counters) {
		if (!strcmp(counter->name, name))
			return counter->value;
	}
	return 0;
}

/* Sums the end.* counters, so that shares add up: "walks" is read at another instant. */
u64 status_ended_walks(const struct status *status)
{
	const struct counter *counter;
	u64 sum = 0;

	for_each_item(counter, &status->counters) {
		if (counter_suffix(counter, END_PREFIX))
			sum += counter->value;
	}
	return sum;
}

/* Refuses numbers above INT64_MAX, which JSON libraries cannot hold. */
static bool parse_number(const char *text, int base, u64 *number)
{
	char *end;

	*number = strtoull(text, &end, base);
	return isdigit((unsigned char)*text) && !end[strspn(end, " \t")] && *number <= INT64_MAX;
}

/* Undoes the module's octal escapes, in place. */
static const char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0');
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return text;
}

/* Gives the first @nr - 1 fields and the last, which stays last when others are added. */
static bool split(char *line, char **fields, size_t nr)
{
	size_t found = 0;

	for (; line; found++)
		fields[min(found, nr - 1)] = strsep(&line, "\t");
	return found >= nr;
}

static void parse_counter(struct status *status, char *line)
{
	struct counter counter = { .name = strsep(&line, " ") };

	if (line && parse_number(line, 10, &counter.value))
		buffer_append(&status->counters, &counter, sizeof(counter));
}

static const char *fault_or_null(const char *name)
{
	return strcmp(name, uw_faults[UW_OK].name) ? name : NULL;
}

static void parse_file(struct status *status, char *line)
{
	enum { SOURCE, ROWS, BYTES, FILE_FAULT, CONVERTER_FAULT, MESSAGE, PATH, NR_FIELDS };
	char *fields[NR_FIELDS];
	struct loaded_file file;

	if (!split(line, fields, NR_FIELDS) || !parse_number(fields[ROWS], 10, &file.rows) ||
	    !parse_number(fields[BYTES], 10, &file.bytes))
		return;

	file.source = fields[SOURCE];
	file.file_fault = fault_or_null(fields[FILE_FAULT]);
	file.converter_fault = fault_or_null(fields[CONVERTER_FAULT]);
	/* Without a fault, the converter speaks only of a runtime. */
	file.message = file.converter_fault ? unescape(fields[MESSAGE]) : "";
	file.runtime = !file.converter_fault && *fields[MESSAGE] ? unescape(fields[MESSAGE]) : NULL;
	file.path = unescape(fields[PATH]);
	buffer_append(&status->files, &file, sizeof(file));
}

/* Return: the path of the one loaded file that ends in @tail, or else @tail. */
static const char *complete_path(const struct status *status, const char *tail)
{
	const struct loaded_file *file;
	const char *found = NULL;

	if (strlen(tail) != CUT_PATH_LENGTH)
		return tail;

	for_each_item(file, &status->files) {
		size_t length = strlen(file->path);

		if (length < CUT_PATH_LENGTH || strcmp(file->path + length - CUT_PATH_LENGTH, tail))
			continue;
		if (found && strcmp(found, file->path))
			return tail;
		found = file->path;
	}
	return found ?: tail;
}

static void parse_cut(struct status *status, char *line)
{
	enum { COUNT, REASON, OFFSET, PATH, NR_FIELDS };
	char *fields[NR_FIELDS];
	struct cut cut;

	if (!split(line, fields, NR_FIELDS) || !parse_number(fields[COUNT], 10, &cut.count) ||
	    !parse_number(fields[OFFSET], 16, &cut.offset))
		return;

	cut.reason = fields[REASON];
	cut.path = complete_path(status, unescape(fields[PATH]));
	if (!strcmp(cut.path, NO_FILE))
		cut.path = NULL;
	buffer_append(&status->cuts, &cut, sizeof(cut));
}

static void parse_converter(struct status *status, char *line)
{
	enum { FAULT, MESSAGE, PATH, NR_FIELDS };
	char *fields[NR_FIELDS];

	if (split(line, fields, NR_FIELDS))
		status->converter = (struct converter_state){
			.fault = fault_or_null(fields[FAULT]),
			.message = unescape(fields[MESSAGE]),
			.path = unescape(fields[PATH]),
		};
}

/* Skips a byte order mark, which an editor or a mail program may have added to a copy. */
static char *clean_line(char *line)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	if (!strncmp(line, byte_order_mark, strlen(byte_order_mark)))
		line += strlen(byte_order_mark);
	return line;
}

static int compare_places(const void *a, const void *b)
{
	const struct cut *left = a, *right = b;

	return strcmp(left->path ?: "", right->path ?: "") ?:
	       (left->offset > right->offset) - (left->offset < right->offset) ?:
	       strcmp(left->reason, right->reason);
}

static int compare_counts(const void *a, const void *b)
{
	const struct cut *left = a, *right = b;

	return (left->count < right->count) - (left->count > right->count) ?: compare_places(a, b);
}

/* Sums the cuts at each place, since the module counts each version of a file separately. */
static void merge_cuts(struct buffer *buffer)
{
	struct cut *cuts = buffer->data;
	size_t nr = buffer->size / sizeof(*cuts), kept = 1;

	if (!nr)
		return;

	qsort(cuts, nr, sizeof(*cuts), compare_places);
	for (size_t i = 1; i < nr; i++) {
		if (compare_places(&cuts[kept - 1], &cuts[i]))
			cuts[kept++] = cuts[i];
		else
			cuts[kept - 1].count += cuts[i].count;
	}
	buffer->size = kept * sizeof(*cuts);
	qsort(cuts, kept, sizeof(*cuts), compare_counts);
}

static int compare_files(const void *a, const void *b)
{
	const struct loaded_file *left = a, *right = b;

	return (left->bytes < right->bytes) - (left->bytes > right->bytes) ?:
	       strcmp(left->path, right->path);
}

static void arrange(struct status *status)
{
	const struct cut *cut;

	for_each_item(cut, &status->cuts) {
		struct cut sum = { .count = cut->count, .reason = "", .path = cut->path };

		buffer_append(&status->cut_files, &sum, sizeof(sum));
	}
	merge_cuts(&status->cuts);
	merge_cuts(&status->cut_files);
	if (status->files.size)
		qsort(status->files.data, status->files.size / sizeof(struct loaded_file),
		      sizeof(struct loaded_file), compare_files);
}

enum part { CONVERTER, STATS, TABLES, CUTS, NR_PARTS };

static const struct {
	const char *name;
	void (*parse)(struct status *status, char *line);
} parts[NR_PARTS] = {
	[CONVERTER] = { "converter", parse_converter },
	[STATS] = { "stats", parse_counter },
	[TABLES] = { "tables", parse_file },
	[CUTS] = { "cuts", parse_cut },
};

/* Return: 0 or an errno. */
static int read_part(struct status *status, const char *directory, enum part part)
{
	char path[PATH_MAX];
	int cause;

	snprintf(path, sizeof(path), "%s/%s", directory, parts[part].name);
	cause = read_text(open(path, O_RDONLY | O_NONBLOCK), &status->texts[part]);
	for (char *rest = status->texts[part].data; rest && !cause;)
		parts[part].parse(status, clean_line(strsep(&rest, "\r\n")));
	return cause;
}

static bool finish(struct status *status, struct error *error)
{
	arrange(status);
	if (status->counters.failed || status->files.failed || status->cuts.failed ||
	    status->cut_files.failed)
		return fail(error, "out of memory");
	return status->counters.size || fail(error, "stats has no lines of a name and a number");
}

/* @status is zeroed by the caller, who frees it whatever the result. */
bool status_read(struct status *status, const char *directory, struct error *error)
{
	for (enum part part = 0; part < NR_PARTS && !status->needs_root; part++) {
		int cause = read_part(status, directory, part);

		/* A copy need not have this file. */
		if (part == CONVERTER && cause == ENOENT)
			continue;

		status->needs_root = cause == EACCES && part >= TABLES;
		if (cause && !status->needs_root)
			return fail(error, "cannot read %s: %s", parts[part].name, strerror(cause));
	}
	return finish(status, error);
}

static void parse_line_of_process(struct status *status, char *line)
{
	const char *name = strsep(&line, "\t");

	for (enum part part = STATS; line && part < NR_PARTS; part++) {
		if (!strcmp(name, parts[part].name))
			parts[part].parse(status, line);
	}
}

/* As status_read(), for one process of the running system. */
bool status_read_process(struct status *status, pid_t pid, struct error *error)
{
	int fd = open(STATUS_DIRECTORY "/process", O_RDWR), cause;
	char number[sizeof("-2147483648")];

	if (fd >= 0 && write(fd, number, sprintf(number, "%d", pid)) < 0) {
		cause = errno;
		close(fd);
	} else {
		cause = read_text(fd, &status->texts[STATS]) ?:
			read_part(status, STATUS_DIRECTORY, CONVERTER);
	}

	if (cause == EACCES || cause == EPERM)
		return fail(error, "only root may see the status of one process");
	if (cause == ESRCH)
		return fail(error, "no such process, or it has no user memory");
	if (cause)
		return fail(error, "cannot read its status: %s", strerror(cause));

	status->pid = pid;
	for (char *rest = status->texts[STATS].data; rest;)
		parse_line_of_process(status, strsep(&rest, "\n"));
	return finish(status, error);
}

void status_free(struct status *status)
{
	buffer_free(&status->counters);
	buffer_free(&status->files);
	buffer_free(&status->cuts);
	buffer_free(&status->cut_files);
	for (size_t i = 0; i < ARRAY_SIZE(status->texts); i++)
		buffer_free(&status->texts[i]);
}
