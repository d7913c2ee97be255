// SPDX-License-Identifier: GPL-2.0
/* Records the cause of a failure, for a command to print. */
#include <stdarg.h>
#include <stdio.h>

#include "error.h"

bool fail(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	return false;
}
