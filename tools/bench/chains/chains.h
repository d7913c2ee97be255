/* SPDX-License-Identifier: GPL-2.0 */
/* What each program gives main.c, which calls work() again and again by way of outer(). */
#ifndef CHAINS_H
#define CHAINS_H

#include <err.h>

#define own_frame	__attribute__((noipa))

#ifdef __cplusplus
extern "C" {
#endif

void set_up(void);
own_frame void work(void);

#ifdef __cplusplus
}
#endif

#endif /* CHAINS_H */
