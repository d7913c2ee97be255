// SPDX-License-Identifier: GPL-2.0
#include "runtime.h"

bool uw_cpython_is_valid(const struct uw_cpython *cpython) { return false; }
void uw_cpython_collect(struct uw_walk *walk, struct uw_names *names) { }
void uw_cpython_place(struct uw_walk *walk, struct uw_names *names) { }
bool uw_cpython_spell(struct uw_walk *walk, const struct uw_name *name, struct uw_spelling *to) { return false; }
