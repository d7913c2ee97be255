/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_CLIENT_H
#define _UNWIND_USER_CLIENT_H

#include "late.h"
#include "slot.h"

extern struct unwind_user_client __rcu *uw_clients[BITS_PER_LONG];

/* Context: With preemption disabled. Return: the client of the lowest bit; %NULL if it has left. */
static inline struct unwind_user_client *uw_first_client_in(unsigned long bits)
{
	return rcu_dereference_sched(uw_clients[__ffs(bits)]);
}

void uw_call_client(struct unwind_user_client *client, struct uw_slot *slot,
		    const struct unwind_user_trace *trace, struct uw_late_stack *late);
unsigned long uw_late_clients(unsigned long bits);

/* As unwind_user_register() and unwind_user_unregister(), but without holding the watch. */
int uw_client_add(struct unwind_user_client *client);
void uw_client_remove(struct unwind_user_client *client);

#endif /* _UNWIND_USER_CLIENT_H */
