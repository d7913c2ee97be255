# SPDX-License-Identifier: GPL-2.0
#
# make O=ABSDIR builds the benchmark's programs there.

top := $(abspath ../..)
loader := $(top)/tools/testing/host/converter

CFLAGS := -std=gnu11 -O2 -Wall -D_GNU_SOURCE -I$(top)/include -I$(top)/tools/include \
	  -I$(top)/arch/x86/include -iquote $(top)/tools/unwindctl -I$(loader)

as_kernel := -g -shared -fPIC -fvisibility=hidden -fno-strict-aliasing -fno-tree-vectorize

include $(top)/kernel/portable.mk

table := $(loader)/load_table.c $(loader)/isa.c \
	 $(patsubst %,$(top)/%.c,$(portable_table) tools/unwindctl/util/buffer)
walker := $(patsubst %,$(top)/%.c,$(call portable_walker,x86) tools/lib/no_probes)
spinners := $(addprefix $(O)/,spin spin-fp spin-1000000 spin-10000000)
programs := $(spinners) $(addprefix $(O)/,operations libdw_rows table_timer walk_timer.so \
					     backtrace_timer libchain.so pauses small libsmall.so)

all: $(programs)

$(spinners): spin.c chain.c
$(O)/spin-fp: CFLAGS += -fno-omit-frame-pointer
$(O)/spin-1000000 $(O)/spin-10000000: many_rows.S
$(O)/spin-1%: CFLAGS += -DROWS=$(subst spin-,,$(@F))
$(O)/operations: operations.c
$(O)/pauses: pauses.c
$(O)/small $(O)/libsmall.so: small.c
# Copies that differ must not claim to be the same.
$(O)/small $(O)/libsmall.so: CFLAGS += -Wl,--build-id=none
$(O)/libsmall.so: many_rows.S
$(O)/libsmall.so: CFLAGS += -shared -fPIC -DROWS=10000
$(O)/libdw_rows: libdw_rows.c
$(O)/libdw_rows: LDLIBS += -ldw -lelf
$(O)/table_timer: table_timer.c $(table)
$(O)/walk_timer.so: walk_timer.c $(table) $(filter-out %/cache.c,$(walker)) $(O)/cache.o
$(O)/walk_timer.so $(O)/cache.o: private CFLAGS += $(as_kernel)
$(O)/libchain.so: chain.c
$(O)/libchain.so: CFLAGS += -shared -fPIC
$(O)/backtrace_timer: backtrace_timer.c chain.c $(O)/lib/libunwind_user.so
$(O)/backtrace_timer: private CFLAGS += -I$(top)/tools/lib -I$(top)/include/uapi
# libgcc comes first, since libunwind has functions of the same names.
$(O)/backtrace_timer: private LDLIBS += -L$(O)/lib -Wl,-rpath,$(O)/lib,--no-as-needed \
					 -lunwind_user -lgcc_s -lc -lunwind

$(O)/lib/libunwind_user.so: FORCE
	@$(MAKE) -C $(top)/tools/lib O=$(@D)

$(programs): bench.h Makefile $(wildcard $(top)/include/unwind_user/*.h)
	$(CC) $(CFLAGS) -o $@ $(filter %.c %.S %.o,$^) $(LDLIBS)

$(O)/cache.o: $(top)/kernel/unwind/cache.c direct_reads.h $(wildcard $(top)/include/unwind_user/*.h)
	$(CC) $(CFLAGS) -include direct_reads.h -c -o $@ $<

# The walker's peer: that of version 0.1, from git's history, under today's timer.
old := $(O)/0.1
old_headers := $(addprefix -I$(old)/,include tools/include arch/x86/include tools/unwindctl \
				     tools/testing/host/converter)
old_sources := $(addprefix kernel/unwind/,fault sframe table table_build table_functions \
					  table_plt walk) \
	       $(addprefix arch/x86/,frame_pointer signal_frame) tools/unwindctl/buffer \
	       $(addprefix tools/testing/host/converter/,load_table isa)

$(old)/unwindctl:
	mkdir -p $(old)
	git -C $(top) archive --output=$(old).tar 776d248
	tar -xf $(old).tar -C $(old)
	$(MAKE) -C $(old)/tools/unwindctl O=$(old)

$(old)/walk_timer.so: private CFLAGS := -std=gnu11 -O2 -D_GNU_SOURCE $(old_headers) $(as_kernel)
$(old)/walk_timer.so: walk_timer.c direct_reads.h $(old)/unwindctl
	$(CC) $(CFLAGS) -include direct_reads.h -c -o $(old)/cache.o $(old)/kernel/unwind/cache.c
	$(CC) $(CFLAGS) -o $@ $< $(top)/tools/lib/no_probes.c $(old)/cache.o \
		$(old_sources:%=$(old)/%.c)

.PHONY: all FORCE
