# SPDX-License-Identifier: GPL-2.0
#
# make [O=ABSDIR] run_tests [TESTS=WORD] prints TAP.

top := $(abspath ../../../..)
O ?= $(top)/build/converter-tests
include $(top)/scripts/binutils.mk

sanitize := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
flags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	 -I$(top)/include -I$(top)/tools/include -iquote $(top)/tools/unwindctl

include $(top)/kernel/portable.mk $(top)/tools/unwindctl/converter.mk

vpath %.c $(top)
table := $(patsubst %,$(O)/%.o,isa load_table $(portable_table))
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
	@$(CC) $(sanitize) -o $@ $(filter %.o,$^) $(converter:%=$(O)/sanitized/%.o) \
		$(converter_libraries)

$(O)/sandbox_probe: sandbox_probe.c $(O)/plain/unwindctl
	@$(CC) $(flags) -o $@ $< \
		$(addprefix $(O)/plain/tools/unwindctl/,convert/sandbox.o util/error.o) -lseccomp

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(flags) $(sanitize) -MMD -MP -c -o $@ $<

.PHONY: all run_tests FORCE
-include $(wildcard $(O)/*.d $(O)/kernel/*/*.d)
