/* SPDX-License-Identifier: GPL-2.0 */
/* A rule as the words of an SFrame row. */
#ifndef _UNWINDCTL_SFRAME_WORDS_H
#define _UNWINDCTL_SFRAME_WORDS_H

#include "arch/arch.h"

#define SFRAME_MAX_WORDS	6

struct sframe_words {
	u32 words[SFRAME_MAX_WORDS];
	u8 nr;
	u8 width_log2;
	u8 info;	/* SFRAME_ROW_SP_BASED, SFRAME_ROW_SIGNED_RA */
};

u8 sframe_type_for(const struct arch *arch, const struct uw_rule *rule);
void sframe_words_for(const struct arch *arch, u8 type, const struct uw_rule *rule, u32 number,
		      struct sframe_words *words);

/* Return: log2 of the fewest bytes that hold @value. */
static inline u8 sframe_width_log2(u32 value)
{
	return (value > UINT8_MAX) + (value > UINT16_MAX);
}

#endif /* _UNWINDCTL_SFRAME_WORDS_H */
