/* SPDX-License-Identifier: GPL-2.0 */
/* How walk_process gets at a thread, one at a time. Each architecture has a file for it. */
#ifndef THREAD_H
#define THREAD_H

#include <stdio.h>
#include <sys/types.h>

#include <unwind_user/walk.h>

#define USER_END	(UW_FIXED_RA_SLOT ? 0x7ffffffff000UL : BIT(48))

bool stop_thread(pid_t pid, pid_t tid);
/* Return: %false if the thread cannot be followed any further. */
bool step_thread(pid_t tid);
void release_thread(pid_t tid);
bool read_registers(pid_t tid, struct uw_regs *regs, unsigned long *thread_pointer);
/* Return: text like that of /proc/PID/maps, or NULL. */
FILE *open_maps(pid_t pid);

#endif /* THREAD_H */
