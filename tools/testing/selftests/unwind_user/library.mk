# SPDX-License-Identifier: GPL-2.0
# Builds the backtrace library's host test as a kselftest, so that it runs on arm64 and s390x too.

BACKTRACE := $(OUTPUT)/backtrace
TEST_CUSTOM_PROGS += $(BACKTRACE)/library_test
TEST_FILES += $(BACKTRACE)/libframe_*.so
EXTRA_CLEAN += $(BACKTRACE)

$(BACKTRACE)/library_test: backtrace_library
	$(Q)$(MAKE) -s -C $(UNWIND_USER_TOP)/tools/testing/host/library O=$(@D) CC="$(CC)" \
		KSELFTEST=$(abspath ..)

# The recipe above makes the archive too.
$(OUTPUT)/prctl_test: | $(BACKTRACE)/library_test
$(OUTPUT)/prctl_test: private CFLAGS += -I$(UNWIND_USER_TOP)/tools/lib
$(OUTPUT)/prctl_test: private LDLIBS += $(BACKTRACE)/lib/libunwind_user.a

.PHONY: backtrace_library
