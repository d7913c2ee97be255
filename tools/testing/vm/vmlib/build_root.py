# SPDX-License-Identifier: GPL-2.0
"""Another Debian release's QEMU, and its compilers."""

from pathlib import Path

from . import cache, debian, host
from .architectures import FOREIGN

# The libraries are for the programs in linux-kbuild, such as objtool.
_FOR_KERNELS = ("gcc", "make", "pahole", "libelf1", "libssl3", "sparse")

NATIVE = (*_FOR_KERNELS, "qemu-system-x86", "qemu-system-arm",
          "qemu-system-s390x",
          *debian.read_package_list(host.CHECKOUT / "scripts/packages/build"))
CROSS = (*_FOR_KERNELS, "python3",
         *(f"gcc-{arch.triplet}" for arch in FOREIGN))


def _directory(release: str, packages: tuple[str, ...]) -> Path:
    def fill(root: Path) -> None:
        tarball = root / "root.tar"
        debian.Archive(release).bootstrap(packages, tarball)
        host.run("tar", "-xf", tarball, "-C", root, "--no-same-owner",
                 "./usr", "./etc")
        tarball.unlink()

    return cache.entry(f"build-root-{release}", packages,
                       f"installing {release}'s build tools", fill)


def command_prefix(release: str, *writable: Path,
                   packages: tuple[str, ...] = NATIVE) -> list[host.Argument]:
    """What to put before a command for it to use this release's programs.

    The checkout and the cache keep their paths, so messages make sense.
    """
    if release == host.release():
        return []
    root = _directory(release, packages)
    return [
        "bwrap", "--die-with-parent", "--setenv", "PATH", "/usr/bin:/usr/sbin",
        "--ro-bind", root / "usr", "/usr", "--ro-bind", root / "etc", "/etc",
        *(word for name in ("bin", "lib", "lib64")
          for word in ("--symlink", f"usr/{name}", f"/{name}")),
        "--dev", "/dev", "--dev-bind-try", "/dev/kvm", "/dev/kvm",
        "--bind", "/proc", "/proc",
        "--tmpfs", "/tmp", "--unsetenv", "TMPDIR",
        "--ro-bind", cache.ROOT, cache.ROOT,
        *(word for path in (host.CHECKOUT, *writable)
          for word in ("--bind", str(path), str(path))),
    ]
