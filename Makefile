# SPDX-License-Identifier: GPL-2.0
#
# Builds, installs and tests the project. "make help" lists the targets.

KDIR ?= /lib/modules/$(shell uname -r)/build
prefix ?= /usr/local
libdir ?= $(prefix)/lib
SUITES ?= host kselftest $(if $(TESTS),,variants stress-short short-foreign)

# make would take these for two paths each, and "rm" for two files.
$(foreach name,CURDIR DESTDIR LINUX prefix libdir,$(if $(word 2,x$($(name))x),\
	$(error $(name) is '$($(name))', but make cannot handle a space in a path)))

# Make these paths absolute, since the module and the pkg-config file store them.
# Not every shell expands "prefix=~/x".
absolute = $(abspath $(patsubst ~/%,$(HOME)/%,$(1)))
override prefix := $(call absolute,$(prefix))
override libdir := $(call absolute,$(libdir))

BUILD := $(CURDIR)/build
VM := tools/testing/vm
VERSION := $(shell cut -sd '"' -f 2 include/unwind_user/version.h)
CONVERTER := $(prefix)/sbin/unwindctl
RELEASE = $(or $(shell cut -sd '"' -f 2 $(KDIR)/include/generated/utsrelease.h), \
	$(error No kernel headers in $(KDIR): install them, or set KDIR))
GUEST_PACKAGES := $(addprefix scripts/packages/,build perf profile guests)

MAKEFLAGS += --no-print-directory

.PHONY: all module tools perf profile docs man deb deps demo pictures compare chains test kselftest \
	test-slow test-runtimes test-readers \
	test-arch test-install test-debug stress fuzz lint bench clean help

all: module tools ## Build the module, unwindctl and the library

module: ## Build the module against KDIR, by default the running kernel's
	+scripts/build-module $(KDIR) $(BUILD)/module/$(RELEASE) \
		CONFIG_UNWIND_USER_CONVERTER=$(CONVERTER)

tools: ## Build unwindctl and the library, which needs no kernel headers
	@mkdir -p $(BUILD)/unwindctl
	$(MAKE) -C tools/unwindctl O=$(BUILD)/unwindctl
	$(MAKE) -C tools/lib O=$(BUILD)/lib

# $(call take_perf,DIR): build/perf-data gets all else that belongs under the prefix.
take_perf = rm -rf build/perf-data && mkdir -p build/perf-data && \
	cp -dR $(1)/libexec $(1)/share build/perf-data && install -v $(1)/bin/sframe-perf build/perf

perf: ## Build build/perf, which has --call-graph sframe, from Debian's source or LINUX
ifdef LINUX
	scripts/build-perf $(call absolute,$(LINUX)) $(BUILD)/perf-tree
	@$(call take_perf,$(BUILD)/perf-tree/files)
else
	@grep -Eqsx 'VERSION_CODENAME=(bookworm|trixie)' /etc/os-release || { echo >&2 \
		"Outside Debian 12 and 13, name a Linux source tree: make perf LINUX=DIR"; exit 1; }
	@scripts/install-packages scripts/packages/perf
	@files=$$($(VM)/cached perf-files) && $(call take_perf,"$$files")
endif

