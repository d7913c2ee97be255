# SPDX-License-Identifier: GPL-2.0
# Static, so that perf need not read libc's debug information.

TEST_GEN_FILES += lines
TEST_FILES += programs/lines.c

$(OUTPUT)/lines: programs/lines.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -g -fno-align-functions -fno-reorder-functions -fno-toplevel-reorder \
		-static-pie $< -o $@
