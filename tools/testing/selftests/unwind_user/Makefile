# SPDX-License-Identifier: GPL-2.0

# The checkout. This directory is built in a copy, beside the kernel's lib.mk.
UNWIND_USER_TOP ?= $(abspath ../../../..)

BINUTILS := 2.40 2.44 2.45 2.46
SUBJECTS := subject subject_large subject_both subject_gaps subject_fp \
	    $(BINUTILS:%=subject_sframe_%)

TEST_GEN_PROGS := records_test scope_test contexts_test exit_exec_test frames_test \
		  own_sframe_test tables_test prctl_test prctl_errors_test api_test reload_test
TEST_PROGS := failed_load.sh perf_tool.sh real_programs.sh
TEST_GEN_FILES := $(SUBJECTS) libhop.so libhop_large.so
TEST_FILES := lib/selftest.sh lib/count_by_program.py \
	      $(addprefix $(UNWIND_USER_TOP)/tools/demo/,whole_stacks.py workloads)

# Without tail calls, each function that a test goes through has a frame.
CFLAGS += -O2 -Wall -Werror -fomit-frame-pointer -fno-optimize-sibling-calls
CFLAGS += -I$(UNWIND_USER_TOP)/include -I$(UNWIND_USER_TOP)/include/uapi
LDLIBS += -pthread

LOCAL_HDRS := $(wildcard lib/*.h test_modules/*.h $(UNWIND_USER_TOP)/include/uapi/linux/*.h) \
	      $(addprefix $(UNWIND_USER_TOP)/include/unwind_user/,end.h sframe_format.h)
LIBRARY = $(patsubst lib/%.c,$(OUTPUT)/lib_%.o,$(wildcard lib/*.c))
EXTRA_CLEAN = $(LIBRARY)

include ../lib.mk

$(TEST_GEN_PROGS): $(LIBRARY)

$(OUTPUT)/lib_%.o: lib/%.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@

# Both sizes take four bytes in an instruction, so the code has the same layout.
FRAME_SIZE := 256
$(OUTPUT)/subject_large $(OUTPUT)/libhop_large.so: FRAME_SIZE := 512

$(OUTPUT)/libhop.so $(OUTPUT)/libhop_large.so: programs/hop.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -DFRAME_SIZE=$(FRAME_SIZE) -shared -fPIC $< -o $@

sframe_from = -B$$($(UNWIND_USER_TOP)/scripts/binutils $(1)) -Wa,--gsframe
NO_EH_FRAME := $(addprefix $(OUTPUT)/,subject_fp $(BINUTILS:%=subject_sframe_%))

$(NO_EH_FRAME): SUBJECT_LDFLAGS := -Wl,--no-eh-frame-hdr
$(OUTPUT)/subject_sframe_%: SUBJECT_FLAGS = $(call sframe_from,$(@F:subject_sframe_%=%))
$(OUTPUT)/subject_both: SUBJECT_FLAGS = $(call sframe_from,2.44)
$(OUTPUT)/subject_gaps: SUBJECT_FLAGS = $(call sframe_from,2.44) -DSTART_WITHOUT_EH_FRAME
$(OUTPUT)/subject_fp: SUBJECT_FLAGS = $(call sframe_from,2.44) -DSTART_WITH_FRAME_POINTER \
				      -fno-omit-frame-pointer

# Earlier assemblers leave out a function that realigns its stack.
ALIGNMENT := 16
$(OUTPUT)/subject_sframe_2.46: ALIGNMENT := 64

$(SUBJECTS:%=$(OUTPUT)/%): programs/subject_start.S programs/subject.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(SUBJECT_FLAGS) -DFRAME_SIZE=$(FRAME_SIZE) -DALIGNMENT=$(ALIGNMENT) \
		-ffreestanding -fno-stack-protector -nostdlib -static -no-pie -Wl,--eh-frame-hdr \
		$(SUBJECT_LDFLAGS) $(filter programs/%,$^) -o $@
	$(Q)$(if $(filter $@,$(NO_EH_FRAME)), \
		$$($(UNWIND_USER_TOP)/scripts/binutils 2.46)/objcopy --remove-section=.eh_frame $@)
