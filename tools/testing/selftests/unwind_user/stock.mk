# SPDX-License-Identifier: GPL-2.0
# What the stock tools look at.

TEST_GEN_FILES += calls calls_fp
CALLS := programs/calls.c lib/jit.c lib/system.c

$(OUTPUT)/calls: $(CALLS) $(OUTPUT)/libhop.so $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(CALLS) -L$(OUTPUT) -lhop -Wl,-rpath,'$$ORIGIN' -o $@

$(OUTPUT)/calls_fp: $(CALLS) programs/hop.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -fno-omit-frame-pointer -DFRAME_SIZE=256 $(filter %.c,$^) -o $@
