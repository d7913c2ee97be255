/* SPDX-License-Identifier: GPL-2.0 */
/* The oracle as a kselftest. See Documentation/oracle.rst. */
#ifndef ORACLE_H
#define ORACLE_H

#include "stepper.h"

/* @runs ends with an empty one. Each is a case, if @filter is NULL or part of its name. */
int oracle_main(const struct run *runs, const char *filter);

#endif /* ORACLE_H */
