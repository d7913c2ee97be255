// SPDX-License-Identifier: GPL-2.0
/* The clients that deferred stacks are delivered to. A slot has a bit for each. */
#include <linux/cleanup.h>
#include <linux/export.h>

#include "client.h"
#include "mm/watch.h"

struct unwind_user_client __rcu *uw_clients[BITS_PER_LONG] __read_mostly;
static DEFINE_MUTEX(clients_lock);

/* Return: whether the client will get the stack from @late. */
static __always_inline bool postpone(struct unwind_user_client *client, struct uw_late_stack *late,
				     const struct unwind_user_trace *trace, u64 cookie)
{
	/* A tracer such as trace-cmd stops when the process has gone, and does not tell us. */
	if (!client->late_ops)
		return client->late &&
		       uw_late_add_recipient(late, client, 0, READ_ONCE(trace->task->group_leader));

	client->late_ops->postpone(late, trace, cookie);
	return true;
}

/**
 * uw_call_client() - deliver a slot's stack to a client
 * @client: the client
 * @slot: the slot
 * @trace: the stack
 * @late: %NULL; or if @trace is cut, a copy that will give more. The caller submits it.
 *
 * scripts/check-indirect-calls knows this function by name.
 *
 * Context: With preemption disabled.
 */
void uw_call_client(struct unwind_user_client *client, struct uw_slot *slot,
		    const struct unwind_user_trace *trace, struct uw_late_stack *late)
{
	if (!client->redeliver)
		set_bit(client->index, &slot->served);
	if (likely(!late) || !postpone(client, late, trace, slot->cookie))
		client->deliver(client, trace, slot->cookie);
}

/* Return: those of the clients in @bits that would rather wait than get a cut stack. */
unsigned long uw_late_clients(unsigned long bits)
{
	unsigned long left;

	guard(preempt)();
	for (left = bits; left; left &= left - 1) {
		const struct unwind_user_client *client = uw_first_client_in(left);

		if (!client || !client->late)
			bits &= ~BIT(__ffs(left));
	}
	return bits;
}

int uw_client_add(struct unwind_user_client *client)
{
	int index;

	guard(mutex)(&clients_lock);
	for (index = 0; index < ARRAY_SIZE(uw_clients); index++) {
		if (!rcu_access_pointer(uw_clients[index])) {
			client->index = index;
			rcu_assign_pointer(uw_clients[index], client);
			return 0;
		}
	}
	return -ENOSPC;
}

void uw_client_remove(struct unwind_user_client *client)
{
	guard(mutex)(&clients_lock);
	RCU_INIT_POINTER(uw_clients[client->index], NULL);
	/* Requests and deliveries run with preemption disabled. */
	synchronize_rcu();
	uw_slots_forget_client(client->index);
	if (client->late)
		uw_late_forget_client(client);
}

/**
 * unwind_user_register() - become a client
 * @client: with its deliver() set; it must stay valid until it is unregistered
 *
 * Context: May sleep.
 * Return: 0, or a negative errno; -ENOSPC if there are too many clients.
 */
int unwind_user_register(struct unwind_user_client *client)
{
	int error = client->deliver ? uw_watch_hold() : -EINVAL;

	if (error)
		return error;

	error = uw_client_add(client);
	if (error)
		uw_watch_release();
	return error;
}
EXPORT_SYMBOL_GPL(unwind_user_register);

/**
 * unwind_user_unregister() - cease to be a client
 * @client: a registered client that makes no more requests
 *
 * Its pending requests are dropped, but this waits for its late stacks. When it returns,
 * deliver() is not running.
 *
 * Context: May sleep.
 */
void unwind_user_unregister(struct unwind_user_client *client)
{
	uw_late_wait_for_recording(client, 0, 0);
	uw_client_remove(client);
	uw_watch_release();
}
EXPORT_SYMBOL_GPL(unwind_user_unregister);
