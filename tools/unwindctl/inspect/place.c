// SPDX-License-Identifier: GPL-2.0
/* Parses the ways in which users name a place in a file: an address, a symbol or an offset. */
#include <ctype.h>

#include "place.h"

#define DECIMAL_DIGITS	"0123456789"
#define HEX_DIGITS	DECIMAL_DIGITS "abcdefABCDEF"
#define SPACES		" \t\r\n"

static bool has_hex_prefix(const char *text)
{
	return !strncasecmp(text, "0x", 2);
}

/* Return: what follows the number, or NULL if there is none that fits. */
static const char *parse_number(const char *text, bool hex, u64 *number)
{
	const char *digits = text + (has_hex_prefix(text) ? 2 : 0);
	size_t length = strspn(digits, hex ? HEX_DIGITS : DECIMAL_DIGITS);

	errno = 0;
	*number = strtoull(text, NULL, hex ? 16 : 10);
	return length && !errno ? digits + length : NULL;
}

/* Hexadecimal, with or without 0x. */
bool parse_address(const char *text, u64 *address)
{
	const char *rest = parse_number(text, true, address);

	return rest && !*rest;
}

static void trim_end(char *text, const char *unwanted)
{
	for (size_t length = strlen(text); length && strchr(unwanted, text[length - 1]); length--)
		text[length - 1] = '\0';
}

/* The kernel writes the symbol's size after the offset: name+0x10/0x40. */
static bool parse_offset(struct place *place, const char *text)
{
	const char *rest = parse_number(text, has_hex_prefix(text), &place->offset);
	u64 size;

	place->is_decimal = !has_hex_prefix(text);
	return rest && (!*rest || (*rest == '/' && parse_address(rest + 1, &size)));
}

/*
 * Splits @text, which may be pasted with the punctuation of objdump, gdb or a list round it.
 * After success the caller frees @place->name.
 * Return: false only if memory runs out.
 */
bool place_parse(struct place *place, const char *text, struct error *error)
{
	char *name, *plus;

	text += strspn(text, SPACES);
	name = strdup(text + (*text == '<'));
	if (!name)
		return fail(error, "out of memory");
	trim_end(name, *text == '<' ? SPACES ":,>" : SPACES ":,");

	/* Take the last plus sign, since a name such as libstdc++ has some of its own. */
	plus = strrchr(name, '+');
	*place = (struct place){ .name = name };
	place->has_offset = plus && parse_offset(place, plus + 1 + strspn(plus + 1, SPACES));
	if (!place->has_offset) {
		place->offset = 0;
		return true;
	}

	/* gdb writes "main + 16", but a path may end in a space. */
	*plus = '\0';
	if (isspace((unsigned char)plus[1]))
		trim_end(name, SPACES);
	return true;
}
