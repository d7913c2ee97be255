# SPDX-License-Identifier: GPL-2.0
"""Redis from Debian's source, built with frame pointers and without."""

import shutil
from pathlib import Path

from . import cache, debian, host

_FLAGS = {"redis-server": "", "redis-server-fp": "-fno-omit-frame-pointer"}


def directory() -> Path:
    """It has both servers, and redis-benchmark."""
    def fill(entry: Path) -> None:
        source = entry / "source"
        for name, flags in _FLAGS.items():
            source.mkdir()
            debian.Archive(host.release()).unpack_source("redis", source)
            host.run("env", "-u", "MAKEFLAGS", "make", host.JOBS, "-C",
                     source / "src", "MALLOC=libc", "OPTIMIZATION=-O2",
                     "DEBUG=", f"CFLAGS={flags}", "redis-server",
                     "redis-benchmark")
            shutil.copy(source / "src/redis-server", entry / name)
            shutil.copy(source / "src/redis-benchmark", entry)
            shutil.rmtree(source)

    return cache.entry("redis", (host.release(), _FLAGS), "building Redis",
                       fill)
