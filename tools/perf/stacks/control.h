/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Commands for a recording that is under way, a line each, with times of CLOCK_MONOTONIC:
 *
 *   cut TIME    end the profile there, and begin another
 *   end TIME    the recording was stopped then
 */
#ifndef __PERF_STACKS_CONTROL_H
#define __PERF_STACKS_CONTROL_H

#include <linux/types.h>

int control__open(int fd);
/* Takes in the commands that have come. It does not wait. */
void control__read(void);
/* Return: the first cut that is not after @time, which is then forgotten; or 0. */
u64 control__take_cut(u64 time);
u64 control__end(void);

#endif /* __PERF_STACKS_CONTROL_H */
