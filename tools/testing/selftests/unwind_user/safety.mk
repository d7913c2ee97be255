# SPDX-License-Identifier: GPL-2.0
# For the tests of limits, stalls, coexistence and mutants.

TEST_GEN_FILES += libhop_rows.so $(if $(filter s390x,$(MACHINE)),,libhop_sframe.so)

$(OUTPUT)/libhop_sframe.so: programs/hop.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(call sframe_from,$(NEWEST_BINUTILS)) \
		-DFRAME_SIZE=256 -shared -fPIC $< -o $@

$(OUTPUT)/libhop_rows.so: programs/hop.c programs/many_rows.S $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -DFRAME_SIZE=256 -shared -fPIC $(filter programs/%,$^) -o $@

LOCAL_HDRS += stuck_fs/stuck_fs.h

$(OUTPUT)/stalls_test: stuck_fs/stuck_fs.c
$(OUTPUT)/stalls_test: private CFLAGS += -D_FILE_OFFSET_BITS=64
$(OUTPUT)/stalls_test: private LDLIBS += -l:libfuse3.a
$(OUTPUT)/coexistence_test: private LDLIBS += -l:libbpf.a -lelf -lz
