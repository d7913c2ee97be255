# SPDX-License-Identifier: GPL-2.0
"""Debian's packages, fetched without touching the host's apt state."""

import os
import re
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from . import cache, host

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_INDEX_LIFETIME_SECONDS = 3600

# Spelled out because container images often turn some of them off.
_CHECKS = (
    "Acquire::Check-Date=true",
    "Acquire::Check-Valid-Until=true",
    "Acquire::AllowInsecureRepositories=false",
    "Acquire::AllowWeakRepositories=false",
    "Acquire::AllowDowngradeToInsecureRepositories=false",
    "APT::Get::AllowUnauthenticated=false",
)


def _mirror(label: str) -> str:
    """Where the host's apt gets the archive with this label."""
    uris = host.run("apt-get", "indextargets", "--format", "$(REPO_URI)",
                    f"Label: {label}").split()
    if not uris:
        raise host.Failure(f"apt knows no '{label}' archive; add one to its "
                           "sources and run 'apt-get update'")
    return uris[0]


def read_package_list(path: Path) -> list[str]:
    return sorted(word for line in path.read_text().splitlines()
                  for word in line.partition("#")[0].split())


@dataclass(frozen=True)
class Archive:
    """A Debian release with its security updates, or a backports suite."""

    suite: str
    architecture: str = "amd64"

    @property
    def release(self) -> str:
        return self.suite.removesuffix("-backports")

    def search(self, pattern: str) -> list[str]:
        """The packages whose names match a regular expression."""
        found = self._apt("apt-cache", "search", "--names-only", pattern)
        return [line.split()[0] for line in found.splitlines()]

    def dependencies(self, package: str) -> list[str]:
        """What the newest version depends on, taking first alternatives."""
        record = self._apt("apt-cache", "show", "--no-all-versions", package)
        line = re.search(r"^Depends: (.*)", record, re.MULTILINE)
        return [d.split()[0] for d in line[1].split(",")] if line else []

    def with_dependencies(self, packages: Iterable[str]) -> list[str]:
        """All that installing these on an empty system would install."""
        plan = self._apt("apt-get", "install", "--simulate",
                         "--no-install-recommends", *packages)
        return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)

    def unpack(self, packages: Iterable[str], directory: Path) -> None:
        """Unpack these packages alone, running none of their scripts.

        If dpkg is among them, it will take them all to be installed.
        """
        records = []
        with tempfile.TemporaryDirectory(dir=cache.ROOT) as downloads:
            self._apt("apt-get", "download", *packages, cwd=Path(downloads))
            # base-files may bring links, such as /lib, that others follow.
            for package in sorted(Path(downloads).iterdir()):
                host.run("dpkg-deb", "--extract", package, directory)
                records.append(host.run("dpkg-deb", "--field", package)
                               + "Status: install ok installed\n")
        if (directory / "var/lib/dpkg").is_dir():
            (directory / "var/lib/dpkg/status").write_text("\n".join(records))

    def unpack_source(self, package: str, directory: Path) -> None:
        """Unpack a source package as its makers released it."""
        with tempfile.TemporaryDirectory(dir=cache.ROOT) as downloads:
            self._apt("apt-get", "source", "--download-only", package,
                      cwd=Path(downloads), kind="deb-src")
            tarball, = Path(downloads).glob("*.orig.tar.?z")
            host.run("tar", "-xf", tarball, "--strip-components=1", "-C",
                     directory)

    def bootstrap(self, packages: Iterable[str], tarball: Path,
                  *options: str, security: bool = True) -> None:
        """Install a minimal system with these packages into a tarball."""
        # mmdebstrap does not read the host's apt.conf.
        proxies = host.run("apt-config", "dump", "--no-empty",
                           "Acquire::http::Proxy", "Acquire::https::Proxy")
        settings = ['{} "{}";'.format(*check.split("=")) for check in _CHECKS]
        host.run("mmdebstrap", "--variant=essential", "--format=tar",
                 "--mode=" + ("unshare" if os.geteuid() else "root"),
                 f"--architectures={self.architecture}",
                 "--include=" + ",".join(packages),
                 "--dpkgopt=force-unsafe-io",
                 "--dpkgopt=path-exclude=/usr/share/doc/*",
                 "--dpkgopt=path-exclude=/usr/share/locale/*",
                 *(f"--aptopt={s}" for s in settings + proxies.splitlines()),
                 *options, self.release, tarball, *self._sources(security))

    def _sources(self, security: bool = True, kind: str = "deb") -> list[str]:
        suites = {self.suite: "Debian"}
        if security and self.suite == self.release:
            suites[f"{self.suite}-security"] = "Debian-Security"
        return [f"{kind} [signed-by={_KEYRING}] {_mirror(label)} {suite} main"
                for suite, label in suites.items()]

    def _apt(self, program: str, *arguments: str, cwd: Path | None = None,
             kind: str = "deb") -> str:
        state = cache.ROOT / f"apt-{kind}-{self.suite}-{self.architecture}"
        options = [f"-o{setting}" for setting in (
            *_CHECKS,
            f"APT::Architecture={self.architecture}",
            f"APT::Architectures={self.architecture}",
            "APT::Default-Release=",
            f"Dir::State::Lists={state}/lists",
            "Dir::State::status=/dev/null",
            f"Dir::Cache={state}",
            "Dir::Cache::pkgcache=pkgcache.bin",
            f"Dir::Etc::SourceList={state}/sources.list",
            "Dir::Etc::SourceParts=/dev/null",
            "Dir::Etc::Preferences=/dev/null",
            "Dir::Etc::PreferencesParts=/dev/null",
        )]
        updated = state / "updated"
        with cache.locked(state, quiet=True):
            if (not updated.exists() or time.time() - updated.stat().st_mtime
                    > _INDEX_LIFETIME_SECONDS):
                (state / "lists/partial").mkdir(parents=True, exist_ok=True)
                (state / "sources.list").write_text(
                    "\n".join(self._sources(kind=kind)) + "\n")
                host.run("apt-get", *options, "--error-on=any", "update")
                updated.touch()
            return host.run(program, *options, *arguments, cwd=cwd)


NEWEST = Archive("trixie-backports")
