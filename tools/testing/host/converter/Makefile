# SPDX-License-Identifier: GPL-2.0
#
# make [O=ABSDIR] run_tests [TESTS=WORD] prints TAP.

top := $(abspath ../../../..)
O ?= $(top)/build/converter-tests
include $(top)/scripts/binutils.mk

sanitize := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
flags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	 -I$(top)/include -I$(top)/tools/include -I$(top)/tools/unwindctl

vpath %.c $(top)/kernel/unwind
table := $(addprefix $(O)/,isa.o load_table.o fault.o table.o table_build.o \
			   table_functions.o table_plt.o)
converter := $(patsubst $(top)/tools/unwindctl/%.c,$(O)/sanitized/%.o, \
		$(filter-out %/main.c %_none.c $(top)/tools/unwindctl/cmd_%, \
			     $(wildcard $(top)/tools/unwindctl/*.c)))
programs := $(addprefix $(O)/,compare_libdw compare_inferred print_gaps print_rules mutate)

# The tests start the helper as another user, for which a user namespace will do.
as_root := $(if $(filter 0,$(shell id -u)),,unshare --map-auto --map-root-user)

all: $(programs) $(O)/sandbox_probe $(O)/plain/unwindctl

run_tests: all
	@readelf=$$($(top)/scripts/binutils $(NEWEST_X86_BINUTILS))/readelf && \
		$(as_root) env BUILD=$(O) READELF=$$readelf \
		HAVE_NEW_BINUTILS=$(HAVE_NEW_BINUTILS) python3 -B run.py $(TESTS)

# Sanitizers cannot live in the sandbox, so there are two builds.
$(O)/plain/unwindctl: FORCE
	@$(MAKE) -s -C $(top)/tools/unwindctl O=$(@D)

$(O)/sanitized/unwindctl: FORCE
	@$(MAKE) -s -C $(top)/tools/unwindctl O=$(@D) CFLAGS="$(sanitize)"

$(O)/compare_libdw $(O)/compare_inferred: $(O)/evaluate.o

$(programs): %: %.o $(table) $(O)/sanitized/unwindctl
	@$(CC) $(sanitize) -o $@ $(filter %.o,$^) $(converter) $(O)/sanitized/sframe.o \
		-ldw -lelf -lseccomp -lZydis

$(O)/sandbox_probe: sandbox_probe.c $(O)/plain/unwindctl
	@$(CC) $(flags) -o $@ $< $(O)/plain/sandbox.o $(O)/plain/error.o -lseccomp

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(flags) $(sanitize) -MMD -MP -c -o $@ $<

.PHONY: all run_tests FORCE
-include $(wildcard $(O)/*.d)
