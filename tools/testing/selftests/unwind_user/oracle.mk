# SPDX-License-Identifier: GPL-2.0
# The oracle, and the programs that it steps through.

ORACLE_HEADERS := $(wildcard oracle/*.h oracle/targets/*.h)
ORACLE_RESUME := resume_$(if $(filter s390x,$(MACHINE)),per,singlestep)
ORACLE_OBJECTS := $(patsubst %,$(OUTPUT)/oracle_part_%.o, \
		    arch_$(MACHINE) $(ORACLE_RESUME) finding judge names oracle sampler shadow \
		    stepper tracee)
ORACLE_TESTS := $(OUTPUT)/oracle_test $(OUTPUT)/slow_oracle_test

$(ORACLE_TESTS): $(ORACLE_OBJECTS)
$(ORACLE_TESTS): private LDLIBS += -ldw

$(OUTPUT)/oracle_part_%.o: oracle/%.c $(ORACLE_HEADERS) $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@

oracle_builds_x86_64 := ibt gold lld mold static_pie lld_static
oracle_builds_aarch64 := frameless signed static_pie
oracle_builds_s390x := packed unoptimized
oracle_others_x86_64 := i386 i386_frameless

# These are libc.c, as each toolchain builds it.
ORACLE_BUILDS := bfd now static musl musl_static $(oracle_builds_$(MACHINE))
ORACLE_LIBRARIES := fibers openssl gcrypt gmp ffi
ORACLE_TARGETS := $(ORACLE_BUILDS) $(ORACLE_LIBRARIES) exceptions faulty bare \
		   $(oracle_others_$(MACHINE))

TEST_GEN_FILES += $(ORACLE_TARGETS:%=oracle_%)
EXTRA_CLEAN += $(ORACLE_OBJECTS)

ORACLE_FP := $(if $(filter s390x,$(MACHINE)),-mbackchain,-fno-omit-frame-pointer) \
	     -fno-asynchronous-unwind-tables -fno-unwind-tables

oracle_flags_ibt := -fcf-protection -Wl,-z,ibtplt
oracle_flags_frameless := -fomit-frame-pointer
oracle_flags_signed := -mbranch-protection=standard
oracle_flags_packed := -mpacked-stack
oracle_flags_unoptimized := -O0 -Wno-error
oracle_flags_now := -no-pie -Wl,-z,now
oracle_flags_gold := -fuse-ld=gold
oracle_flags_lld := -fuse-ld=lld
oracle_flags_mold := -fuse-ld=mold
oracle_flags_static := -static
oracle_flags_static_pie := -static-pie
oracle_flags_lld_static := -fuse-ld=lld -static
oracle_flags_musl_static := -static
oracle_flags_openssl := -lcrypto
oracle_flags_gcrypt := -lgcrypt
oracle_flags_gmp := -lgmp
oracle_flags_ffi := -l:libffi.so.8
oracle_flags_exceptions := -lstdc++
oracle_flags_bare := $(ORACLE_FP)
# Only gcc-multilib has a 32-bit libgcc, and it conflicts with cross compilers.
oracle_flags_i386_frameless := -m32 -no-pie -nostdlib -l:crt1.o -lc \
			       -idirafter /usr/include/$(shell $(CC) -print-multiarch)
oracle_flags_i386 := $(ORACLE_FP) $(oracle_flags_i386_frameless)

oracle_target = $(addprefix $(OUTPUT)/oracle_,$(1))
oracle_source = $(addprefix oracle/targets/,$(1))

$(call oracle_target,$(filter-out i386%,$(ORACLE_TARGETS))): \
	$(call oracle_source,main.c mark_$(MACHINE).S)
$(call oracle_target,$(ORACLE_BUILDS)): $(call oracle_source,libc.c frames.c)
$(call oracle_target,$(ORACLE_LIBRARIES)): $(OUTPUT)/oracle_%: oracle/targets/%.c
$(call oracle_target,exceptions): $(call oracle_source,exceptions.cc)
$(call oracle_target,faulty): $(call oracle_source,faulty.c faulty_$(MACHINE).S)
$(call oracle_target,bare): $(call oracle_source,bare.c frames.c)
$(call oracle_target,i386 i386_frameless): $(call oracle_source,main.c mark_i386.S i386.c frames.c)

ORACLE_CC = $(CC)
$(call oracle_target,musl musl_static): ORACLE_CC = $(CROSS_COMPILE)musl-gcc

$(call oracle_target,$(ORACLE_TARGETS)): $(wildcard oracle/targets/*.h) oracle.mk
	$(call msg,CC,,$@)
	$(Q)$(ORACLE_CC) -O2 -Wall -Werror -pthread $(filter-out %.h %.mk,$^) \
		$(oracle_flags_$(@F:oracle_%=%)) -o $@
