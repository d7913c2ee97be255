/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FUZZ_LARGE_BLOCKS_H
#define _FUZZ_LARGE_BLOCKS_H

/* The number of large blocks not yet freed. LeakSanitizer does not track them. */
extern unsigned int nr_large_blocks;

#endif /* _FUZZ_LARGE_BLOCKS_H */
