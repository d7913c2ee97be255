// SPDX-License-Identifier: GPL-2.0
/* libffi calls a closure of its own. The one borrows its caller's frame; the other is generated. */
#include "libffi.h"
#include "scenario.h"

/* Floating-point arguments take other paths. */
static struct function {
	void *type;
	struct interface interface;
	void *code;
} functions[] = { { ffi_type_sint64 }, { ffi_type_double } };

static void echo(struct interface *interface, void *result, void **arguments, void *data)
{
	*(long *)result = *(long *)arguments[0];
}

static void play_closure(void)
{
	for (int i = 0; i < 2; i++) {
		long argument = 42, result = 0;

		ffi_call(&functions[i].interface, functions[i].code, &result,
			 (void *[]){ &argument });
		ensure(result == argument);
	}
}

static void prepare_closure(void)
{
	for (struct function *f = functions; f < functions + 2; f++) {
		void *closure = ffi_closure_alloc(CLOSURE_SIZE, &f->code);

		ensure(closure && !ffi_prep_cif(&f->interface, DEFAULT_ABI, 1, f->type, &f->type));
		ensure(!ffi_prep_closure_loc(closure, &f->interface, echo, NULL, f->code));
	}
	play_closure();
}

const struct scenario scenarios[] = {
	{ "closure", play_closure, prepare_closure },
	{}
};
