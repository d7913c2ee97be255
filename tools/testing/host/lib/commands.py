# SPDX-License-Identifier: GPL-2.0
"""For the tests in Python: where things are, and how to run a command."""

import os
import subprocess
from pathlib import Path

TOP = Path(__file__).resolve().parents[4]
BUILD = Path(os.environ.get("BUILD", TOP / "build/host"))


def attempt(*command, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run([str(word) for word in command], timeout=300,
                          stderr=subprocess.PIPE, encoding="latin-1",
                          **options)


def run(*command, **options):
    """Return the output of a command that has to succeed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{result.args}\n{result.stderr}"
    return result.stdout
