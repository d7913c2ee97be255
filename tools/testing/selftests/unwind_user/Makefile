# SPDX-License-Identifier: GPL-2.0

# This directory is built in a copy, beside the kernel's lib.mk. The rest of the project is
# where scripts/graft puts it, unless scripts/build-kselftests says otherwise.
UNWIND_USER_TOP ?= $(abspath ../../../../kernel/unwind_user)
OUTPUT ?= $(CURDIR)
.DEFAULT_GOAL := all

# The top-level selftests' variable; the compiler names the architecture.
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,$(CC))
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
listed_in = $(shell sed '/^\#/d' $(1))
left_out := $(filter-out $(call listed_in,only_on/$(MACHINE)),$(call listed_in,only_on/*))
portable = $(filter-out $(left_out),$(wildcard $(1)))

# The prefixes slow_, debug_ and stress_ put a test in another suite; see scripts/run-tests.
TEST_GEN_PROGS := $(basename $(call portable,*_test.c))
TEST_PROGS := $(call portable,*.sh)
TEST_FILES := $(wildcard lib/*.sh lib/*.py) \
	      $(addprefix $(UNWIND_USER_TOP)/tools/demo/,whole_stacks.py workloads)

# Without tail calls, each function that a test goes through has a frame.
CFLAGS += -O2 -Wall -Werror -fomit-frame-pointer -fno-optimize-sibling-calls
CFLAGS += -I$(UNWIND_USER_TOP)/include -I$(UNWIND_USER_TOP)/include/uapi
LDLIBS += -pthread

LOCAL_HDRS := $(wildcard lib/*.h test_modules/*.h $(UNWIND_USER_TOP)/include/uapi/linux/*.h) \
	      $(addprefix $(UNWIND_USER_TOP)/include/unwind_user/,end.h sframe_format.h)

include $(UNWIND_USER_TOP)/scripts/binutils.mk
CFLAGS += $(BINUTILS_CFLAGS)
LOCAL_HDRS := $(LOCAL_HDRS) $(call binutils_stamp,$(OUTPUT))

LIBRARY := $(patsubst lib/%.c,$(OUTPUT)/lib_%.o,$(call portable,lib/*.c))
EXTRA_CLEAN := $(LIBRARY) $(OUTPUT)/releases

# Each adds to TEST_GEN_FILES what some of the tests need, and has the rules for it.
include $(sort $(call portable,*.mk))

include ../lib.mk

$(TEST_GEN_PROGS): $(LIBRARY)

$(OUTPUT)/lib_%.o: lib/%.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@
