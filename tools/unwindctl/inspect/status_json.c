// SPDX-License-Identifier: GPL-2.0
/* Prints the status as JSON. Jansson accepts NULL for a value that could not be made. */
#include "status.h"
#include "util/json_text.h"

static json_t *bytes_value(const char *text)
{
	json_t *bytes = json_array();

	for (; *text; text++) {
		if (json_array_append_new(bytes, json_integer((unsigned char)*text))) {
			json_decref(bytes);
			return NULL;
		}
	}
	return bytes;
}

/* Gives @object a path, with its exact bytes if the text has lost some. */
static json_t *with_path(json_t *object, const char *path)
{
	json_t *text = text_value(path);
	bool exact = !path || !strcmp(path, json_string_value(text) ?: "");

	if (!json_object_set_new(object, "path", text) &&
	    (exact || !json_object_set_new(object, "path_bytes", bytes_value(path))))
		return object;

	json_decref(object);
	return NULL;
}

static json_t *fault_value(const char *name)
{
	if (!name)
		return json_null();
	return json_pack("{s:o, s:o}", "name", text_value(name),
			 "text", text_value(fault_text(name)));
}

static json_t *file_value(const void *item)
{
	const struct loaded_file *file = item;

	return with_path(json_pack("{s:o, s:I, s:I, s:o, s:o, s:o, s:o*}",
				   "source", text_value(file->source),
				   "rows", (json_int_t)file->rows,
				   "bytes", (json_int_t)file->bytes,
				   "file_fault", fault_value(file->file_fault),
				   "converter_fault", fault_value(file->converter_fault),
				   "converter_message", text_value(file->message),
				   "runtime", file->runtime ? text_value(file->runtime) : NULL),
			 file->path);
}

static json_t *converter_value(const struct converter_state *converter)
{
	return with_path(json_pack("{s:o, s:o}", "fault", fault_value(converter->fault),
				   "message", text_value(converter->message ?: "")),
			 converter->path);
}

static json_t *cut_value(const void *item)
{
	const struct cut *cut = item;

	return with_path(json_pack("{s:I, s:o, s:o}",
				   "count", (json_int_t)cut->count,
				   "reason", text_value(cut->reason),
				   "offset", cut->path ? json_integer(cut->offset) : json_null()),
			 cut->path);
}

static json_t *cut_file_value(const void *item)
{
	const struct cut *cut = item;

	return with_path(json_pack("{s:I}", "count", (json_int_t)cut->count), cut->path);
}

static json_t *list_value(const struct status *status, const struct buffer *items, size_t size,
			  json_t *(*item_value)(const void *item))
{
	json_t *list = status->needs_root ? json_null() : json_array();

	for (size_t done = 0; !status->needs_root && done < items->size; done += size) {
		if (json_array_append_new(list, item_value(items->data + done))) {
			json_decref(list);
			return NULL;
		}
	}
	return list;
}

static bool add_counter(json_t *root, const struct counter *counter, u64 walks)
{
	const char *end = counter_suffix(counter, END_PREFIX);
	const char *fault = counter_suffix(counter, FAULT_PREFIX);
	json_int_t count = counter->value;

	if (end)
		return set_member(json_object_get(root, "ends"), end,
				  json_pack("{s:I, s:f, s:o}", "count", count,
					    "share", walks ? (double)count / walks : 0.0,
					    "text", text_value(end_text(end))));
	if (fault)
		return !count || set_member(json_object_get(root, "faults"), fault,
					    json_pack("{s:I, s:o}", "count", count,
						      "text", text_value(fault_text(fault))));
	return set_member(json_object_get(root, "counters"), counter->name, json_integer(count));
}

/* Return: false if memory runs out; then nothing is printed. */
bool status_print_json(const struct status *status)
{
	u64 walks = status_ended_walks(status);
	const struct counter *counter;
	json_t *root;
	bool ok;

	root = json_pack("{s:b, s:o, s:o*, s:{}, s:{}, s:{}, s:o, s:o, s:o}",
			 "loaded", true, "converter", converter_value(&status->converter),
			 "pid", status->pid ? json_integer(status->pid) : NULL,
			 "counters", "ends", "faults",
			 "tables", list_value(status, &status->files, sizeof(struct loaded_file),
					      file_value),
			 "cut_files", list_value(status, &status->cut_files, sizeof(struct cut),
						 cut_file_value),
			 "cuts", list_value(status, &status->cuts, sizeof(struct cut), cut_value));
	ok = root;
	for_each_item(counter, &status->counters)
		ok = ok && add_counter(root, counter, walks);

	ok = ok && print_json(root);
	json_decref(root);
	return ok;
}
