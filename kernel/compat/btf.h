/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of structures that the kernel keeps out of its headers. */
#ifndef _UNWIND_USER_BTF_H
#define _UNWIND_USER_BTF_H

#include <linux/types.h>

/* A size of 0 means that there is no such member. */
struct uw_member {
	u32 offset;
	u32 size;
	int nr_parameters;	/* if it points to a function, else -1 */
};

#define uw_member_of(object, member, type)	(*(type *)((void *)(object) + (member).offset))

int uw_btf_init(void);
/* Return: the size of @object, or 0 if it is not known to be such a structure. */
size_t uw_btf_size(const char *structure, const void *object);
struct uw_member uw_btf_member(const char *structure, const char *name);

#endif /* _UNWIND_USER_BTF_H */
