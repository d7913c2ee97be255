// SPDX-License-Identifier: GPL-2.0
/* Parses what comes before the program in a CIE or an FDE. Nothing here allocates memory. */
#include <dwarf.h>

#include "cfi.h"

#define POINTER_FORMAT_MASK	0x0f

/* Splits off the next entry, starting at its ID field, whose size goes to @id_size. */
struct reader cfi_take_entry(struct reader *section, unsigned int *id_size)
{
	u64 length = read_unsigned(section, sizeof(u32));

	*id_size = sizeof(u32);
	if (length == DWARF3_LENGTH_64_BIT) {
		length = read_unsigned(section, sizeof(u64));
		*id_size = sizeof(u64);
	}
	return reader_take(section, length);
}

/* Parses a CIE's augmentation string and data. Return: false if its FDEs cannot be read. */
bool cfi_read_augmentation(struct cfi_cie *cie, const char *letters, struct reader data)
{
	u8 encoding;

	cie->pointer_encoding = DW_EH_PE_absptr;
	if (*letters != 'z')
		return !*letters;

	cie->has_fde_data = true;
	while (*++letters) {
		switch (*letters) {
		case 'R':
			cie->pointer_encoding = read_byte(&data);
			break;
		case 'S':
			cie->signal = true;
			break;
		case 'B':
			cie->key_b = true;
			break;
		case 'G':	/* the frame has memory tags */
			break;
		case 'L':
			read_byte(&data);
			break;
		case 'P':
			encoding = read_byte(&data);
			if (encoding != DW_EH_PE_omit)
				read_pointer(&data, encoding & ~DW_EH_PE_indirect, 0);
			break;
		default:
			/* Its data has an unknown size, which matters if the encoding follows. */
			if (strchr(letters, 'R'))
				return false;
			cie->signal |= !!strchr(letters, 'S');
			return !data.failed;
		}
	}
	return !data.failed;
}

/* Advances @body from after an FDE's ID to its program. Return: false if it is malformed. */
bool cfi_read_fde_head(const struct cfi_cie *cie, struct reader *body, u64 *start, u64 *size)
{
	*start = read_pointer(body, cie->pointer_encoding, 0);
	*size = read_pointer(body, cie->pointer_encoding & POINTER_FORMAT_MASK, 0);
	if (cie->has_fde_data)
		read_block(body);
	return !body->failed;
}
