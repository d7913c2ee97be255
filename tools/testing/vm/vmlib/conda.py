# SPDX-License-Identifier: GPL-2.0
"""Programs from conda-forge."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from . import cache, host
from .architectures import HOST, Architecture


def install(packages: Sequence[str], prefix: Path,
            arch: Architecture = HOST) -> None:
    if not shutil.which("micromamba"):
        raise host.Failure(
            f"{packages[0]} comes from conda-forge, which needs "
            "micromamba on PATH. Debian does not package it: see 'Micromamba "
            "Installation' in the Mamba manual; it is a single executable.")
    platform = ["--platform", "linux-aarch64", "--no-pyc"] * arch.is_foreign
    host.run("env", "CONDA_OVERRIDE_GLIBC=2.36", "micromamba", "create",
             "--yes", "--prefix", prefix, *platform,
             "--root-prefix", cache.ROOT / "micromamba",
             "--override-channels", "--channel", "conda-forge", *packages)
