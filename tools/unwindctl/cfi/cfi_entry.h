/* SPDX-License-Identifier: GPL-2.0 */
/* What comes before the program in an entry of .eh_frame. It allocates nothing. */
#ifndef _UNWINDCTL_CFI_ENTRY_H
#define _UNWINDCTL_CFI_ENTRY_H

#include "cfi.h"

struct reader cfi_take_entry(struct reader *section, unsigned int *id_size);
bool cfi_read_augmentation(struct cfi_cie *cie, const char *letters, struct reader data);
bool cfi_read_fde_head(const struct cfi_cie *cie, struct reader *body, u64 *start, u64 *size);

#endif /* _UNWINDCTL_CFI_ENTRY_H */
