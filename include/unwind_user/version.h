/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_VERSION_H
#define _UNWIND_USER_VERSION_H

/* The Makefiles and the manual read this too. debian/changelog has to agree. */
#define UNWIND_USER_VERSION "0.2"

#endif /* _UNWIND_USER_VERSION_H */
