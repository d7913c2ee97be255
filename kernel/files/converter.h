/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_CONVERTER_H
#define _UNWIND_USER_CONVERTER_H

#include "read_log.h"

#define UW_MESSAGE_SIZE	128

/**
 * struct uw_conversion - what the converter said
 * @data: SFrame for address 0, not yet validated
 * @size: its size
 * @message: the cause of a failure, if there is more to say than its kind
 * @is_first: the helper had seen no other file; set it beforehand to insist on that
 * @helper: the process that said it
 */
struct uw_conversion {
	void *data;
	size_t size;
	char message[UW_MESSAGE_SIZE];
	bool is_first;
	struct uw_helper *helper;
};

enum uw_fault uw_convert(const struct uw_source *source, kuid_t user, struct uw_read_log *log,
			 struct uw_conversion *result);
void uw_conversion_end(struct uw_conversion *conversion, bool valid);
bool uw_current_is_converter(void);
char *uw_converter_path(void);

/* Whether the converter may be to blame for @fault, rather than the system's load. */
static inline bool uw_is_converter_fault(enum uw_fault fault)
{
	return fault >= UW_FAULT_CONVERTER_MISSING && fault <= UW_FAULT_CONVERTER_RUBBISH;
}

/* Changes when another converter is chosen, which may succeed where the last failed. */
extern unsigned int uw_converter_generation;

#endif /* _UNWIND_USER_CONVERTER_H */
