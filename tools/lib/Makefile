# SPDX-License-Identifier: GPL-2.0
#
# make [O=ABSDIR] builds $(O)/libunwind_user.so and .a.

top := $(abspath ../..)
O ?= $(top)/build/lib
CFLAGS ?= -O2 -g
SONAME := libunwind_user.so.0

ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc
endif

# By the first word of the triplet: the name here, the directory in arch/, and the decoder.
names_x86_64 := x86_64 x86 decode_x86_64_none
names_aarch64 := arm64 arm64 decode_arm64
names_s390x := s390x s390 decode_s390x
triplet := $(shell $(CC) -dumpmachine)
names := $(or $(names_$(firstword $(subst -, ,$(triplet)))),$(error $(triplet) is not supported))
machine := $(word 1,$(names))
arch := arch/$(word 2,$(names))

# A signal handler may have little stack, and compilers nest remembered states one deep.
own_cflags := -std=gnu11 -Wall -D_GNU_SOURCE \
	      -DUW_WALKS_OWN_STACK -DCFI_MAX_REMEMBERED=4 \
	      $(addprefix -I$(top)/,include include/uapi tools/include $(arch)/include) \
	      $(addprefix -iquote $(top)/,tools/unwindctl kernel/sframe)
# These outrank CFLAGS. No import is bound lazily, since that takes much stack too.
fixed_cflags := -fPIC -fvisibility=hidden -fno-plt -fno-lto -fno-strict-aliasing \
		-fasynchronous-unwind-tables -ffunction-sections -fdata-sections

include $(top)/kernel/portable.mk

sources := $(addprefix tools/lib/,$(filter-out machine_%,$(basename $(wildcard *.c))) \
				  machine_$(machine)) \
	   $(call portable_walker,$(word 2,$(names))) $(portable_decoder) kernel/sframe/table_plt \
	   $(addprefix tools/unwindctl/,cfi/cfi cfi/cfi_entry cfi/cfi_expression util/reader \
					arch/$(machine) arch/$(word 3,$(names)))
objects := $(sources:%=$(O)/%.o)
interface := $(sort $(shell grep -Po '^\w+ \Kunwind_user_\w+' unwind_user.h))

all: $(O)/libunwind_user.so $(O)/libunwind_user.a

$(O)/%.o: $(top)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(own_cflags) $(CPPFLAGS) $(CFLAGS) $(fixed_cflags) -MMD -MP -c -o $@ $<

# One object, in which all but the interface is local: no program's name can clash with ours.
$(O)/unwind_user.o: $(objects)
	$(CC) -r -nostdlib -Wl,--gc-sections $(interface:%=-u %) -o $@ $^
	$(CROSS_COMPILE)objcopy --localize-hidden --discard-locals $@

$(O)/libunwind_user.a: $(O)/unwind_user.o
	$(RM) $@
	$(CROSS_COMPILE)ar rcsD $@ $<

$(O)/$(SONAME): $(O)/unwind_user.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -shared-libgcc -Wl,-soname,$(SONAME),-z,now,-z,defs \
		-o $@ $< $(LDLIBS)

$(O)/libunwind_user.so: $(O)/$(SONAME)
	ln -sf $(SONAME) $@

.PHONY: all
.DELETE_ON_ERROR:
-include $(objects:.o=.d)
