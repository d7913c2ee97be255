# SPDX-License-Identifier: GPL-2.0
"""The secret that every request must bring."""

import os
import secrets
from pathlib import Path

from . import Failure

_MIN_LENGTH = 16


def _create(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600),
              "w") as file:
        file.write(secrets.token_hex(32) + "\n")


def load(path: Path) -> bytes:
    """Read it, after making one if the file is missing."""
    if not os.path.lexists(path):
        _create(path)
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        status = os.fstat(file.fileno())
        if status.st_mode & 0o027 or status.st_uid not in (0, os.geteuid()):
            raise Failure(f"other users can read or change {path}; make it "
                          "yours, and run chmod 600 on it")
        token = file.read(4096).strip()
    if (len(token) < _MIN_LENGTH or not token.isascii()
            or not token.isprintable()):
        raise Failure(f"{path} must hold one line of at least {_MIN_LENGTH} "
                      "ASCII characters")
    return token.encode()
