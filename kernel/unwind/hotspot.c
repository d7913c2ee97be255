// SPDX-License-Identifier: GPL-2.0
#include "runtime.h"

bool uw_hotspot_is_valid(const struct uw_hotspot *hotspot) { return false; }
bool uw_hotspot_step(struct uw_walk *walk, struct uw_step *step) { return false; }
void uw_hotspot_collect(struct uw_walk *walk, struct uw_names *names) { }
bool uw_hotspot_spell(struct uw_walk *walk, const struct uw_name *name, struct uw_spelling *to) { return false; }
