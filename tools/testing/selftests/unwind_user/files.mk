# SPDX-License-Identifier: GPL-2.0
# A library whose text has a huge page to itself.

TEST_GEN_FILES += libhop_aligned.so

$(OUTPUT)/libhop_aligned.so: programs/hop.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -DFRAME_SIZE=256 -shared -fPIC -Wl,-z,separate-code \
		-Wl,-z,max-page-size=0x200000 $< -o $@
