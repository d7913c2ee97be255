# SPDX-License-Identifier: GPL-2.0
# 32-bit programs with frame pointers.

TEST_GEN_FILES += compat_alone compat_glibc

$(OUTPUT)/compat_alone: COMPAT_FLAGS := -DWITHOUT_LIBC -static -fno-pie -no-pie
# The compiler's own 32-bit start files and library need not be installed.
$(OUTPUT)/compat_glibc: COMPAT_FLAGS := -fpie -pie -l:Scrt1.o -lc

$(OUTPUT)/compat_alone $(OUTPUT)/compat_glibc: programs/compat.c programs/shadow.h
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -m32 -fno-omit-frame-pointer -fno-stack-protector -nostdlib \
		-ffreestanding -mpreferred-stack-boundary=2 $< $(COMPAT_FLAGS) -o $@
