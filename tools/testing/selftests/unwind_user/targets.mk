# SPDX-License-Identifier: GPL-2.0
# Programs that report their own stack, and libraries to hop through.

SUBJECTS := subject subject_large
# Sections from gas. None that is to be had writes them for s390x.
ifeq ($(MACHINE),x86_64)
BINUTILS := $(filter-out %-arm64,$(BINUTILS_RELEASES))
SUBJECTS += subject_both subject_gaps subject_fp
else ifeq ($(MACHINE),aarch64)
BINUTILS := $(filter %-arm64,$(BINUTILS_RELEASES))
endif
NEWEST_BINUTILS := $(lastword $(BINUTILS))
SUBJECTS += $(BINUTILS:%=subject_sframe_%)

TEST_GEN_FILES += $(SUBJECTS) libhop.so libhop_large.so

# Both sizes take four bytes in an instruction, so the code has the same layout.
FRAME_SIZE := 256
$(OUTPUT)/subject_large $(OUTPUT)/libhop_large.so: FRAME_SIZE := 512

# The tests move its text about, so that has a page to itself.
$(OUTPUT)/libhop.so $(OUTPUT)/libhop_large.so: programs/hop.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -DFRAME_SIZE=$(FRAME_SIZE) -shared -fPIC \
		-Wl,-z,separate-code,-z,max-page-size=4096 $< -o $@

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

$(SUBJECTS:%=$(OUTPUT)/%): programs/subject_start_$(MACHINE).S programs/subject.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(SUBJECT_FLAGS) -DFRAME_SIZE=$(FRAME_SIZE) -DALIGNMENT=$(ALIGNMENT) \
		-ffreestanding -fno-stack-protector -nostdlib -static -no-pie -Wl,--eh-frame-hdr \
		$(SUBJECT_LDFLAGS) $(filter programs/%,$^) -o $@
	$(Q)$(if $(filter $@,$(NO_EH_FRAME)), \
		$$($(UNWIND_USER_TOP)/scripts/binutils $(NEWEST_BINUTILS))/objcopy \
		--remove-section=.eh_frame $@)
