# SPDX-License-Identifier: GPL-2.0
"""Debian's newest perf with our patches."""

import shutil
from pathlib import Path

from . import cache, cross, host, linux_source
from .architectures import HOST, Architecture

_BUILD = host.CHECKOUT / "scripts/build-perf"


def binary(arch: Architecture = HOST) -> Path:
    patches = sorted((host.CHECKOUT / "tools/perf").rglob("*.patch"))
    source, options = linux_source.directory(), cross.make_arguments(arch)
    recipe = (host.release(), source.name, options, _BUILD.read_bytes())

    def build(directory: Path) -> None:
        # One tree serves every set of patches, so that a change is quick.
        tree = cache.entry("perf-tree", recipe, "preparing perf's build tree",
                           lambda tree: None)
        with cache.locked(tree):
            host.run(_BUILD, source, tree, *options)
            shutil.copy(tree / "objects/perf", directory)

    contents = [patch.read_bytes() for patch in patches]
    return cache.entry("perf", (recipe, contents),
                       f"building perf for {arch.name} (minutes, the first "
                       "time)", build) / "perf"
