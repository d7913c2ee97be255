// SPDX-License-Identifier: GPL-2.0
#include "charge.h"

/* It may call the cgroup's release function. scripts/check-indirect-calls knows it by name. */
void uw_put_memcg(struct mem_cgroup *memcg)
{
	mem_cgroup_put(memcg);
}
