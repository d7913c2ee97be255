/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runtimes whose own frames the walker understands. It knows no version of any: the converter
 * recognises the file, and describes where things are.
 */
#ifndef _UNWIND_USER_RUNTIME_H
#define _UNWIND_USER_RUNTIME_H

#include <unwind_user/cpython.h>
#include <unwind_user/hotspot.h>

/* perf records carry these values: do not renumber. */
enum uw_runtime_kind {
	UW_RUNTIME_UNSUPPORTED,
	UW_RUNTIME_HOTSPOT,
	UW_RUNTIME_CPYTHON,
	UW_NR_RUNTIMES
};

#define UW_ABOUT_SIZE		120
#define UW_RUNTIME_MAGIC	0x316d75725f7775ffULL

/**
 * struct uw_runtime - a descriptor; the helper writes it after a runtime's table
 * @kind: an &enum uw_runtime_kind
 * @about: the runtime and its version; and if it is not supported, why
 * @hotspot: for that kind
 * @cpython: for that kind
 * @magic: %UW_RUNTIME_MAGIC plus the size of this structure
 *
 * Addresses are those that the file was linked for. The converter may have been taken over, so
 * no value is trusted further than uw_runtime_is_valid() has checked it.
 */
struct uw_runtime {
	u64 kind;
	char about[UW_ABOUT_SIZE];
	union {
		struct uw_hotspot hotspot;
		struct uw_cpython cpython;
	};
	u64 magic;
};

/* A runtime in a process. @bias is added to the addresses that it was linked for. */
struct uw_instance {
	const struct uw_runtime *runtime;
	unsigned long bias;
};

/* What one walk leaves for the next on its CPU, whichever process that is for. It starts zeroed. */
struct uw_memo {
	struct uw_hotspot_memo hotspot;
	struct uw_cpython_memo cpython;
};

bool uw_runtime_is_valid(const struct uw_runtime *runtime);
bool uw_hotspot_is_valid(const struct uw_hotspot *hotspot);
bool uw_cpython_is_valid(const struct uw_cpython *cpython);

#endif /* _UNWIND_USER_RUNTIME_H */
