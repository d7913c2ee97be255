/* SPDX-License-Identifier: GPL-2.0 */
/* What a worker allocates is charged to no cgroup, unless it says whom it works for. */
#ifndef _UNWIND_USER_CHARGE_H
#define _UNWIND_USER_CHARGE_H

#include <linux/cleanup.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

/* Until the end of the scope, this cgroup pays. With %NULL the current task's does. */
DEFINE_CLASS(uw_charge, struct mem_cgroup *, set_active_memcg(_T), set_active_memcg(memcg),
	     struct mem_cgroup *memcg);

void uw_put_memcg(struct mem_cgroup *memcg);

/* The same, for the cgroup that @mm belongs to. It keeps that cgroup alive meanwhile. */
DEFINE_CLASS(uw_charge_mm, struct mem_cgroup *, uw_put_memcg(set_active_memcg(_T)),
	     set_active_memcg(get_mem_cgroup_from_mm(mm)), struct mm_struct *mm);

#endif /* _UNWIND_USER_CHARGE_H */
