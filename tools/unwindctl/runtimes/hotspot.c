// SPDX-License-Identifier: GPL-2.0
#include "runtimes.h"

bool describe_hotspot(const struct elf_file *file, struct uw_runtime *runtime) { return false; }
