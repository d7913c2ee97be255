# SPDX-License-Identifier: GPL-2.0
"""Debian's own builds of perf, each with the libraries of its release."""

import re
import shutil
import tempfile
from pathlib import Path

from . import cache, debian, host

# By the kernel that each is as old as.
_ARCHIVES = {
    "6.1": debian.Archive("bookworm"),
    "6.12": debian.Archive("trixie"),
    "latest": debian.NEWEST,
}

# Without the interpreters and their modules, which only perf's scripts need.
_LIBRARY_PACKAGE = re.compile(r"z?lib(?!.*-(stdlib|minimal|common|data)$)")
_LIBRARY_DIRECTORIES = ("usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu")
_LOADER = "ld-linux-x86-64.so.2"

# guest/init mounts the disk here. A library that the guest preloads, such as
# stdbuf's, may need a newer libc than this perf's.
_WRAPPER = """#!/bin/sh
unset LD_PRELOAD
home=/opt/stock-perf/{name}
exec $home/{loader} --library-path $home --argv0 perf $home/perf "$@"
"""


def _unpack(archive: debian.Archive, root: Path) -> None:
    release = debian.Archive(archive.release)
    needed = release.with_dependencies(
        filter(_LIBRARY_PACKAGE.match, archive.dependencies("linux-perf")))
    release.unpack(filter(_LIBRARY_PACKAGE.match, needed), root)
    archive.unpack(["linux-perf"], root)


def _gather(root: Path, home: Path) -> None:
    """Copy perf, and what its own loader finds for it, into one directory."""
    perf = root / "usr/bin/perf"
    search = [root / name for name in _LIBRARY_DIRECTORIES]
    loader, = (d / _LOADER for d in search if (d / _LOADER).exists())
    listing = host.run(loader, "--library-path", ":".join(map(str, search)),
                       "--list", perf)
    libraries = map(Path, re.findall(r" => (.+) \(0x", listing))

    home.mkdir()
    for path in (perf, loader, *libraries):
        if not path.is_relative_to(root):
            raise host.Failure(f"Debian's perf needs {path.name}, which is "
                               "in none of the packages that were fetched")
        shutil.copy(path, home)


def _fill(directory: Path) -> None:
    files = directory / "files"
    (files / "bin").mkdir(parents=True)
    for name, archive in _ARCHIVES.items():
        with tempfile.TemporaryDirectory(dir=directory) as root:
            _unpack(archive, Path(root))
            _gather(Path(root), files / name)
        (files / f"bin/perf-{name}").write_text(
            _WRAPPER.format(name=name, loader=_LOADER))

    host.run("chmod", "-R", "a+rx", files)
    host.run("mke2fs", "-t", "ext4", "-O", "^has_journal", "-d", files,
             directory / "perf.ext4", "512M")
    shutil.rmtree(files)


def disk() -> Path:
    """A file system whose bin holds perf-6.1, perf-6.12 and perf-latest."""
    return cache.entry("stock-perf", (_ARCHIVES, _WRAPPER),
                       "fetching Debian's builds of perf", _fill) / "perf.ext4"
