# SPDX-License-Identifier: GPL-2.0
# Compiled here, since javac takes minutes under emulation. Without a JDK, runtimes_java.sh fails.

JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))

ifneq ($(JAVA_HOME),)
TEST_GEN_FILES += mixed.jar mixed.listing libmixed.so
TEST_FILES += programs/Mixed.java
EXTRA_CLEAN += $(OUTPUT)/mixed_classes
endif

$(OUTPUT)/mixed.jar: programs/Mixed.java programs/Compile.java
	$(call msg,JAVAC,,$@)
	$(Q)$(JAVA_HOME)/bin/javac --release 17 -d $(OUTPUT)/mixed_classes $^
	$(Q)$(JAVA_HOME)/bin/jar --create --file $@ -C $(OUTPUT)/mixed_classes .

$(OUTPUT)/mixed.listing: $(OUTPUT)/mixed.jar
	$(Q)$(JAVA_HOME)/bin/javap -c -p $(OUTPUT)/mixed_classes/*.class >$@

$(OUTPUT)/libmixed.so: programs/mixed_jni.c
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -I$(JAVA_HOME)/include -I$(JAVA_HOME)/include/linux -shared -fPIC $< -o $@
