# SPDX-License-Identifier: GPL-2.0
#
# make [O=ABSDIR] builds $(O)/unwindctl.

top := $(abspath ../..)
O ?= $(top)/build/unwindctl
# Each row passes through five files, so inlining across them pays.
CFLAGS ?= -O2 -g -flto=auto

ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc
endif

include $(top)/kernel/portable.mk
include converter.mk

own_cflags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE \
	      -D_FILE_OFFSET_BITS=64 -I$(top)/include -I$(top)/tools/include -Iinspect \
	      -iquote . -iquote $(top)/kernel/sframe -iquote $(O)

own := $(basename $(filter-out %/chain.c,$(wildcard cmd/*.c inspect/*.c selftest/*.c)))
sources := $(converter) $(portable_table) $(portable_elf) \
	   $(addprefix tools/unwindctl/,$(own) convert/sandbox util/json_text)
objects := $(sources:%=$(O)/%.o)

$(O)/unwindctl: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(converter_libraries) -lseccomp -ljansson \
		-pthread -ldl $(LDLIBS)

$(O)/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(own_cflags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The selftest's call chain is a shared object, which unwindctl holds as bytes.
# Of the builder's flags it takes only those for the target, and for the protection of
# return addresses, which a walk has to cope with. Its own come last, and so win.
chain_cflags := $(filter -m% --sysroot=% --target=% -B% -fcf-protection%,$(CFLAGS)) \
		-O1 -fomit-frame-pointer -fasynchronous-unwind-tables -fno-optimize-sibling-calls \
		$(if $(filter s390x-%,$(shell $(CC) -dumpmachine)),-mno-backchain)

$(O)/chain.so: selftest/chain.c selftest/chain.h Makefile
	@mkdir -p $(@D)
	$(CC) $(own_cflags) $(chain_cflags) -fPIC -shared -static-libgcc -pthread -s -o $@ $<

$(O)/chain_bytes.h: $(O)/chain.so
	od -An -v -tu1 $< >$@
	sed -i 's/[0-9][0-9]*/&,/g' $@

$(O)/tools/unwindctl/selftest/workload.o: $(O)/chain_bytes.h

.DELETE_ON_ERROR:
-include $(objects:.o=.d)