# So that "sudo make install-perf" does not build it again in root's cache.
build/perf: scripts/build-perf $(wildcard $(addprefix tools/perf/,*.patch older/* stacks/*))
	$(MAKE) perf

profile: ## Build sframe-profile (PROFILE_PROTO)
	@$(MAKE) -s -C tools/profile O=$(BUILD)/profile

SPHINX = sphinx-build -q -W --keep-going -d $(BUILD)/doctrees/$@

docs: ## Build the manual in build/html
	@scripts/install-packages scripts/packages/docs scripts/packages/perf
	KERNELDOC=$$($(VM)/cached headers-6.12)/scripts/kernel-doc \
		$(SPHINX) -E -b html Documentation $(BUILD)/html

man: ## Build the manual pages in build/man
	$(SPHINX) -b man Documentation $(BUILD)/man

deb: perf ## Build Debian packages in build/deb
	@scripts/install-packages $(addprefix scripts/packages/,build profile docs deb)
	scripts/build-packages

include scripts/install.mk

deps: ## Install the missing Debian packages for the tests
	@scripts/install-packages $(filter-out %/deb,$(wildcard scripts/packages/*)) \
		$(wildcard tools/testing/host/packages tools/testing/selftests/*/packages)

demo: ## Compare fp and sframe in a guest, and leave flame graphs in build/demo
	@scripts/install-packages $(GUEST_PACKAGES)
	@tools/demo/run build/demo

# A page shows them as plain images, so the script is left out.
pictures: demo ## Remake the README's flame graphs
	for mode in fp sframe; do \
		sed -E -e '1a <!-- SPDX-License-Identifier: GPL-2.0 -->' \
			-e '/^<script/,/^<\/script>/d; /id="(unzoom|search)"/d' \
			-e 's/ on[a-z]+="[^"]*"//g' build/demo/sqlite3-$$mode.svg \
			>Documentation/flame-$$mode.svg || exit; \
	done

compare: ## Count whole stacks in each mode, on ten programs (PROGRAMS, MODES, KERNEL)
	@scripts/install-packages $(GUEST_PACKAGES)
	@mkdir -p build/compare
	@cp -r tools/bench/compare.py $(addprefix tools/demo/,recorder.py whole_stacks.py workloads) \
		build/compare
	@$(VM)/run --no-module --dir build/compare $(KERNEL:%=--kernel=%) -- \
		python3 -B compare.py $(PROGRAMS:%=--program=%) $(MODES:%=--mode=%)

chains: ## Count right, cut and wrong stacks where the chain is known (PROGRAMS, MODES)
	@scripts/install-packages $(GUEST_PACKAGES) tools/bench/chains/packages
	@mkdir -p build/chains
	@$(MAKE) -s -C tools/bench/chains O=$(CURDIR)/build/chains
	@cp $(addprefix tools/bench/,chains.py compare.py) \
		$(addprefix tools/demo/,recorder.py whole_stacks.py) build/chains
	@$(VM)/run --no-module --dir build/chains -- \
		python3 -B chains.py $(PROGRAMS:%=--program=%) $(MODES:%=--mode=%)

test: deps ## Run the host tests and the kselftests (SUITES, KERNELS, TESTS)
	@scripts/binutils --notice
	@scripts/run-tests $(SUITES) $(KERNELS:%=--kernel=%) $(TESTS:%=--test=%)

kselftest: SUITES = kselftest
kselftest: test ## Run the kselftests alone (KERNELS, TESTS)

test-slow: SUITES = slow
test-slow: test ## Run the kselftests that take minutes (KERNELS)

test-runtimes: SUITES = runtimes
test-runtimes: test ## Try each JDK and Python, here and in guests; needs micromamba
	@RUNTIMES=all $(MAKE) -C tools/testing/host O=$(BUILD)/host-tests run_tests ONLY=runtimes

test-readers: ## Open sframe-profile's files in Chromium, speedscope and samply
	@scripts/install-packages $(GUEST_PACKAGES) tools/testing/readers/packages
	@tools/testing/readers/run

test-arch: SUITES = $(or $(ARCHS),arm64 s390x)
test-arch: test ## Run the tests on each arm64 and s390x kernel (ARCHS, KERNELS, TESTS)

test-install: deps deb ## Try the packages and a clone in clean guests, and the graft
	@scripts/install-packages tools/testing/install/packages
	@tools/testing/install/build_debs
	@scripts/run-tests install install-foreign

test-debug: SUITES = kselftest --debug
test-debug: test ## Run the kselftests under KASAN, lockdep and kmemleak (KERNELS, TESTS)

stress: deps ## Run the long stress, then the short one under KASAN (KERNELS)
	@scripts/run-tests stress-long $(KERNELS:%=--kernel=%)
	@scripts/run-tests stress-short --debug $(KERNELS:%=--kernel=%)

fuzz: deps ## Fuzz each reader of untrusted input for 15 minutes (SECONDS_EACH)
	@$(MAKE) -C tools/testing/host/fuzz O=$(BUILD)/fuzz run

lint: deps ## Run the linters
	@scripts/lint

bench: ## Measure costs, each beside its peer (PARTS, KERNEL)
	@scripts/install-packages $(GUEST_PACKAGES) tools/bench/packages
	@KERNEL=$(KERNEL) tools/bench/run $(PARTS)

clean: ## Remove build/; downloads and images stay in the cache
	rm -rf $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18
