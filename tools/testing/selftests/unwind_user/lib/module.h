/* SPDX-License-Identifier: GPL-2.0 */
/* The module's counters, parameters and presence. */
#ifndef SELFTEST_MODULE_H
#define SELFTEST_MODULE_H

#define MODULE_CONVERTER	"/sys/module/unwind_user/parameters/converter"
#define MODULE_MAX_MEMORY_MB	"/sys/module/unwind_user/parameters/max_memory_mb"
#define MODULE_WAIT_MS		"/sys/module/unwind_user/parameters/wait_ms"
#define MODULE_TABLES		"/proc/unwind_user/tables"

long module_stat(const char *name);

/* Until settings_restore(), the converter is this shell script. It gets the real arguments. */
void module_replace_converter(const char *script);

void module_load(const char *name);
/* Returns 0 or an errno. */
int module_try_unload(const char *name);
/* Outwaits passing references, such as a running converter's. */
void module_unload(const char *name);

#endif /* SELFTEST_MODULE_H */
