// SPDX-License-Identifier: GPL-2.0
/* Wraps the prctl that registers SFrame sections, for programs that generate code. */
#include <sys/prctl.h>

#include "library.h"

static int request(unsigned long operation, struct unwind_user_section *section)
{
	return prctl(PR_UNWIND_USER, operation, section, sizeof(*section), 0UL);
}

int unwind_user_add_section(const void *code, size_t code_size,
			    const void *sframe, size_t sframe_size)
{
	struct unwind_user_section section = {
		.code_start = (uintptr_t)code,
		.code_size = code_size,
		.sframe_start = (uintptr_t)sframe,
		.sframe_size = sframe_size,
	};

	return request(PR_UNWIND_USER_ADD, &section);
}

int unwind_user_remove_section(const void *code)
{
	struct unwind_user_section section = { .code_start = (uintptr_t)code };

	return request(PR_UNWIND_USER_REMOVE, &section);
}

int unwind_user_query_section(const void *address, struct unwind_user_section *section)
{
	*section = (struct unwind_user_section){ .code_start = (uintptr_t)address };
	return request(PR_UNWIND_USER_QUERY, section);
}
