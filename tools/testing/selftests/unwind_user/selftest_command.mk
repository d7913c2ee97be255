# SPDX-License-Identifier: GPL-2.0
# The code of the first is where any small library has its own, and that of the second is not.

TEST_GEN_FILES += one_function_near.so one_function_far.so

$(OUTPUT)/one_function_far.so: private placement := -Wl,-Ttext-segment=0x10000000

$(OUTPUT)/one_function_%.so: programs/one_function.S
	$(call msg,CC,,$@)
	$(Q)$(CC) -shared -nostdlib -Wl,-z,noseparate-code $(placement) $< -o $@
