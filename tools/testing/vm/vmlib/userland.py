# SPDX-License-Identifier: GPL-2.0
"""The guests' root file systems."""

from collections.abc import Sequence
from pathlib import Path

from . import build_root, cache, cross, debian, host
from .architectures import HOST, Architecture

RELEASES = {"12": "bookworm", "13": "trixie"}

_PACKAGE_LIST = Path(__file__).parents[1] / "guest/packages"
_LIBPYTHON = {"bookworm": "libpython3.11", "trixie": "libpython3.13"}
_SETUP = ('--customize-hook=chroot "$1" useradd -m -s /bin/bash tester',)

# What the packages' scripts would have done.
_FOREIGN_SETUP = """
cd root
cp usr/share/base-passwd/passwd.master etc/passwd
cp usr/share/base-passwd/group.master etc/group
echo tester:x:1000:1000::/home/tester:/bin/bash >>etc/passwd
echo tester:x:1000: >>etc/group
install -d -o 1000 -g 1000 home/tester
mkdir mnt
ln -s mawk usr/bin/awk
cd ..
"""
_COMPILE_PYTHON = """
/usr/bin/python3 -m compileall -q -l "$0"/usr/lib/python3.*/ \
    "$0"/usr/lib/python3.*/{collections,encodings,importlib,json,re,urllib}
"""

_MAKE_DISK = """
mke2fs -t ext4 -O ^has_journal -d root root.ext4 8G
rm -rf root
"""


def default(kernel: str, arch: Architecture) -> str:
    """The release that users of that kernel have.

    The tests and perf are built on the host, so it cannot be an older one.
    Mirrors may list Debian 13's packages for s390x and yet lack them.
    """
    prefers_12 = kernel == "6.1" or arch.name == "s390x"
    return "12" if prefers_12 and host.release() == "bookworm" else "13"


def install(release: str, packages: list[str], directory: Path,
            *options: str) -> None:
    """Make root.ext4 there, with a user, tester."""
    debian.Archive(release).bootstrap(
        packages, directory / "root.tar", *_SETUP, *options)
    # perf is built on the host and embeds its Python, which can stand beside
    # another version.
    (directory / "python/usr/lib").mkdir(parents=True)
    if release != host.release():
        name = _LIBPYTHON[host.release()]
        debian.Archive(host.release()).unpack(
            [name, f"{name}-minimal", f"{name}-stdlib"], directory / "python")
    # fakeroot carries the owners from tar to mke2fs without privilege.
    host.run("fakeroot", "sh", "-ec", f"""
             mkdir root
             tar -xf root.tar -C root --numeric-owner --exclude='./dev/*'
             cp -r python/usr/lib root/usr
             rm -r python root.tar {_MAKE_DISK}""", cwd=directory)


def _native_disk(release: str) -> Path:
    packages = [*debian.read_package_list(_PACKAGE_LIST), _LIBPYTHON[release]]
    return cache.entry("userland", (release, packages, _SETUP),
                       f"installing {release} for the guest",
                       lambda directory: install(release, packages, directory))


def foreign_disk(release: str, arch: Architecture,
                 more_packages: Sequence[str] = ()) -> Path:
    root = cross.root(arch, release, more_packages)

    def fill(directory: Path) -> None:
        host.run("cp", "-al", root, directory / "root")
        host.run(*build_root.command_prefix(release, directory,
                                            packages=build_root.CROSS),
                 "bash", "-ec", _COMPILE_PYTHON, directory / "root")
        host.run("fakeroot", "bash", "-ec", _FOREIGN_SETUP + _MAKE_DISK,
                 cwd=directory)

    return cache.entry(f"userland-{arch.name}", (root, _FOREIGN_SETUP),
                       f"making the {arch.name} guest's disk", fill
                       ) / "root.ext4"


def disk(release: str, arch: Architecture = HOST) -> Path:
    if arch.is_foreign:
        return foreign_disk(release, arch)
    return _native_disk(release) / "root.ext4"
