// SPDX-License-Identifier: GPL-2.0
#include "runtimes.h"

bool describe_runtime(const struct elf_file *file, struct uw_runtime *runtime)
{
	memset(runtime, 0, sizeof(*runtime));
	if (file->is_generated ||
	    !(describe_hotspot(file, runtime) || describe_cpython(file, runtime)))
		return false;

	runtime->magic = UW_RUNTIME_MAGIC + sizeof(*runtime);
	return true;
}
