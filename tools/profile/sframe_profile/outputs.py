# SPDX-License-Identifier: GPL-2.0
"""The files of -o. Each appears whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import Failure, folded, perf, svg
from .profile import Profile

ENDINGS = (".svg", ".folded", ".pb.gz", ".data")


def ending(path: Path) -> str:
    for candidate in ENDINGS:
        if path.name.lower().endswith(candidate):
            return candidate
    raise Failure(f"{path}: the name must end in one of {', '.join(ENDINGS)}")


def _is_open_to_others(directory: int, probe: Path) -> bool:
    """On NFS or FAT, what we make does not bear our own ID."""
    probe.touch(0o600, exist_ok=False)
    ours, status = probe.lstat(), os.fstat(directory)
    probe.unlink()
    return status.st_uid != ours.st_uid or bool(
        status.st_mode & 0o022 & ~ours.st_mode)


@contextlib.contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A name in a directory that only we can enter.

    It goes through a descriptor, since others may be able to rename that.
    """
    try:
        name = tempfile.mkdtemp(prefix=".sframe-profile-", dir=path.parent)
    except OSError as error:
        raise Failure(f"{path}: {error.strerror}") from None
    directory = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    file = Path(f"/proc/{os.getpid()}/fd/{directory}/file")
    try:
        if os.listdir(directory) or _is_open_to_others(directory, file):
            raise Failure(f"somebody has replaced {name}")
        yield file
    finally:
        file.unlink(missing_ok=True)
        os.close(directory)
        os.rmdir(name)


def check(path: Path) -> None:
    """Find out before the recording whether the file can be written."""
    if path.is_dir():
        raise Failure(f"{path} is a directory")
    if ending(path) == ".svg":
        svg.check()
    with scratch_beside(path):
        pass


def write(path: Path, profile: Profile, recording: Path | None,
          title: str) -> None:
    kind = ending(path)
    with scratch_beside(path) as file:
        if kind == ".svg":
            svg.write(profile, file, title)
        elif kind == ".folded":
            folded.write(profile, file)
        elif kind == ".pb.gz":
            # Importing protobuf takes a while.
            from . import pprof
            pprof.write(profile, file)
        elif recording:
            perf.join_call_chains(recording, file)

        # It tells what other users run, and where the kernel is. perf as root
        # reads only root's files, and a browser does not run as root.
        file.chmod(0o600)
        if os.geteuid() == 0 and "SUDO_UID" in os.environ and kind != ".data":
            os.chown(file, int(os.environ["SUDO_UID"]),
                     int(os.environ.get("SUDO_GID", -1)))
        file.replace(path)
