// SPDX-License-Identifier: GPL-2.0
/* Drops references to memory cgroups for the scopes in charge.h. */
#include "charge.h"

/* Out of line because it makes an indirect call, which scripts/check-indirect-calls lists. */
void uw_put_memcg(struct mem_cgroup *memcg)
{
	mem_cgroup_put(memcg);
}
