// SPDX-License-Identifier: GPL-2.0
/* The clients that deferred stacks are delivered to. A slot has a bit for each. */
#include <linux/cleanup.h>
#include <linux/export.h>

#include "client.h"
#include "mm/watch.h"

struct unwind_user_client __rcu *uw_clients[BITS_PER_LONG] __read_mostly;
static DEFINE_MUTEX(clients_lock);

/* scripts/check-indirect-calls knows this function by name. */
void uw_call_client(struct unwind_user_client *client, struct uw_slot *slot,
		    const struct unwind_user_trace *trace)
{
	if (!client->redeliver)
		set_bit(client->index, &slot->served);
	client->deliver(client, trace, slot->cookie);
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
 * Its pending requests are dropped. When this returns its deliver() is not running.
 *
 * Context: May sleep.
 */
void unwind_user_unregister(struct unwind_user_client *client)
{
	uw_client_remove(client);
	uw_watch_release();
}
EXPORT_SYMBOL_GPL(unwind_user_unregister);
