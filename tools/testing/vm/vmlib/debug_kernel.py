# SPDX-License-Identifier: GPL-2.0
"""A small kernel with KASAN, lockdep and the like, from Debian's source."""

import re
import shutil
from pathlib import Path

from . import build_root, cache, host, kernels, linux_source
from .architectures import HOST
from .kernels import Kernel

_FRAGMENTS = (host.CHECKOUT / "tools/testing/vm/debug.config",
              host.CHECKOUT / "tools/testing/selftests/unwind_user/config")

_TOOLS = (*build_root.NATIVE, "bc", "bison", "flex", "python3")


def _options() -> list[str]:
    return [option for fragment in _FRAGMENTS for option in
            re.findall(r"^CONFIG_.*", fragment.read_text(), re.MULTILINE)]


def _build(kernel: Kernel) -> None:
    tree = kernel.root / "source"
    tree.mkdir()
    linux_source.extract(*kernels.source_package(kernel.name), tree)

    def make(*arguments: str) -> None:
        host.run(*build_root.command_prefix(kernel.debian_release, kernel.root,
                                            packages=_TOOLS),
                 "make", host.JOBS, "-C", tree, "LOCALVERSION=-debug",
                 *arguments)

    (tree / "wanted.config").write_text("\n".join(_options()) + "\n")
    make("KCONFIG_ALLCONFIG=wanted.config", "allnoconfig")
    # Kconfig silently drops an option whose dependencies are not met.
    granted = (tree / ".config").read_text().splitlines()
    if refused := [option for option in _options() if option not in granted]:
        raise host.Failure(f"Linux {kernel.name} does not take "
                           + ", ".join(refused))

    make("bzImage", "modules")
    make(f"INSTALL_MOD_PATH={kernel.root}/usr", "DEPMOD=true",
         "modules_install")
    shutil.copy(tree / "arch/x86/boot/bzImage", kernel.image)
    kernel.headers.parent.mkdir()
    kernel.headers.symlink_to(tree)
    kernels.make_modules_disk(kernel)


def get(name: str) -> Kernel:
    def at(root: Path) -> Kernel:
        return Kernel(name, HOST, kernels.debian_release(name), root,
                      debug=True)

    return at(cache.entry(f"debug-kernel-{name}", _options(),
                          f"building debug kernel {name} (30 core-minutes)",
                          lambda root: _build(at(root))))
