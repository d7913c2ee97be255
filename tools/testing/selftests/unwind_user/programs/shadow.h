/* SPDX-License-Identifier: GPL-2.0 */
/* A shadow call stack laid out as struct stack is, for programs without the kernel's headers. */
#ifndef SELFTEST_SHADOW_H
#define SELFTEST_SHADOW_H

#define own_frame	__attribute__((noipa))

typedef void code_label(void);

static struct {
	unsigned long long nr;
	unsigned long long ips[32];
} shadow;

static inline void push_frame(const void *ip)
{
	unsigned int i;

	for (i = shadow.nr++; i; i--)
		shadow.ips[i] = shadow.ips[i - 1];
	shadow.ips[0] = (unsigned long)ip;
}

#endif /* SELFTEST_SHADOW_H */
