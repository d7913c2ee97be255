# SPDX-License-Identifier: GPL-2.0
#
# make [O=ABSDIR] builds $(O)/unwindctl.

top := $(abspath ../..)
O ?= $(top)/build/unwindctl
# Each row passes through five files, so inlining across them pays.
CFLAGS ?= -O2 -g -flto=auto

own_cflags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE \
	      -D_FILE_OFFSET_BITS=64 -I$(top)/include -I$(top)/tools/include
libraries := -ldw -lelf -lseccomp

ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc
endif

# Zydis, which decodes x86-64 code, does not run on big-endian machines.
ifeq ($(filter s390x-%,$(shell $(CC) -dumpmachine)),)
libraries += -lZydis
left_out := decode_x86_64_none.c
else
left_out := decode_x86_64.c
endif

# The decoder is the module's own.
vpath sframe.c $(top)/kernel/unwind
objects := $(patsubst %.c,$(O)/%.o,$(filter-out $(left_out),$(wildcard *.c)) sframe.c)

$(O)/unwindctl: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(libraries) $(LDLIBS)

$(O)/%.o: %.c Makefile | $(O)
	$(CC) $(own_cflags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O):
	mkdir -p $@

include inspect.mk
include selftest.mk

clean:
	$(RM) $(O)/unwindctl $(objects) $(objects:.o=.d) $(generated)

.PHONY: clean
-include $(objects:.o=.d)
