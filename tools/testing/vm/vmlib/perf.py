# SPDX-License-Identifier: GPL-2.0
"""Debian's newest perf with our patches."""

import shutil
from pathlib import Path

from . import cache, cross, host, linux_source
from .architectures import HOST, Architecture

_BUILD = host.CHECKOUT / "scripts/build-perf"
_HEADER = host.CHECKOUT / "include/uapi/linux/unwind_user_perf.h"
_CHANGES = host.CHECKOUT / "tools/perf"


def files(arch: Architecture = HOST) -> Path:
    """What belongs under the prefix of an installation."""
    inputs = sorted(filter(Path.is_file, _CHANGES.rglob("*")))
    source, options = linux_source.directory(), cross.make_arguments(arch)
    recipe = (host.release(), source.name, options)

    def build(directory: Path) -> None:
        # One tree serves every set of patches, so that a change is quick.
        tree = cache.entry("perf-tree", recipe, "preparing perf's build tree",
                           lambda tree: None)
        with cache.locked(tree):
            host.run(_BUILD, source, tree, *options)
            shutil.copytree(tree / "files", directory / "files", symlinks=True)

    contents = [(path.name, path.read_bytes())
                for path in (_BUILD, _HEADER, *inputs)]
    return cache.entry("perf", (recipe, contents),
                       f"building perf for {arch.name} (minutes, the first "
                       "time)", build) / "files"


def binary(arch: Architecture = HOST) -> Path:
    """The program, under the name perf."""
    return files(arch) / "libexec/sframe-perf/perf"
