/* SPDX-License-Identifier: GPL-2.0 */
/* The guests have the library for Python's sake, but not its header. */
#include <stddef.h>

#ifdef __x86_64__
#define DEFAULT_ABI	2
#else
#define DEFAULT_ABI	1
#endif
#define CLOSURE_SIZE	128

struct interface {
	long room[16];
};

typedef void handler_fn(struct interface *interface, void *result, void **arguments, void *data);

extern char ffi_type_sint64[], ffi_type_double[];
int ffi_prep_cif(struct interface *interface, int abi, unsigned int nr, void *result, void **types);
void *ffi_closure_alloc(size_t size, void **code);
int ffi_prep_closure_loc(void *closure, struct interface *interface, handler_fn *handler,
			 void *data, void *code);
void ffi_call(struct interface *interface, void *code, void *result, void **arguments);
