# SPDX-License-Identifier: GPL-2.0
# Static, so that libc's debug file need not be read each time.

TEST_GEN_FILES += profiled profiled_no_id
TEST_FILES += $(shell go tool -n pprof) programs/profiled.c

$(OUTPUT)/profiled_no_id: private LDFLAGS += -Wl,--build-id=none
$(OUTPUT)/profiled $(OUTPUT)/profiled_no_id: programs/profiled.c
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -g -static-pie $< -o $@
