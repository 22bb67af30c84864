# SPDX-License-Identifier: GPL-2.0
# Kbuild describes the module; this file is for people. Only "modules" uses
# KDIR. The tests, the demo and the benchmark run in QEMU, on KERNELS.

KDIR ?= /lib/modules/$(shell uname -r)/build
VM := selftests/vm
PACKAGING := tools/packaging

modules:
	@test -d "$(KDIR)" || { echo "No kernel headers in $(KDIR):" \
		"install this kernel's headers, or set KDIR." >&2; exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

tools:
	$(MAKE) -C tools

# These scripts read DESTDIR, PREFIX, UNITDIR and PACKAGES from the environment.
install: tools
	@$(PACKAGING)/install

uninstall:
	@$(PACKAGING)/install --remove

deb rpm:
	@$(PACKAGING)/build $@

demo:
	@$(VM)/deps demo
	@$(VM)/run -k $(or $(firstword $(KERNELS)),6.1) -M brd -M crc32c_generic -M ext4 \
		-p dd -p flock -p fsfreeze -p mkfs.ext4 -- selftests/demo.sh

test test-all:
	@$(VM)/deps $@
	@$(VM)/suite $(if $(filter test-all,$@),--all) $(KERNELS)

stress:
	@$(VM)/deps stress
	@selftests/stress/run $(KERNELS)

incidents:
	@$(VM)/deps incidents
	@selftests/incidents/run $(KERNELS)

bench:
	@$(VM)/deps bench
	@selftests/bench/run $(BENCH)

lint:
	@$(VM)/deps lint
	@selftests/lint $(LINTERS)

clean:
	@$(VM)/clean

.PHONY: modules tools install uninstall deb rpm demo test test-all stress incidents bench lint clean
