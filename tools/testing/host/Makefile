# SPDX-License-Identifier: GPL-2.0
#
# Tests of the portable code that need no guest, under ASan and UBSan.
#
#   make O=DIR run_tests                     all suites, as one TAP stream
#   make O=DIR run_tests ONLY=walker         some of them
#   TEST_SEED=7 make O=DIR run_tests         other random cases
#   DIR/walker_test signal                   the tests with this in their name

TOP := $(abspath ../../..)
O ?= $(TOP)/build/host
include $(TOP)/scripts/binutils.mk
# It steps through code whose rules only the newest assembler writes.
OWN_STACK := $(if $(HAVE_NEW_BINUTILS),own_stack)
ONLY ?= sframe walker $(OWN_STACK) toolchain converter library install manual kbuild fuzz

CFLAGS := -std=gnu11 -O1 -g -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all
CPPFLAGS := -D_GNU_SOURCE -Ilib -I$(TOP)/include -I$(TOP)/tools/include -I$(TOP)/arch/x86/include

vpath %.c $(TOP)
objects = $(patsubst %,$(O)/objects/%.o,$(basename $(1)))

include $(TOP)/kernel/portable.mk

TABLE := $(portable_table)
WALKER := $(call portable_walker,x86)
# What own_stack_test walks through.
WALKED := $(addprefix toolchain/,own_stack_test programs/frames programs/flexible)
PROGRAMS := $(addprefix $(O)/,sframe_test walker_test $(OWN_STACK:%=%_test) check_file)

all: $(PROGRAMS)

$(O)/sframe_test: $(call objects,lib/harness $(wildcard sframe/*.c) $(TABLE))
$(O)/sframe_test: private LDFLAGS += -Wl,--wrap=calloc
$(O)/walker_test: $(call objects,lib/harness $(wildcard walker/*.c) $(WALKER))
$(O)/walker_test: private LDLIBS += -lZydis
$(O)/own_stack_test: $(call objects,lib/harness $(WALKED) $(TABLE) $(WALKER))
# UBSan needs it, and this ld does not search the system's directories by itself.
$(O)/own_stack_test: private LDLIBS += -lstdc++
$(O)/check_file: $(call objects,toolchain/check_file $(TABLE))
$(O)/check_file: private LDLIBS += -ldw -lelf

$(call objects,$(WALKED)) $(O)/own_stack_test: private CFLAGS += -B$(O)/binutils/ -Wa,--gsframe
$(call objects,$(WALKED)): | $(O)/binutils
# Stepping must not stray into the sanitizers' run-time library.
$(call objects,toolchain/programs/frames): private CFLAGS += -O2 -fno-sanitize=all

$(O)/binutils:
	@mkdir -p $(@D)
	@directory=$$($(TOP)/scripts/binutils 2.46) && ln -sfn "$$directory" $@

$(PROGRAMS):
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

define compile
@mkdir -p $(@D)
@$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
endef

$(O)/objects/%.o: %.c Makefile
	$(compile)
$(O)/objects/%.o: %.S Makefile
	$(compile)

-include $(if $(wildcard $(O)/objects),$(shell find $(O)/objects -name '*.d'))

command_toolchain = toolchain/linked_test.py $(O)/check_file $(O)/linked
command_library = $(MAKE) -s --no-print-directory -C library O=$(O)/library && \
		  $(O)/library/library_test
command_install = library/install_test.sh
command_manual = manual/commands_test.py
command_kbuild = kbuild/options_test.sh $(O)/kbuild
command_converter = $(MAKE) -s --no-print-directory -C converter O=$(O)/converter run_tests
command_fuzz = $(MAKE) -s --no-print-directory -C fuzz O=$(O)/fuzz run_tests

run_tests: all
	+@./run_suites $(foreach suite,$(ONLY),\
		$(suite) '$(or $(command_$(suite)),$(O)/$(suite)_test)')

clean:
	$(RM) -r $(PROGRAMS) $(addprefix $(O)/,objects binutils linked converter library kbuild fuzz)

.PHONY: all run_tests clean
.DELETE_ON_ERROR:
