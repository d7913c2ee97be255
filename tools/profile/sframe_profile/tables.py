# SPDX-License-Identifier: GPL-2.0
"""Have an interpreter's table made before it is sampled.

A native stack waits for its tables. Python's frames cannot, and are missing
until the converter has described the interpreter.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .perf import Target

_PYTHON = re.compile(
    rb"(?<!\S)(\S*/)?(lib)?python[\d.]*t?(\.so[\d.]*)?(?!\S)")


def _interpreters(target: Target) -> Iterator[list[str]]:
    """Each as arguments for unwindctl load."""
    for pid in filter(None, target.pids.split(",")):
        with suppress(OSError):
            if _PYTHON.search(Path(f"/proc/{pid}/maps").read_bytes()):
                yield ["--pid", pid]
    for word in target.command:
        text = os.fsencode(word)
        if path := shutil.which(word):
            with suppress(OSError), open(path, "rb") as program:
                if program.read(2) == b"#!":
                    text = program.readline(256)
        if match := _PYTHON.search(text):
            yield ["--", os.fsdecode(match[0])]


def prepare(target: Target) -> None:
    """This needs root, and the recording can do without it."""
    if os.geteuid() == 0 and not target.native:
        for arguments in _interpreters(target):
            with suppress(FileNotFoundError):
                subprocess.run(["unwindctl", "load", *arguments],
                               stdin=subprocess.DEVNULL, capture_output=True)
