# SPDX-License-Identifier: GPL-2.0
#
# make O=ABSDIR builds walk_process there, and walk_arm64 for processes under QEMU's user mode.

top := $(abspath ../../../..)

include $(top)/kernel/portable.mk $(top)/tools/unwindctl/converter.mk

# The converter is left fast, since it gets large files.
checks = $(if $(filter %/opcode.c %/cpython.c,$<)$(findstring /hotspot,$<)$(findstring /kernel/unwind/,$<), \
	      -fsanitize=address$(comma)undefined -fno-sanitize-recover=all)
comma := ,
flags := -std=gnu11 -O1 -g -Wall -Werror -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	 $(addprefix -I$(top)/,include tools/include arch/x86/include) \
	 -iquote $(top)/tools/unwindctl

here := tools/testing/host/runtimes
shared := $(patsubst %,$(O)/%.o,$(converter) $(portable_table))
walker = $(addsuffix .o,$(here)/walk_process $(here)/thread_$(1) tools/lib/no_probes \
			$(call portable_walker,$(1)))
objects := $(addprefix $(O)/,$(call walker,x86))
arm64_objects := $(addprefix $(O)/arm64/,$(call walker,arm64))

all: $(O)/walk_process $(O)/walk_arm64

$(O)/walk_process: $(objects)
$(O)/walk_arm64: $(arm64_objects)
$(O)/walk_process $(O)/walk_arm64: $(shared)
	@$(CC) -fsanitize=address,undefined -o $@ $^ $(converter_libraries)

$(O)/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(flags) $(checks) -MMD -MP -c -o $@ $<

$(O)/arm64/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(subst /x86/,/arm64/,$(flags)) $(checks) -MMD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(shared) $(objects) $(arm64_objects))
