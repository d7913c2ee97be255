# SPDX-License-Identifier: GPL-2.0
"""The parts of Debian's newest Linux source that we build or run."""

import tempfile
from pathlib import Path

from . import cache, debian, host

# perf and what its MANIFEST names, checkpatch, and the kselftest framework.
_PARTS = (
    "tools/arch", "tools/build", "tools/include", "tools/lib", "tools/perf",
    "tools/scripts", "tools/bpf", "scripts", "include/uapi", "Makefile",
    "arch/*/include/uapi", "arch/arm64/tools",
    "tools/testing/selftests/lib.mk",
    "tools/testing/selftests/kselftest*",
    "tools/testing/selftests/run_kselftest.sh",
)


def _extract(directory: Path) -> None:
    packages = debian.NEWEST.dependencies("linux-source")
    with tempfile.TemporaryDirectory(dir=directory) as unpacked:
        debian.NEWEST.unpack(packages, Path(unpacked))
        tarball, = Path(unpacked).glob("usr/src/linux-source-*.tar.xz")
        top = tarball.name.removesuffix(".tar.xz")
        host.run("tar", "--extract", "--use-compress-program=xz -T0",
                 "--file", tarball, "--directory", directory,
                 "--no-same-owner", "--strip-components=1", "--wildcards",
                 *(f"{top}/{part}" for part in _PARTS))


def directory() -> Path:
    return cache.entry("linux-source", _PARTS, "fetching the Linux source",
                       _extract)
