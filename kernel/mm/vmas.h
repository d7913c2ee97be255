/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_VMAS_H
#define _UNWIND_USER_VMAS_H

#include "mapping.h"

bool uw_vmas_trylock(void);
void uw_vmas_unlock(void);
bool uw_vmas_mapping(unsigned long address, struct uw_mapping *room,
		     const struct uw_mapping **mapping);

void uw_vmas_init(void);
void uw_vmas_exit(void);

#endif /* _UNWIND_USER_VMAS_H */
