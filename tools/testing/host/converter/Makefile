# SPDX-License-Identifier: GPL-2.0
#
# make O=ABSDIR builds the programs that the converter's tests run. ../Makefile runs the tests.

top := $(abspath ../../../..)
O ?= $(top)/build/host/converter

sanitize := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
flags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	 -I$(top)/include -I$(top)/tools/include -iquote $(top)/tools/unwindctl

include $(top)/kernel/portable.mk $(top)/tools/unwindctl/converter.mk

vpath %.c $(top)
table := $(patsubst %,$(O)/%.o,isa load_table $(portable_table))
programs := $(addprefix $(O)/,compare_libdw compare_inferred compare_steps print_gaps print_rules \
		mutate)

all: $(programs) $(O)/sandbox_probe $(O)/plain/unwindctl

# The sandbox refuses the sanitizers' system calls, so its tests need a plain build.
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

.PHONY: all FORCE
-include $(wildcard $(O)/*.d $(O)/kernel/*/*.d)
