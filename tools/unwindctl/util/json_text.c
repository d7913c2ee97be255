// SPDX-License-Identifier: GPL-2.0
/* Makes JSON values of text that may hold any bytes, and prints them. */
#include <stdio.h>

#include "buffer.h"
#include "json_text.h"

/* In ASCII, so that it is as safe on a terminal as the text is. */
#define FORMAT	(JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9))

/* JSON cannot hold invalid UTF-8. In such text, each byte that is not ASCII becomes U+FFFD. */
json_t *text_value(const char *text)
{
	static const char replacement[] = "\xef\xbf\xbd";
	json_t *value = text ? json_string(text) : json_null();
	struct buffer valid = {};

	if (value)
		return value;

	for (; *text; text++) {
		if (*text & 0x80)
			buffer_append(&valid, replacement, strlen(replacement));
		else
			buffer_append(&valid, text, 1);
	}
	value = valid.failed ? NULL : json_stringn(valid.data, valid.size);
	buffer_free(&valid);
	return value;
}

bool set_member(json_t *object, const char *name, json_t *value)
{
	json_t *key = text_value(name);
	bool ok = !json_object_set_new(object, json_string_value(key), value);

	json_decref(key);
	return ok;
}

/* Return: false if memory runs out; then nothing is printed. */
bool print_json(const json_t *root)
{
	char *text = json_dumps(root, FORMAT);

	if (!text)
		return false;

	puts(text);
	free(text);
	return true;
}
