// SPDX-License-Identifier: GPL-2.0
/* Reads the layout of private structures from BTF, since stable updates rearrange them. */
#include <linux/bpf.h>
#include <linux/btf.h>

#include "btf.h"
#include "symbols.h"

UW_DEFINE_FUNCTION(bpf_get_btf_vmlinux);
UW_DEFINE_FUNCTION(btf_find_by_name_kind);
UW_DEFINE_FUNCTION(btf_name_by_offset);
UW_DEFINE_FUNCTION(btf_type_skip_modifiers);
UW_DEFINE_FUNCTION(btf_type_resolve_func_ptr);

static const struct btf *vmlinux;

static const struct btf_type * __init find_structure(const char *name)
{
	s32 id = uw_kernel(btf_find_by_name_kind)(vmlinux, name, BTF_KIND_STRUCT);

	return id > 0 ? btf_type_by_id(vmlinux, id) : NULL;
}

size_t __init uw_btf_size(const char *structure, const void *object)
{
	const struct btf_type *type = find_structure(structure);

	return type ? type->size : 0;
}

static struct uw_member __init describe(u32 offset, u32 id)
{
	const struct btf_type *type = uw_kernel(btf_type_skip_modifiers)(vmlinux, id, NULL);
	const struct btf_type *function = uw_kernel(btf_type_resolve_func_ptr)(vmlinux, id, NULL);

	return (struct uw_member){
		.offset = offset,
		.size = btf_type_is_ptr(type) ? sizeof(void *) : type->size,
		.nr_parameters = function ? btf_type_vlen(function) : -1,
	};
}

/* For members that are neither arrays nor bit fields. */
struct uw_member __init uw_btf_member(const char *structure, const char *name)
{
	const struct btf_type *type = find_structure(structure);
	const struct btf_member *member;
	unsigned int i;

	if (!type)
		return (struct uw_member){};

	for_each_member(i, type, member) {
		if (!strcmp(uw_kernel(btf_name_by_offset)(vmlinux, member->name_off), name))
			return describe(__btf_member_bit_offset(type, member) / BITS_PER_BYTE,
					member->type);
	}
	return (struct uw_member){};
}

int __init uw_btf_init(void)
{
	int error = uw_find_function(bpf_get_btf_vmlinux) ?:
		    uw_find_function(btf_find_by_name_kind) ?:
		    uw_find_function(btf_name_by_offset) ?:
		    uw_find_function(btf_type_skip_modifiers) ?:
		    uw_find_function(btf_type_resolve_func_ptr);

	if (error)
		return error;

	vmlinux = uw_kernel(bpf_get_btf_vmlinux)();
	return vmlinux ? PTR_ERR_OR_ZERO(vmlinux) : -ENOENT;
}
