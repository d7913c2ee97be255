/* SPDX-License-Identifier: GPL-2.0 */
/* The module's counters, parameters and presence. */
#ifndef SELFTEST_MODULE_H
#define SELFTEST_MODULE_H

#include <stdbool.h>
#include <sys/types.h>

#define MODULE			"unwind_user"
#define MODULE_CONVERTER	"/sys/module/unwind_user/parameters/converter"
#define MODULE_MAX_MEMORY_MB	"/sys/module/unwind_user/parameters/max_memory_mb"
#define MODULE_TIMEOUT_MS	"/sys/module/unwind_user/parameters/converter_timeout_ms"
#define MODULE_WAIT_MS		"/sys/module/unwind_user/parameters/wait_ms"
#define MODULE_TABLES		"/proc/unwind_user/tables"

long module_stat(const char *name);
bool module_is_idle(void);

struct fault_count {
	const char *name;
	long before;
	long long since_ms;
};

struct fault_count module_count_faults(const char *name);
/* Whether there was one since. A temporary fault is retried after a second, and counts again. */
bool module_had_one_fault(const struct fault_count *count);

/* Returns once no stack waits for a table. */
void module_await_stacks(void);
/* Whether "unwindctl status" has this text. Prints what it has if not. */
bool module_status_says(const char *text);
/* Makes the module load the table of the file mapped at @code. Returns 0 or an errno. */
int module_prepare(const void *code);

/*
 * Guests have the module's defaults, but under emulation a conversion may outlast
 * wait_ms. So a test program that needs tables says, with one of these, how it gets them.
 */
#define LOADS_OWN_TABLES_FIRST \
	static __attribute__((constructor)) void get_tables(void) { module_load_own_tables(); }
#define WAITS_FOR_TABLES \
	static __attribute__((constructor)) void get_tables(void) { module_wait_for_tables(); }

/* Makes the module load the tables of every file that this process has mapped. */
void module_load_own_tables(void);
/* Also raises wait_ms and converter_timeout_ms until this process exits, across module_load(). */
void module_wait_for_tables(void);

/* Until settings_restore(), the converter is this shell script. It gets the real arguments. */
void module_replace_converter(const char *script);
/* Makes the converter run @script, and then the real one. Each start is counted. */
void module_count_helpers(const char *script);
unsigned int module_helpers_started(void);
pid_t module_last_helper(void);

/* Until module_release_converter(), no conversion ends. */
void module_hold_converter(void);
void module_release_converter(void);

void module_load(const char *name);
/* Loads unwind_user in this task, with no options but these. Both return 0 or an errno. */
int module_insert(const char *options);
int module_try_unload(const char *name);
/* Retries while something, such as a running converter, holds a reference to the module. */
void module_unload(const char *name);
void module_reload(void);

#endif /* SELFTEST_MODULE_H */
