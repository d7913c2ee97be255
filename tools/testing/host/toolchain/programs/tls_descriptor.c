// SPDX-License-Identifier: GPL-2.0
/* With -mtls-dialect=gnu2, .plt gets an entry that has no stub in .plt.sec. */
__thread int per_thread;

int read_per_thread(void)
{
	return per_thread;
}
