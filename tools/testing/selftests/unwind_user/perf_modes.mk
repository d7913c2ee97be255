# SPDX-License-Identifier: GPL-2.0
# At the address of "target", so that the maps of one give wrong names to the other's frames.

TEST_GEN_FILES += steps

$(OUTPUT)/steps: programs/steps.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -static -no-pie -Wl,--eh-frame-hdr $< -o $@
