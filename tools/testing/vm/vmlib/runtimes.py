# SPDX-License-Identifier: GPL-2.0
"""JDKs and Pythons, each on a disk that a guest gets on request."""

import shutil
from pathlib import Path

from . import cache, conda, debian, host
from .architectures import HOST, Architecture

# Debian 13's need its userland.
_DEBIAN_JDKS = {"jdk17": "bookworm", "jdk21": "trixie", "jdk25": "trixie"}

_CONDA = {
    "conda-jdk21": ("openjdk=21",),
    "conda-jdk25": ("openjdk=25",),
    **{f"python3.{minor}": (f"python=3.{minor}",) for minor in range(8, 16)},
    "python3.14t": ("python=3.14=*t",),
    "py-spy": ("py-spy",),
    "webapp": ("python=3.12", "flask", "gunicorn", "numpy"),
}

NAMES = (*_DEBIAN_JDKS, *_CONDA)


def _unpack_jdk(name: str, arch: Architecture, files: Path) -> None:
    package = f"openjdk-{name.removeprefix('jdk')}"
    root = files.with_name("root")
    debian.Archive(_DEBIAN_JDKS[name], arch.debian).unpack(
        [f"{package}-jre-headless", f"{package}-jdk-headless"], root)
    home, = (root / "usr/lib/jvm").glob(f"java-{name[3:]}-openjdk-*")
    # Its settings are links to /etc.
    for link in filter(Path.is_symlink, list(home.rglob("*"))):
        target = root / str(link.readlink()).lstrip("/")
        if link.readlink().is_absolute():
            link.unlink()
            if target.is_file():
                shutil.copy(target, link)
    home.rename(files)
    shutil.rmtree(root)


def directory(name: str, arch: Architecture = HOST) -> Path:
    """It has bin/java, bin/python3 or the like."""
    def fill(entry: Path) -> None:
        if name in _DEBIAN_JDKS:
            _unpack_jdk(name, arch, entry / "files")
        else:
            conda.install(_CONDA[name], entry / "files", arch)

    return cache.entry(f"runtime-{name}-{arch.name}", _CONDA.get(name),
                       f"fetching {name} for {arch.name}", fill) / "files"


def disk(name: str, arch: Architecture) -> Path:
    files = directory(name, arch)

    def fill(entry: Path) -> None:
        host.run("mke2fs", "-t", "ext4", "-O", "^has_journal", "-d", files,
                 entry / "runtime.ext4", "2G")

    return cache.entry(f"runtime-disk-{name}-{arch.name}", files,
                       f"making the disk of {name}", fill) / "runtime.ext4"
