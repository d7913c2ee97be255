# SPDX-License-Identifier: GPL-2.0
# What selftest needs. Its call chain is a shared object, which unwindctl holds as bytes.

selftest_objects := $(patsubst %.c,$(O)/%.o,$(filter-out %/chain.c,$(wildcard selftest/*.c)))

objects += $(selftest_objects)
generated += $(O)/selftest/chain.so $(O)/selftest/chain_bytes.h
# Both are part of libc since glibc 2.34.
libraries += -pthread -ldl

# Of the builder's flags the chain takes only those for the target, and for the protection of
# return addresses, which a walk has to cope with. Its own come last, and so win.
chain_cflags := $(filter -m% --sysroot=% --target=% -B% -fcf-protection%,$(CFLAGS)) \
		-O1 -fomit-frame-pointer -fasynchronous-unwind-tables -fno-optimize-sibling-calls \
		$(if $(filter s390x-%,$(shell $(CC) -dumpmachine)),-mno-backchain)

$(O)/unwindctl: $(selftest_objects)
$(selftest_objects): selftest.mk | $(O)/selftest
$(O)/selftest/workload.o: $(O)/selftest/chain_bytes.h
$(O)/selftest/workload.o: private own_cflags += -I$(O)/selftest

$(O)/selftest/chain.so: selftest/chain.c selftest/chain.h selftest.mk | $(O)/selftest
	$(CC) $(own_cflags) $(chain_cflags) -fPIC -shared -static-libgcc -pthread -s -o $@ $<

$(O)/selftest/chain_bytes.h: $(O)/selftest/chain.so
	od -An -v -tu1 $< >$@.tmp
	sed 's/[0-9][0-9]*/&,/g' $@.tmp >$@
	$(RM) $@.tmp

$(O)/selftest:
	mkdir -p $@
