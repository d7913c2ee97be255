# SPDX-License-Identifier: GPL-2.0
"""The guests' architectures, by the names that each tool has for them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    name: str
    debian: str
    gnu: str
    linux: str
    machine: str
    cpu: str
    console: str
    virtio_bus: str
    tcg_threads: str = "multi"

    @property
    def triplet(self) -> str:
        return f"{self.gnu}-linux-gnu"

    @property
    def is_foreign(self) -> bool:
        return self != HOST


# Spare devices and a fifth level of page tables slow emulation down.
HOST = Architecture("x86_64", "amd64", "x86_64", "x86",
                    "q35,sata=off,smbus=off,smm=off", "max,la57=off", "ttyS0",
                    "pci")
# The standard cipher for pointer authentication is slow too. SVE's shortest
# vectors are enough to change the signal frame. With a thread for each CPU,
# QEMU can translate an instruction just as the kernel patches it, and keep the
# old one: a tracepoint that has been enabled then never fires.
_ARM64 = Architecture("arm64", "arm64", "aarch64", "arm64",
                      "virt,gic-version=3",
                      "max,pauth-impdef=on,sve128=on,sme=off", "ttyAMA0",
                      "pci", tcg_threads="single")
_S390X = Architecture("s390x", "s390x", "s390x", "s390", "s390-ccw-virtio",
                      "qemu", "ttysclp0", "ccw")

FOREIGN = (_ARM64, _S390X)
BY_NAME = {arch.name: arch for arch in (HOST, *FOREIGN)}
