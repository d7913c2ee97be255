# SPDX-License-Identifier: GPL-2.0
"""Debian's unpatched generic kernels, with their modules and headers."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian, host
from .architectures import HOST, Architecture

# Each kernel's suite, and the common ending of its meta packages' names.
_SOURCES = {
    "x86_64": {
        "6.1": ("bookworm", "amd64"),
        "6.12": ("trixie", "amd64"),
        "latest": (debian.NEWEST.suite, "amd64"),
    },
    "arm64": {
        "6.1": ("bookworm", "arm64"),
        "6.12": ("trixie", "arm64"),
        "latest": (debian.NEWEST.suite, "arm64"),
    },
    "s390x": {
        "6.1": ("bookworm", "s390x"),
        "6.12": ("trixie", "s390x"),
    },
}
NAMES = tuple(_SOURCES[HOST.name])

# Drivers for what no guest has. Without them depmod is quick enough to run for
# every boot.
_UNUSED_MODULES = re.compile(
    r"sound/|net/|drivers/(?!virtio/|block/|char/virtio|s390/)")

_KERNEL_PACKAGE = re.compile(
    r"linux-(image|binary|modules|base|headers|kbuild)-\d")


@dataclass(frozen=True)
class Kernel:
    name: str
    architecture: Architecture
    debian_release: str
    root: Path
    debug: bool = False

    @property
    def modules(self) -> Path:
        directory, = self.root.glob("usr/lib/modules/*")
        return directory

    @property
    def release(self) -> str:
        """As uname -r prints it."""
        return self.modules.name

    @property
    def image(self) -> Path:
        return self.modules / "vmlinuz"

    @property
    def headers(self) -> Path:
        return self.root / f"usr/src/linux-headers-{self.release}"

    @property
    def modules_disk(self) -> Path:
        """A file system that holds the kernel's own modules."""
        return self.root / "modules.ext4"


def _packages(archive: debian.Archive, flavour: str) -> set[str]:
    """The versioned packages of a kernel, or those of a meta package today."""
    pending = [f"linux-image-{flavour}", f"linux-headers-{flavour}"]
    found = set(filter(_KERNEL_PACKAGE.match, pending))
    while pending:
        new = set(filter(_KERNEL_PACKAGE.match,
                         archive.dependencies(pending.pop()))) - found
        found |= new
        pending += new
    return found


def _source(name: str, arch: Architecture) -> tuple[debian.Archive, str]:
    if name not in _SOURCES[arch.name]:
        raise host.Failure(f"there is no kernel '{name}' for {arch.name}, "
                           "only " + " and ".join(_SOURCES[arch.name]))
    suite, flavour = _SOURCES[arch.name][name]
    return debian.Archive(suite, arch.debian), flavour


def newest(arch: Architecture) -> str:
    return list(_SOURCES[arch.name])[-1]


def debian_release(name: str, arch: Architecture = HOST) -> str:
    return _source(name, arch)[0].release


def source_package(name: str) -> tuple[debian.Archive, str]:
    archive = _source(name, HOST)[0]
    if archive == debian.NEWEST:
        return archive, archive.dependencies("linux-source")[0]
    return archive, f"linux-source-{name}"


def make_modules_disk(kernel: Kernel) -> None:
    host.run("mke2fs", "-t", "ext4", "-O", "^has_journal", "-d",
             kernel.modules / "kernel", kernel.modules_disk, "512M")


def _unpack_flavour(archive: debian.Archive, flavour: str, root: Path) -> None:
    packages = _packages(archive, flavour)
    # These programs run on the host.
    kbuild = {name for name in packages if name.startswith("linux-kbuild")}
    archive.unpack(packages - kbuild, root)
    debian.Archive(archive.suite).unpack(kbuild, root)


def _unpack(kernel: Kernel) -> None:
    """A mirror may list kernels of a rare architecture that it lacks."""
    archive, flavour = _source(kernel.name, kernel.architecture)
    try:
        _unpack_flavour(archive, flavour, kernel.root)
        return
    except host.Failure as failure:
        first_failure = failure

    series = re.escape(kernel.name)
    images = archive.search(f"^linux-image-{series}\\.[^-]*-{flavour}$")
    for image in sorted(images, reverse=True, key=lambda name: [
            int(number) for number in re.findall(r"\d+", name)]):
        with suppress(host.Failure):
            _unpack_flavour(archive, image.removeprefix("linux-image-"),
                            kernel.root)
            return
    raise first_failure


def _install(kernel: Kernel) -> None:
    root = kernel.root

    # Older packages use /lib and /boot; give all the newest one's layout.
    _unpack(kernel)
    if (root / "lib/modules").exists():
        (root / "lib/modules").rename(root / "usr/lib/modules")
    for image in root.glob("boot/vmlinuz-*"):
        image.rename(kernel.image)

    makefile = kernel.headers / "Makefile"
    makefile.write_text(
        makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))

    modules = kernel.modules / "kernel"
    for module in modules.rglob("*.ko*"):
        if _UNUSED_MODULES.match(str(module.relative_to(modules))):
            module.unlink()
    host.run("find", kernel.modules, "-name", "*.ko.xz",
             "-exec", "unxz", "{}", "+")
    make_modules_disk(kernel)


def get(name: str, arch: Architecture = HOST) -> Kernel:
    def at(root: Path) -> Kernel:
        return Kernel(name, arch, debian_release(name, arch), root)

    return at(cache.entry(f"kernel-{arch.name}-{name}",
                          (_source(name, arch), _UNUSED_MODULES.pattern),
                          f"fetching kernel {name} for {arch.name}",
                          lambda root: _install(at(root))))
