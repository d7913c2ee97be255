# SPDX-License-Identifier: GPL-2.0
# Programs whose stacks run through generated code, Go, and libraries' assembly.

TEST_GEN_FILES += sample_jit lua_traces go_calls
TEST_FILES += programs/nested_calls.js

# By the sample's own Makefile, so that it is tested too.
$(OUTPUT)/sample_jit: $(addprefix $(UNWIND_USER_TOP)/samples/jit/,jit.c Makefile) $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)mkdir -p $@.build
	$(Q)$(MAKE) -B -C $@.build -f $(<D)/Makefile --eval="vpath %.c $(<D)" CFLAGS="$(CFLAGS)"
	$(Q)cp $@.build/jit $@

$(OUTPUT)/lua_traces: programs/lua_traces.c
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -no-pie $< -l:libluajit-5.1.a -lm -o $@

$(OUTPUT)/go_calls: $(wildcard programs/go_calls/*)
	$(call msg,GO,,$@)
	$(Q)cd programs/go_calls && GOCACHE=$(OUTPUT)/go-cache CGO_ENABLED=1 \
		go build -buildvcs=false -o $@

$(OUTPUT)/crypto_test: LDLIBS += -lcrypto -lgcrypt
