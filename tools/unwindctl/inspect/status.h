/* SPDX-License-Identifier: GPL-2.0 */
/* What the module says in /proc/unwind_user. */
#ifndef _UNWINDCTL_INSPECT_STATUS_H
#define _UNWINDCTL_INSPECT_STATUS_H

#include <sys/types.h>

#include "util/buffer.h"
#include "util/error.h"

#define STATUS_DIRECTORY	"/proc/unwind_user"
#define END_PREFIX		"end."
#define FAULT_PREFIX		"fault."

struct counter {
	const char *name;
	u64 value;
};

/* A fault is the name of one, or NULL. */
struct loaded_file {
	const char *source;
	u64 rows;
	u64 bytes;
	const char *file_fault;
	const char *converter_fault;
	const char *message;
	const char *runtime;	/* or NULL */
	const char *path;
};

/* @path is NULL in code that belongs to no file. */
struct cut {
	u64 count;
	const char *reason;
	u64 offset;
	const char *path;
};

/* @fault is the name of one if the converter fails on every file, or else NULL. */
struct converter_state {
	const char *fault;
	const char *message;
	const char *path;
};

/* A snapshot of /proc/unwind_user. */
struct status {
	pid_t pid;				/* the process that it is limited to, or 0 */
	struct converter_state converter;	/* whether the converter works */
	struct buffer counters;			/* each &struct counter, in the module's order */
	bool needs_root;			/* the user may read only the counters */
	struct buffer files;			/* each &struct loaded_file, the largest first */
	struct buffer cuts;			/* each &struct cut, the most frequent first */
	/* the same summed by path, without reasons and offsets */
	struct buffer cut_files;
	struct buffer texts[4];			/* the memory of the strings */
};

#define for_each_item(item, buffer)						\
	for (item = (buffer)->data;						\
	     item && (const void *)item < (buffer)->data + (buffer)->size; item++)

bool status_read(struct status *status, const char *directory, struct error *error);
bool status_read_process(struct status *status, pid_t pid, struct error *error);
void status_free(struct status *status);
u64 status_counter(const struct status *status, const char *name);
u64 status_ended_walks(const struct status *status);
const char *counter_suffix(const struct counter *counter, const char *prefix);
const char *end_name(unsigned int end);
const char *end_text(const char *name);
const char *fault_text(const char *name);

void status_print_text(const struct status *status, bool all);
bool status_print_json(const struct status *status);

#endif /* _UNWINDCTL_INSPECT_STATUS_H */
