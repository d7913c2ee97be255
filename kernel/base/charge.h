/* SPDX-License-Identifier: GPL-2.0 */
/* Scopes that charge a worker's allocations to the memory cgroup that it is working for. */
#ifndef _UNWIND_USER_CHARGE_H
#define _UNWIND_USER_CHARGE_H

#include <linux/cleanup.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

/* Charges @memcg until the end of the scope; with %NULL, the current task's cgroup. */
DEFINE_CLASS(uw_charge, struct mem_cgroup *, set_active_memcg(_T), set_active_memcg(memcg),
	     struct mem_cgroup *memcg);

void uw_put_memcg(struct mem_cgroup *memcg);

/* Charges the cgroup of @mm until the end of the scope, and holds a reference to it. */
DEFINE_CLASS(uw_charge_mm, struct mem_cgroup *, uw_put_memcg(set_active_memcg(_T)),
	     set_active_memcg(get_mem_cgroup_from_mm(mm)), struct mm_struct *mm);

#endif /* _UNWIND_USER_CHARGE_H */
