# SPDX-License-Identifier: GPL-2.0
"""What this checkout adds to a guest, built afresh for each boot."""

import shutil
from pathlib import Path

from . import build_root, cache, cross, host, module, perf
from .architectures import Architecture
from .kernels import Kernel


def _destination(root: Path, name: str) -> Path:
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def install_modules(kernel: Kernel, root: Path) -> None:
    """Install our modules, with an index that covers the kernel's too."""
    modules = root / "usr/lib/modules" / kernel.release
    (modules / "updates").mkdir(parents=True)
    output = module.directory(kernel)
    with cache.locked(output, quiet=True):
        if not output.exists():
            host.progress(f"building the module for {kernel.release}...")
        for path in (module.build(kernel, output),
                     *module.build_test_modules(kernel)):
            shutil.copy(path, modules / "updates")

    for path in kernel.modules.glob("modules.*"):
        shutil.copy(path, modules)
    # The guest mounts the kernel's own modules here.
    (modules / "kernel").symlink_to(kernel.modules / "kernel")
    host.run("depmod", "--basedir", root / "usr", kernel.release)
    (modules / "kernel").unlink()


def install_perf(arch: Architecture, root: Path) -> None:
    prefix = root / "usr/local"
    shutil.copytree(perf.files(arch), prefix, symlinks=True,
                    dirs_exist_ok=True)
    (prefix / "bin/perf").hardlink_to(prefix / "bin/sframe-perf")


def install_profile(root: Path) -> None:
    host.run("make", "-C", host.CHECKOUT, "install-profile", f"DESTDIR={root}",
             "prefix=/usr/local", f"BUILD={root}/build")
    shutil.rmtree(root / "build")


def install_unwindctl(arch: Architecture, release: str, root: Path) -> None:
    """Build it as the guest's own release would, with that one's libraries."""
    output = host.BUILD / f"unwindctl-{arch.name}-{release}"
    packages = build_root.CROSS if arch.is_foreign else build_root.NATIVE
    with cache.locked(output, quiet=True):
        output.mkdir(exist_ok=True)
        host.run(*build_root.command_prefix(release, packages=packages),
                 "make", host.JOBS, "-C", host.CHECKOUT / "tools/unwindctl",
                 f"O={output}", *cross.make_arguments(arch, release))
        shutil.copy(output / "unwindctl",
                    _destination(root, "usr/sbin/unwindctl"))
