/* SPDX-License-Identifier: GPL-2.0 */
/* JSON of text that may be any bytes. */
#ifndef _UNWINDCTL_UTIL_JSON_TEXT_H
#define _UNWINDCTL_UTIL_JSON_TEXT_H

#include <jansson.h>
#include <stdbool.h>

json_t *text_value(const char *text);
bool set_member(json_t *object, const char *name, json_t *value);
bool print_json(const json_t *root);

#endif /* _UNWINDCTL_UTIL_JSON_TEXT_H */
