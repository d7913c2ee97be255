// SPDX-License-Identifier: GPL-2.0
/* The backtrace library's tests. kselftest's harness needs them all in one translation unit. */
#include "host_test.h"

#include "frames_cases.c"
#include "objects_cases.c"
#include "signals_cases.c"

TEST_HARNESS_MAIN
