# SPDX-License-Identifier: GPL-2.0
"""A Debian that has what our installation needs, but nothing of ours."""

from pathlib import Path

from . import cache, debian, host, kernels, userland
from .architectures import Architecture

# Each release's own kernel, and another flavour for DKMS to meet later.
KERNELS = {"bookworm": "6.1", "trixie": "6.12"}
_SECOND_KERNEL = "linux-image-cloud-amd64 linux-headers-cloud-amd64"

_PACKAGE_LISTS = (Path(__file__).parents[1] / "guest/clean-packages",
                  host.CHECKOUT / "scripts/packages/build")

# The guest has no network, so the second kernel's packages wait in a folder.
_DOWNLOAD = (
    '--customize-hook=chroot "$1" sh -c "'
    "mkdir -p /opt/second-kernel/partial && "
    "apt-get install --yes --download-only --no-install-recommends "
    f'-o Dir::Cache::archives=/opt/second-kernel {_SECOND_KERNEL}"')

_SETUP = (
    "--customize-hook=echo 'tester ALL=NOPASSWD: ALL' >\"$1/etc/sudoers.d/t\"",
    "--customize-hook=echo '127.0.0.1 localhost guest' >\"$1/etc/hosts\"",
    # Guests boot from our own initramfs, and making another takes minutes.
    '--essential-hook=chroot "$1" dpkg-divert --no-rename /usr/sbin/mktirfs '
    '&& ln -s /bin/true "$1/usr/sbin/mktirfs"',
)


def disk(release: str, arch: Architecture) -> Path:
    kernel = kernels.get(KERNELS[release], arch).release
    if arch.is_foreign:
        return userland.foreign_disk(
            release, arch, ["dpkg", "dkms", "gcc", f"linux-headers-{kernel}"])

    packages = [*(package for path in _PACKAGE_LISTS
                  for package in debian.read_package_list(path)),
                f"linux-image-{kernel}", f"linux-headers-{kernel}"]
    options = (*_SETUP, _DOWNLOAD)
    made = cache.entry(
        "clean-system", (packages, options), f"installing a clean {release}",
        lambda directory: userland.install(release, packages, directory,
                                           *options))
    return made / "root.ext4"
