# SPDX-License-Identifier: GPL-2.0
"""Directories that are made once and shared by all of a user's checkouts."""

import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import host

_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ROOT = Path(os.environ.get("UNWIND_USER_CACHE")
            or _USER_CACHE / "unwind_user").resolve()


@contextmanager
def locked(directory: Path, quiet: bool = False) -> Iterator[None]:
    """Keep other processes and threads from working on a directory."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not quiet:
                host.progress(f"waiting for {directory.name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def entry(name: str, recipe: object, doing: str,
          fill: Callable[[Path], None]) -> Path:
    """Return the directory that fill() makes, calling it only if need be.

    The recipe is whatever the contents depend on: another recipe gets another
    directory, so an entry never changes under a reader. Entries may hold their
    own path, hence a mark of completion instead of a rename.
    """
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]
    directory = ROOT / f"{name}-{digest}"
    complete = directory / ".complete"
    if complete.exists():
        return directory
    with locked(directory):
        if not complete.exists():
            host.progress(f"{doing}...")
            start = time.monotonic()
            if directory.exists():
                shutil.rmtree(directory)
            directory.mkdir()
            fill(directory)
            complete.touch()
            host.progress(f"{doing}: done in {time.monotonic() - start:.0f} s")
    return directory
