# SPDX-License-Identifier: GPL-2.0
#
# What the top Makefile installs, and where.

.PHONY: install install-tools install-perf install-profile install-man uninstall uninstall-tools

includedir := $(prefix)/include
mandir := $(prefix)/share/man
completiondir := $(prefix)/share/bash-completion/completions

MODULE_IN = /lib/modules/$(1)/updates/unwind_user.ko
# Not perf-something, which perf would take for a subcommand.
PERF := $(prefix)/bin/sframe-perf
TIPS := $(prefix)/share/sframe-perf/tips.txt
PERF_HELPERS := $(prefix)/libexec/sframe-perf
PROFILE := $(prefix)/bin/sframe-profile
PROFILE_HOME := $(prefix)/share/sframe-profile
UNIT := $(prefix)/lib/systemd/system/sframe-profile.service
PKG_CONFIG_FILE := $(libdir)/pkgconfig/unwind_user.pc
TOOLS := $(CONVERTER) $(completiondir)/unwindctl $(PKG_CONFIG_FILE) \
	 $(addprefix $(libdir)/libunwind_user,.so.0 .so .a) \
	 $(addprefix $(includedir)/,unwind_user.h linux/unwind_user_prctl.h \
				     linux/unwind_user_perf.h)
PAGES := man1/sframe-perf.1 man1/sframe-profile.1 \
	 man3/unwind_user_backtrace.3 man7/unwind_user.7 man8/unwindctl.8

# A user's PATH may lack these programs, and distributions keep them in different places.
WITH_SBIN := PATH="$$PATH:/usr/sbin:/sbin"
DEPMOD = $(WITH_SBIN) depmod
# The loader's cache is root's, and a staged tree has none.
LDCONFIG = $(if $(DESTDIR)$(filter-out 0,$(shell id -u)),,$(WITH_SBIN) ldconfig)

# $(call remove,FILES,DIRECTORIES): the directories too, in order, if that leaves them empty.
define remove
rm -f $(addprefix $(DESTDIR),$(1))
@for directory in $(addprefix $(DESTDIR),$(2)); do \
	[ ! -d $$directory ] || rmdir --ignore-fail-on-non-empty $$directory || exit; \
done
endef

install: module install-tools ## Install the module and the tools (DESTDIR, prefix, KDIR)
	install -Dm 644 $(BUILD)/module/$(RELEASE)/unwind_user.ko \
		$(DESTDIR)$(call MODULE_IN,$(RELEASE))
	$(if $(DESTDIR),,$(DEPMOD) $(RELEASE))

install-tools: tools ## Install unwindctl and the library alone (DESTDIR, prefix, libdir)
	install -D $(BUILD)/unwindctl/unwindctl $(DESTDIR)$(CONVERTER)
	install -Dm 644 tools/unwindctl/cmd/completion.bash $(DESTDIR)$(completiondir)/unwindctl
	install -Dm 644 -t $(DESTDIR)$(includedir) tools/lib/unwind_user.h
	install -Dm 644 -t $(DESTDIR)$(includedir)/linux include/uapi/linux/*.h
	install -Dm 644 -t $(DESTDIR)$(libdir) $(addprefix $(BUILD)/lib/libunwind_user,.so.0 .a)
	ln -sf libunwind_user.so.0 $(DESTDIR)$(libdir)/libunwind_user.so
	sed -e 's|@libdir@|$(libdir)|; s|@includedir@|$(includedir)|' \
		-e 's|@version@|$(VERSION)|' tools/lib/unwind_user.pc.in | \
		install -Dm 644 /dev/stdin $(DESTDIR)$(PKG_CONFIG_FILE)
	$(LDCONFIG)

install-perf: build/perf ## Install that perf as sframe-perf, beside the system's
	install -D $< $(DESTDIR)$(PERF)
	cd build/perf-data && find . -type f | while read -r file; do \
		if [ -x $$file ]; then mode=755; else mode=644; fi; \
		install -Dm $$mode $$file $(abspath $(DESTDIR)$(prefix))/$$file || exit; \
	done
	ln -sf ../../bin/sframe-perf $(DESTDIR)$(PERF_HELPERS)/perf

install-profile: profile ## Install sframe-profile and its systemd unit, which stays off
	install -Dm 644 -t $(DESTDIR)$(PROFILE_HOME)/sframe_profile \
		$(BUILD)/profile/sframe_profile/*.py
	install -D -t $(DESTDIR)$(PROFILE_HOME) $(BUILD)/profile/sframe-profile
	install -d $(DESTDIR)$(prefix)/bin
	ln -sf ../share/sframe-profile/sframe-profile $(DESTDIR)$(PROFILE)
	sed 's|@bindir@|$(prefix)/bin|' tools/profile/sframe-profile.service | \
		install -Dm 644 /dev/stdin $(DESTDIR)$(UNIT)

install-man: man ## Install the manual pages
	for page in $(PAGES); do \
		install -Dm 644 $(BUILD)/man/$${page#*/} $(DESTDIR)$(mandir)/$$page || exit; \
	done

uninstall-tools: ## Remove all that was installed under prefix
	rm -rf $(DESTDIR)$(PERF_HELPERS) $(DESTDIR)$(PROFILE_HOME)
	$(call remove,$(PROFILE) $(UNIT),$(dir $(UNIT)) $(prefix)/lib/systemd)
	$(call remove,$(TOOLS) $(PERF) $(TIPS) $(completiondir)/sframe-perf $(PAGES:%=$(mandir)/%),\
		$(dir $(TIPS) $(PKG_CONFIG_FILE) $(PAGES:%=$(mandir)/%)) $(includedir)/linux \
		$(completiondir) $(dir $(completiondir)))
	$(LDCONFIG)

# The headers of a kernel may be gone by now, so search /lib/modules and ignore KDIR.
installed = $(patsubst $(DESTDIR)$(call MODULE_IN,%),%,$(wildcard $(DESTDIR)$(call MODULE_IN,*)))

uninstall: uninstall-tools ## Remove that, and the module from each kernel
	$(call remove,$(foreach release,$(installed),$(call MODULE_IN,$(release))),\
		$(installed:%=/lib/modules/%/updates))
	$(if $(DESTDIR),,$(foreach release,$(installed),$(DEPMOD) $(release) &&) true)
