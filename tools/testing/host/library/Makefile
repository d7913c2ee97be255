# SPDX-License-Identifier: GPL-2.0
#
# make O=ABSDIR builds library_test there, and the libraries that it opens. The kselftests
# build it too, for each architecture. It has no sanitizers, since they replace backtrace().

top := $(abspath ../../../..)
include $(top)/scripts/binutils.mk
# Where kselftest_harness.h is
KSELFTEST ?= $(shell $(top)/tools/testing/vm/cached linux-source)/tools/testing/selftests
stamp := $(call binutils_stamp,$(O))

ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc
endif
machine := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

flags := -std=gnu11 -O2 -g -Wall -Werror -D_GNU_SOURCE $(BINUTILS_CFLAGS) -fomit-frame-pointer \
	 -fno-optimize-sibling-calls $(if $(filter aarch64,$(machine)),-mbranch-protection=standard)

kinds_aarch64 := $(if $(HAVE_NEW_BINUTILS),both sframe)
kinds_x86_64 := both sframe sframe_v1
kinds := dwarf twin no_id twin_no_id odd bare $(kinds_$(machine))

binutils = $$($(top)/scripts/binutils $(1))
NEWEST := $(if $(filter aarch64,$(machine)),2.45-arm64,$(NEWEST_X86_BINUTILS))
flags_twin := -DFRAME_SIZE=72
flags_no_id := -Wl,--build-id=none
flags_twin_no_id := $(flags_twin) $(flags_no_id)
flags_bare := -fno-asynchronous-unwind-tables -fno-unwind-tables -g0
flags_both = -B$(call binutils,$(NEWEST)) -Wa,--gsframe
flags_sframe = $(flags_both)
flags_sframe_v1 = -B$(call binutils,2.40) -Wa,--gsframe

all: $(O)/library_test $(kinds:%=$(O)/libframe_%.so)

$(O)/library_test: $(stamp) $(wildcard *_cases.c *.h ../lib/*.h)
$(O)/library_test: library_test.c traces.c ../lib/support.c $(O)/lib/libunwind_user.a
	$(CC) $(flags) -I../lib $(addprefix -I$(top)/,include include/uapi tools/include tools/lib) \
		-isystem $(KSELFTEST) -pthread -Wl,--wrap=_Unwind_Backtrace,-z,now -shared-libgcc \
		-o $@ $(filter-out %_cases.c,$(filter %.c %.a,$^))

$(O)/lib/libunwind_user.a: FORCE
	$(MAKE) -C $(top)/tools/lib O=$(@D) CFLAGS='-O2 -g -Werror' CPPFLAGS= LDFLAGS= LDLIBS= $@

$(O)/libframe_odd.so: odd_hop.S
	@mkdir -p $(@D)
	$(CC) -shared -o $@ $<

$(O)/libframe_%.so: hop.c hop.h Makefile $(stamp)
	@mkdir -p $(@D)
	$(CC) $(flags) -shared -fPIC $(flags_$*) $(if $(findstring twin,$*),,-DFRAME_SIZE=40) -o $@ $<
	$(if $(filter sframe%,$*),$(call binutils,$(NEWEST))/objcopy -R ".eh_frame*" $@)

.PHONY: all FORCE
.DELETE_ON_ERROR:
