# SPDX-License-Identifier: GPL-2.0
#
# make O=ABSDIR builds walk_process there.

top := $(abspath ../../../..)

include $(top)/kernel/portable.mk $(top)/tools/unwindctl/converter.mk

# The converter is left fast, since it gets large files.
checks = $(if $(filter %/opcode.c %/cpython.c,$<)$(findstring /hotspot,$<)$(findstring /kernel/unwind/,$<), \
	      -fsanitize=address$(comma)undefined -fno-sanitize-recover=all)
comma := ,
flags := -std=gnu11 -O1 -g -Wall -Werror -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	 $(addprefix -I$(top)/,include tools/include arch/x86/include) \
	 -iquote $(top)/tools/unwindctl

sources := tools/testing/host/runtimes/walk_process $(converter) $(portable_table) \
	   $(call portable_walker,x86)
objects := $(sources:%=$(O)/%.o)

$(O)/walk_process: $(objects)
	@$(CC) -fsanitize=address,undefined -o $@ $^ $(converter_libraries)

$(O)/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(flags) $(checks) -MMD -MP -c -o $@ $<

-include $(objects:.o=.d)
