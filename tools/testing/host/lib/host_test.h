/* SPDX-License-Identifier: GPL-2.0 */
/* kselftest's harness, with two settings changed. Only one file of a program may include it. */
#ifndef _HOST_TEST_H
#define _HOST_TEST_H

#include <unistd.h>

#include "support.h"

/* The harness ends each test with _exit(), which would skip LeakSanitizer's check. */
#define _exit exit
#include <kselftest_harness.h>
#undef _exit

/* The default of 30 seconds is too short for a busy or emulated machine. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	300

#endif /* _HOST_TEST_H */
