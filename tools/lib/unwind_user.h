/* SPDX-License-Identifier: GPL-2.0 */
/* Backtraces of the calling process, and sections for the code that it generates. */
#ifndef UNWIND_USER_H
#define UNWIND_USER_H

#include <stddef.h>
#include <ucontext.h>

#include <linux/unwind_user_prctl.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * unwind_user_backtrace() - list the calling thread's callers, as backtrace() does
 * @buffer: gets return addresses, starting with the one that this call returns to
 * @size: room in @buffer. All of it may be written to.
 *
 * Context: Any thread. After unwind_user_warm_up(), a signal handler too. It keeps errno.
 * Return: the number of addresses. If that is @size, there may have been more.
 */
int unwind_user_backtrace(void **buffer, int size);

/**
 * unwind_user_backtrace_context() - the same, from where a signal came
 * @context: the third argument of a handler that has not returned yet. Except on s390x, it
 *	may also come from getcontext() or swapcontext(), for as long as that stack stands still.
 * @buffer: gets the address of the interrupted instruction, and then return addresses
 * @size: room in @buffer. All of it may be written to.
 *
 * Context: As for unwind_user_backtrace().
 * Return: the number of addresses.
 */
int unwind_user_backtrace_context(const ucontext_t *context, void **buffer, int size);

/**
 * unwind_user_warm_up() - make backtraces async-signal-safe
 *
 * Makes libgcc do the set-up that it would do on first use. Once is enough for all
 * threads, and for libraries that are opened later; but call it again after
 * __register_frame(). From GCC 13 on, libgcc prepares such code only when it is looked up:
 * pass an address within it to _Unwind_FindEnclosingFunction() too.
 *
 * Context: Not in a signal handler.
 */
void unwind_user_warm_up(void);

/**
 * unwind_user_add_section() - tell the module how to walk through generated code
 * @code: where the code begins
 * @code_size: its size
 * @sframe: an SFrame section for it. The module copies it.
 * @sframe_size: the size of the section
 *
 * Return: 0, or -1 with errno set. Without the module that is EINVAL.
 */
int unwind_user_add_section(const void *code, size_t code_size,
			    const void *sframe, size_t sframe_size);

/**
 * unwind_user_remove_section() - take a section back, before its code's memory is reused
 * @code: as it was given to unwind_user_add_section()
 *
 * Return: 0, or -1 with errno set.
 */
int unwind_user_remove_section(const void *code);

/**
 * unwind_user_query_section() - find the section that covers an address
 * @address: anywhere in its code
 * @section: gets what was added
 *
 * Return: 0, or -1 with errno set. If there is none, that is ENOENT.
 */
int unwind_user_query_section(const void *address, struct unwind_user_section *section);

#ifdef __cplusplus
}
#endif

#endif /* UNWIND_USER_H */
