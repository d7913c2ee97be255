# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -Wall
CPPFLAGS += -I../../include/uapi

jit: jit.c

.PHONY: clean
clean:
	$(RM) jit
