# SPDX-License-Identifier: GPL-2.0
"""Debian for another architecture, and compilers that build against it.

The host cannot run these packages' scripts, so they are only unpacked.
"""

import os
import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import cache, debian, host
from .architectures import Architecture

_PACKAGE_LIST = Path(__file__).parents[1] / "guest/foreign-packages"
_BINUTILS = ("ar", "as", "ld", "nm", "objcopy", "objdump", "readelf", "strip")


def _merge_usr(root: Path) -> None:
    for name in ("bin", "sbin", "lib"):
        if (root / name).is_symlink():
            continue
        if (root / name).is_dir():
            host.run("cp", "-aln", root / name, root / "usr")
            shutil.rmtree(root / name)
        (root / name).symlink_to(f"usr/{name}")


def _make_links_relative(root: Path) -> None:
    """An absolute one would lead the host's tools out of the tree."""
    for name in host.run("find", root, "-lname", "/*").splitlines():
        link = Path(name)
        target = root / link.readlink().relative_to("/")
        link.unlink()
        link.symlink_to(os.path.relpath(target, link.parent))


def root(arch: Architecture, release: str | None = None,
         more_packages: Sequence[str] = ()) -> Path:
    """A guest's files, and those to link with; by default the host's."""
    suite = release or host.release()
    wanted = debian.read_package_list(_PACKAGE_LIST) + list(more_packages)

    def fill(directory: Path) -> None:
        archive = debian.Archive(suite, arch.debian)
        # Debian 12 has no Zydis for s390x.
        optional = archive.search("^libzydis-dev$")
        archive.unpack(archive.with_dependencies(wanted + optional),
                       directory / "root")
        _merge_usr(directory / "root")
        _make_links_relative(directory / "root")

    return cache.entry(f"root-{arch.name}", (suite, wanted),
                       f"fetching {suite} for {arch.name}", fill) / "root"


def _write_tools(arch: Architecture, sysroot: Path, directory: Path) -> None:
    for name in _BINUTILS:
        host.write_wrapper(directory / name, f"{arch.triplet}-{name}")
    for name in ("gcc", "g++"):
        host.write_wrapper(directory / name, f"{arch.triplet}-{name}",
                           f"--sysroot={sysroot}")
    host.write_wrapper(
        directory / "pkg-config", "env", f"PKG_CONFIG_SYSROOT_DIR={sysroot}",
        f"PKG_CONFIG_LIBDIR={sysroot}/usr/lib/{arch.triplet}/pkgconfig",
        "pkg-config")

    specs = sysroot / f"usr/lib/{arch.gnu}-linux-musl/musl-gcc.specs"
    (directory / specs.name).write_text(
        re.sub("/usr/", lambda _: f"{sysroot}/usr/", specs.read_text()))
    host.write_wrapper(directory / "musl-gcc", f"{arch.triplet}-gcc",
                       "-specs", directory / specs.name)


def tools(arch: Architecture, release: str | None = None) -> Path:
    """A directory of gcc, ld and so on; with a slash, a CROSS_COMPILE."""
    if not shutil.which(f"{arch.triplet}-gcc"):
        raise host.Failure(f"{arch.triplet}-gcc is missing; try 'make deps'")
    sysroot = root(arch, release)
    return cache.entry(f"cross-{arch.name}", (sysroot, _BINUTILS),
                       f"setting up the {arch.name} compiler",
                       partial(_write_tools, arch, sysroot))


def make_arguments(arch: Architecture,
                   release: str | None = None) -> list[str]:
    """For a Makefile that follows the kernel's conventions."""
    if not arch.is_foreign:
        return []
    return [f"ARCH={arch.linux}", f"CROSS_COMPILE={tools(arch, release)}/"]
