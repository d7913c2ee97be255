# SPDX-License-Identifier: GPL-2.0
"""Build unwind_user.ko, and the selftests' module, for a guest kernel."""

from collections.abc import Sequence
from pathlib import Path

from . import build_root, host
from .kernels import Kernel

_TEST_MODULES = (host.CHECKOUT
                 / "tools/testing/selftests/unwind_user/test_modules")


def directory(kernel: Kernel) -> Path:
    """Where the module is built. Hold its lock to build or read there."""
    suffix = "-debug" if kernel.debug else ""
    name = f"{kernel.architecture.name}-{kernel.name}{suffix}"
    return host.BUILD / f"module/{name}"


def _toolchain(kernel: Kernel) -> list[host.Argument]:
    """What to put before make for it to use the kernel's own compiler."""
    arch = kernel.architecture
    if not arch.is_foreign:
        return build_root.command_prefix(kernel.debian_release)

    return [*build_root.command_prefix(kernel.debian_release,
                                       packages=build_root.CROSS),
            "env", f"CROSS_COMPILE={arch.triplet}-"]


def build(kernel: Kernel, output: Path, make_arguments: Sequence[str] = (),
          show_output: bool = False) -> Path:
    host.run(*_toolchain(kernel), host.CHECKOUT / "scripts/build-module",
             kernel.headers, output, host.JOBS, *make_arguments,
             show_output=show_output)
    return output / "unwind_user.ko"


def build_test_modules(kernel: Kernel) -> list[Path]:
    """Build the selftests' users of our API, against the built module."""
    if not (_TEST_MODULES / "Kbuild").exists():
        return []
    ours = directory(kernel)
    output = Path(f"{ours}-tests")
    host.run("rsync", "-a", f"{_TEST_MODULES}/", output)
    # kbuild does not notice that the versions of our symbols have changed.
    (output / "Module.symvers").unlink(missing_ok=True)
    host.run(*_toolchain(kernel),
             "make", host.JOBS, "-C", kernel.headers, f"M={output}",
             f"KBUILD_EXTRA_SYMBOLS={ours}/Module.symvers",
             f"UNWIND_USER_INCLUDE={ours}/include", "modules")
    return sorted(output.glob("*.ko"))
