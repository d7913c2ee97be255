# SPDX-License-Identifier: GPL-2.0
# Programs with sound frame pointers and random faults in their CFI. The number is the seed.

TEST_GEN_FILES += false_cfi_1 false_cfi_2 false_cfi_3

$(OUTPUT)/false_cfi_%: programs/false_cfi.py
	$(call msg,CC,,$@)
	$(Q)python3 -B $< $* | $(CC) -no-pie -x assembler - -o $@
