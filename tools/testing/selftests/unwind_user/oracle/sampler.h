/* SPDX-License-Identifier: GPL-2.0 */
/* The module's stack of a traced thread, by way of perf's deferred records. */
#ifndef ORACLE_SAMPLER_H
#define ORACLE_SAMPLER_H

#include "../lib/recorder.h"

void sampler_open(void);

/*
 * The record of a thread that is stopped to be given a signal, or NULL if none
 * has come since the last call. The caller frees it.
 */
struct record *sampler_take(pid_t tid);
/* Drops the records that nobody took. */
void sampler_forget(void);

#endif /* ORACLE_SAMPLER_H */
