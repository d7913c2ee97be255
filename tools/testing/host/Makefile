# SPDX-License-Identifier: GPL-2.0
#
# Tests of the portable code that need no guest, under ASan and UBSan.
#
#   make O=DIR run_tests                     all suites, each as a TAP document
#   make O=DIR run_tests ONLY=walker         some of them
#   make O=DIR run-converter PYTEST='-k cli' options for pytest
#   TEST_SEED=7 make O=DIR run_tests         other random cases
#   DIR/walker/cache_test -t NAME            one test in C

SHELL := /bin/bash -o pipefail
TOP := $(abspath ../../..)
O ?= $(TOP)/build/host
include $(TOP)/scripts/binutils.mk
# It steps through code whose rules only the newest assembler writes.
OWN_STACK := $(if $(HAVE_NEW_BINUTILS),own_stack)
ONLY ?= sframe walker $(OWN_STACK) toolchain converter runtimes library install manual kbuild fuzz

CFLAGS := -std=gnu11 -O1 -g -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all
KSELFTEST := $(shell $(TOP)/tools/testing/vm/cached linux-source)/tools/testing/selftests
CPPFLAGS := -D_GNU_SOURCE -Ilib -isystem $(KSELFTEST) \
	    $(addprefix -I$(TOP)/,include tools/include arch/x86/include)

vpath %.c $(TOP)
objects = $(patsubst %,$(O)/objects/%.o,$(basename $(1)))

include $(TOP)/kernel/portable.mk

TABLE := $(portable_table)
WALKER := $(call portable_walker,x86)
# What own_stack_test walks through.
WALKED := $(addprefix toolchain/,own_stack_test programs/frames programs/flexible)
SFRAME_TESTS := $(patsubst %.c,$(O)/%,$(wildcard sframe/*_test.c))
WALKER_TESTS := $(patsubst %.c,$(O)/%,$(wildcard walker/*_test.c))
FOREIGN := arm64 s390
FOREIGN_TESTS := $(FOREIGN:%=$(O)/walker/foreign/%_test)
PROGRAMS := $(SFRAME_TESTS) $(WALKER_TESTS) $(FOREIGN_TESTS) $(OWN_STACK:%=$(O)/%_test) \
	    $(O)/check_file

all: $(PROGRAMS)

$(SFRAME_TESTS): $(O)/%: $(call objects,% lib/support sframe/draft $(TABLE))
$(O)/sframe/limits_test: private LDFLAGS += -Wl,--wrap=calloc
$(WALKER_TESTS): $(O)/%: $(call objects,% lib/support walker/machine $(WALKER))
$(O)/walker/look_ahead_test: private LDLIBS += -lZydis
$(O)/own_stack_test: $(call objects,lib/support tools/lib/no_probes $(WALKED) $(TABLE) $(WALKER))
# UBSan needs libstdc++, and this ld does not search the system's directories by itself.
$(O)/own_stack_test: private LDLIBS += -lstdc++
$(O)/check_file: $(call objects,toolchain/check_file converter/evaluate converter/isa $(TABLE))
$(O)/check_file: private LDLIBS += -ldw -lelf

$(call objects,$(WALKED)) $(O)/own_stack_test: private CFLAGS += -B$(O)/binutils/ -Wa,--gsframe
$(call objects,$(WALKED)): | $(O)/binutils
# Stepping must not stray into the sanitizers' run-time library.
$(call objects,toolchain/programs/frames): private CFLAGS += -O2 -fno-sanitize=all

$(O)/binutils:
	@mkdir -p $(@D)
	@directory=$$($(TOP)/scripts/binutils 2.46) && ln -sfn "$$directory" $@

$(PROGRAMS):
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

define compile
@mkdir -p $(@D)
@$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
endef

$(O)/objects/%.o: %.c Makefile
	$(compile)
$(O)/objects/%.o: %.S Makefile
	$(compile)

# The walkers for the other architectures are plain C too.
define foreign_rules
$(O)/walker/foreign/$(1)_test: $(call objects,lib/support $(addprefix $(1)/,\
	walker/foreign/$(1)_test walker/foreign/task tools/lib/no_probes \
	$(call portable_walker,$(1))))
$(O)/objects/$(1)/%.o: CPPFLAGS := $(subst /arch/x86/,/arch/$(1)/,$(CPPFLAGS))
$(O)/objects/$(1)/%.o: %.c Makefile
	$$(compile)
endef

$(foreach arch,$(FOREIGN),$(eval $(call foreign_rules,$(arch))))

-include $(if $(wildcard $(O)/objects),$(shell find $(O)/objects -name '*.d'))

# Prints the output of pytest as comments, and then its results as TAP.
pytest = $(RM) $(O)/$*.xml; $(launcher) env BUILD=$(O) /usr/bin/python3 -B -m pytest $* $(PYTEST) \
	--basetemp=$(O)/$*.tmp --junit-xml=$(O)/$*.xml 2>&1 | sed -u 's/^/\# /'; \
	status=$$?; $(TOP)/scripts/ktap.py $(O)/$*.xml && exit $$status

run_tests:
	@mkdir -p $(O)
	@$(MAKE) -s --no-print-directory --keep-going $(ONLY:%=run-%)

run-sframe: $(SFRAME_TESTS)
run-walker: $(WALKER_TESTS) $(FOREIGN_TESTS)
run-own_stack: $(O)/own_stack_test
run-sframe run-walker run-own_stack:
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

run-library: build-library
	@$(O)/library/library_test
run-install:
	@library/install_test.sh
run-kbuild:
	@kbuild/options_test.sh $(O)/kbuild

run-toolchain: $(O)/check_file
run-fuzz: build-fuzz
run-runtimes: build-runtimes
run-converter: build-converter
# These tests start the helper as another user. Root in a user namespace may do that too.
run-converter: launcher = $(if $(filter 0,$(shell id -u)),,unshare --map-auto --map-root-user) \
	env READELF=$(shell $(TOP)/scripts/binutils $(NEWEST_X86_BINUTILS))/readelf \
	HAVE_NEW_BINUTILS=$(HAVE_NEW_BINUTILS)
run-toolchain run-fuzz run-converter run-runtimes run-manual: run-%:
	@$(pytest)

build-%:
	@$(MAKE) -C $* O=$(O)/$*

clean:
	$(RM) -r $(PROGRAMS) $(O)/*.{tmp,xml} $(O)/{objects,binutils,converter,runtimes,library,kbuild,fuzz}

.PHONY: all run_tests clean
.DELETE_ON_ERROR:
