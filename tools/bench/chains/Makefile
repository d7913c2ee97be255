# SPDX-License-Identifier: GPL-2.0
#
# make O=ABSDIR builds the programs there, with copies of the libraries that guests lack. A program
# that is stripped has a twin, NAME.symbols, by which its frames are named.

CFLAGS := -O2 -Wall -fno-optimize-sibling-calls -fno-builtin
LDFLAGS := -Wl,-z,now,-rpath,'$$ORIGIN/lib',--disable-new-dtags

# With frame pointers in the caller, a walk that follows them blindly drops a frame.
libraries := pcre2 llvm luajit openblas x264 fiber
sorts := i386 debug_frame no_sections.symbols

all: $(addprefix $(O)/,$(libraries) $(sorts) no_sections go go.symbols trampolines.py)

$(libraries:%=$(O)/%): CFLAGS += -fno-omit-frame-pointer
$(O)/pcre2: LDLIBS := -lpcre2-8
$(O)/llvm: LDLIBS = $(shell llvm-config --cppflags --ldflags --libs)
$(O)/luajit: LDLIBS := -lluajit-5.1
$(O)/openblas: LDLIBS := -lopenblas
$(O)/x264: LDLIBS := -lx264
$(O)/fiber: LDLIBS := -lboost_context -lstdc++

# Only gcc-multilib has a 32-bit libgcc, and it conflicts with cross compilers.
$(O)/i386: LDLIBS := -m32 -no-pie -nostdlib -l:crt1.o -lc \
		     -idirafter /usr/include/$(shell $(CC) -print-multiarch)
$(O)/debug_frame: CFLAGS += -g -gz -fno-asynchronous-unwind-tables
$(O)/no_sections.symbols: LDFLAGS := -static

$(patsubst %,$(O)/%,$(filter-out fiber,$(libraries))): $(O)/%: %.c
$(O)/fiber: fiber.cc
$(sorts:%=$(O)/%): sort.c

$(addprefix $(O)/,$(libraries) $(sorts)): main.c chains.h Makefile
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.c %.cc,$^) $(LDLIBS) -o $@
	mkdir -p $(O)/lib
	ldd $@ 2>/dev/null | awk '$$2 == "=>" && $$1 !~ /^lib(c|m|gcc_s|stdc\+\+)\./ { print $$3 }' | \
		grep -v '^$(O)/' | xargs -r cp -u -t $(O)/lib

# Clears e_shoff, and then e_shnum and e_shstrndx.
$(O)/no_sections: $(O)/no_sections.symbols
	cp $< $@
	dd if=/dev/zero of=$@ bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of=$@ bs=1 seek=60 count=4 conv=notrunc status=none

$(O)/go.symbols: scheduler.go
	GOCACHE=$(O)/go-cache CGO_ENABLED=0 go build -o $@ $<

$(O)/go: $(O)/go.symbols
	strip $< -o $@

$(O)/%.py: %.py
	cp $< $@

.PHONY: all
