# SPDX-License-Identifier: GPL-2.0

unwind_user-y += arch/x86/compat.o
