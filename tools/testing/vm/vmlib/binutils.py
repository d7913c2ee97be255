# SPDX-License-Identifier: GPL-2.0
"""Real binutils of each SFrame generation, in directories for gcc -B."""

import shutil
from pathlib import Path

from . import cache, conda, debian, host

_PROGRAMS = ("as", "ld", "readelf", "objcopy", "objdump")
_DEBIAN_RELEASES = {"2.40": "bookworm", "2.44": "trixie"}
# The package, and the target that its programs are named for.
_CONDA_VERSIONS = {
    "2.45": ("binutils_impl_linux-64=2.45.1", "x86_64"),
    "2.46": ("binutils_impl_linux-64=2.46.1", "x86_64"),
    "2.45-arm64": ("binutils_impl_linux-aarch64=2.45.1", "aarch64"),
}
VERSIONS = (*_DEBIAN_RELEASES, *_CONDA_VERSIONS)

_DEBIAN_PACKAGES = ("binutils-x86-64-linux-gnu", "libbinutils", "libctf0",
                    "libctf-nobfd0", "libjansson4")

# conda's ld looks in its own sysroot for what a shared library needs.
_CONDA_OPTIONS = {"ld": ("-rpath-link", "/usr/lib/x86_64-linux-gnu")}


def available() -> tuple[str, ...]:
    """Debian packages neither the newer releases nor micromamba."""
    return VERSIONS if shutil.which("micromamba") else tuple(_DEBIAN_RELEASES)


def _from_debian(release: str, directory: Path) -> None:
    archive = debian.Archive(release)
    root = directory / "root"
    libraries = root / "usr/lib/x86_64-linux-gnu"
    packages = [*_DEBIAN_PACKAGES,
                *(name for name in archive.dependencies("libbinutils")
                  if name.startswith("libsframe"))]
    # Use the newer C library: gcc has ld load a plugin built for the host's.
    loader = Path("/lib64/ld-linux-x86-64.so.2")
    if (host.release(), release) == ("bookworm", "trixie"):
        packages.append("libc6")
        loader = libraries / loader.name
    archive.unpack(packages, root)

    for program in _PROGRAMS:
        host.write_wrapper(directory / program, loader,
                           "--library-path", libraries,
                           root / f"usr/bin/x86_64-linux-gnu-{program}")


def _from_conda(package: str, target: str, directory: Path) -> None:
    root = directory / "root"
    conda.install([package], root)
    for program in _PROGRAMS:
        host.write_wrapper(directory / program,
                           root / f"bin/{target}-conda-linux-gnu-{program}",
                           *_CONDA_OPTIONS.get(program, ()))


def directory(version: str) -> Path:
    def fill(directory: Path) -> None:
        if version in _DEBIAN_RELEASES:
            _from_debian(_DEBIAN_RELEASES[version], directory)
        else:
            _from_conda(*_CONDA_VERSIONS[version], directory)

    recipe = (host.release(), _PROGRAMS, _CONDA_VERSIONS, _CONDA_OPTIONS)
    return cache.entry(f"binutils-{version}", recipe,
                       f"fetching binutils {version}", fill)
