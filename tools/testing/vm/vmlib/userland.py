# SPDX-License-Identifier: GPL-2.0
"""The guests' root file system."""

from pathlib import Path

from . import cache, debian, host

_PACKAGE_LIST = Path(__file__).parents[1] / "guest/packages"
_SETUP = ('--customize-hook=chroot "$1" useradd -m -s /bin/bash tester',)


def disk() -> Path:
    """An image of the host's release, so that host-built programs run."""
    packages = sorted(word for line in _PACKAGE_LIST.read_text().splitlines()
                      for word in line.partition("#")[0].split())

    def fill(directory: Path) -> None:
        debian.Archive(host.release()).bootstrap(
            packages, directory / "root.tar", *_SETUP)
        # fakeroot carries the owners from tar to mke2fs without privilege.
        host.run("fakeroot", "sh", "-ec", """
                 mkdir root
                 tar -xf root.tar -C root --numeric-owner --exclude='./dev/*'
                 mke2fs -t ext4 -O ^has_journal -d root root.ext4 8G
                 rm -rf root root.tar""", cwd=directory)

    return cache.entry("userland", (host.release(), packages, _SETUP),
                       "installing the guest's Debian", fill) / "root.ext4"
