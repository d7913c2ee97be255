# SPDX-License-Identifier: GPL-2.0
# Programs that report their own stack, and libraries to hop through.

TARGET_PROGRAMS := target target_large
# Sections from gas. None that is to be had writes them for s390x.
ifeq ($(MACHINE),x86_64)
BINUTILS := $(filter-out %-arm64,$(BINUTILS_RELEASES))
TARGET_PROGRAMS += target_both target_gaps target_fp
else ifeq ($(MACHINE),aarch64)
BINUTILS := $(filter %-arm64,$(BINUTILS_RELEASES))
endif
NEWEST_BINUTILS := $(lastword $(BINUTILS))
TARGET_PROGRAMS += $(BINUTILS:%=target_sframe_%)

HOPS := libhop.so libhop_large.so libhop_record.so
TEST_GEN_FILES += $(TARGET_PROGRAMS) $(HOPS)

# Both sizes take four bytes in an instruction, so the code has the same layout.
FRAME_SIZE := 256
$(OUTPUT)/target_large $(OUTPUT)/libhop_large.so: FRAME_SIZE := 512

$(OUTPUT)/libhop_record.so: TARGET_FLAGS := -fno-omit-frame-pointer

# The tests move its text about, so that has a page to itself.
$(HOPS:%=$(OUTPUT)/%): programs/hop.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(TARGET_FLAGS) -DFRAME_SIZE=$(FRAME_SIZE) -shared -fPIC \
		-Wl,-z,separate-code,-z,max-page-size=4096 $< -o $@

sframe_from = -B$$($(UNWIND_USER_TOP)/scripts/binutils $(1)) -Wa,--gsframe
NO_EH_FRAME := $(addprefix $(OUTPUT)/,target_fp $(BINUTILS:%=target_sframe_%))

$(NO_EH_FRAME): TARGET_LDFLAGS := -Wl,--no-eh-frame-hdr
$(OUTPUT)/target_sframe_%: TARGET_FLAGS = $(call sframe_from,$(@F:target_sframe_%=%))
$(OUTPUT)/target_both: TARGET_FLAGS = $(call sframe_from,2.44)
$(OUTPUT)/target_gaps: TARGET_FLAGS = $(call sframe_from,2.44) -DSTART_WITHOUT_EH_FRAME
$(OUTPUT)/target_fp: TARGET_FLAGS = $(call sframe_from,2.44) -DSTART_WITH_FRAME_POINTER \
				      -fno-omit-frame-pointer

# Earlier assemblers leave out a function that realigns its stack.
ALIGNMENT := 16
$(OUTPUT)/target_sframe_2.46: ALIGNMENT := 64

$(TARGET_PROGRAMS:%=$(OUTPUT)/%): programs/target_start_$(MACHINE).S programs/target.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(TARGET_FLAGS) -DFRAME_SIZE=$(FRAME_SIZE) -DALIGNMENT=$(ALIGNMENT) \
		-ffreestanding -fno-stack-protector -nostdlib -static -no-pie -Wl,--eh-frame-hdr \
		$(TARGET_LDFLAGS) $(filter programs/%,$^) -o $@
	$(Q)$(if $(filter $@,$(NO_EH_FRAME)), \
		$$($(UNWIND_USER_TOP)/scripts/binutils $(NEWEST_BINUTILS))/objcopy \
		--remove-section=.eh_frame $@)
