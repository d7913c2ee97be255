// SPDX-License-Identifier: GPL-2.0
/* Prints paths and symbols safely, escaping whatever a terminal might act on. */
#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#include "text.h"

/*
 * Return: the length of the first character if the locale shows it, else 0. Those without
 * width do not count, since some of them hide text or turn it round.
 */
static size_t visible_length(const char *text)
{
	mbstate_t state = {};
	wchar_t character;
	ssize_t length = mbrtowc(&character, text, strnlen(text, sizeof(wchar_t)), &state);

	return length > 0 && wcwidth(character) > 0 ? length : 0;
}

static void print_escaped(FILE *stream, const char *text, const char *special)
{
	while (*text) {
		size_t length = strchr(special, *text) ? 0 : visible_length(text);

		if (length)
			fwrite(text, 1, length, stream);
		else
			fprintf(stream, "\\%03o", (unsigned char)*text);
		text += length ?: 1;
	}
}

void print_text(FILE *stream, const char *text)
{
	print_escaped(stream, text, "\\");
}

static bool needs_quotes(const char *text)
{
	for (size_t length; *text; text += length) {
		length = visible_length(text);
		if (!length ||
		    (length == 1 && !isalnum((unsigned char)*text) && !strchr("/._+-,:=@%", *text)))
			return true;
	}
	return false;
}

/* Pasted into a shell, the result is one argument with the bytes of @text. */
void print_shell_word(FILE *stream, const char *text)
{
	bool quoted = needs_quotes(text);

	fputs(quoted ? "$'" : "", stream);
	print_escaped(stream, text, "\\'");
	fputs(quoted ? "'" : "", stream);
}
