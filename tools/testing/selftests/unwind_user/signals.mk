# SPDX-License-Identifier: GPL-2.0
# Signal handlers that return to musl's trampoline.

TEST_GEN_FILES += musl_handler_dynamic musl_handler_static

$(OUTPUT)/musl_handler_%: programs/musl_handler.c programs/shadow.h
	$(call msg,CC,,$@)
	$(Q)musl-gcc $(CFLAGS) $(if $(filter static,$*),-static) $< -o $@
