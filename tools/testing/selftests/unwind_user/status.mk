# SPDX-License-Identifier: GPL-2.0
# For status.sh. It is no PIE, so that its offsets are not its addresses.

TEST_GEN_FILES += cut_stacks

$(OUTPUT)/cut_stacks: programs/cut_stacks.S
	$(call msg,CC,,$@)
	$(Q)$(CC) -nostdlib -static -no-pie $< -o $@
