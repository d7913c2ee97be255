# SPDX-License-Identifier: GPL-2.0
# What stress_short.sh and stress_long.sh run.

TEST_GEN_FILES += stress_all

$(OUTPUT)/stress_all: $(wildcard stress/*.[ch]) $(LIBRARY) $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(filter %.c %.o,$^) $(LDLIBS) -l:liburing.a -o $@
