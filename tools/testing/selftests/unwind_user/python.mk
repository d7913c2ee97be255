# SPDX-License-Identifier: GPL-2.0

TEST_FILES += $(wildcard programs/python_*.py)
TEST_GEN_FILES += python_main

$(OUTPUT)/python_main: programs/python_main.c
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $< -o $@
