# SPDX-License-Identifier: GPL-2.0
"""What the tests of dump, lookup and check share."""

import os
import re
from pathlib import Path

from harness import FIXTURES, UNWINDCTL, attempt, run

READELF = os.environ["READELF"]
WITH_SFRAME = (f"-B{Path(READELF).parent}", "-Wa,--gsframe")


def unwindctl(*words, **options):
    """Return the status, the output and the messages."""
    result = attempt(UNWINDCTL, *words, **options)
    return result.returncode, result.stdout, result.stderr


def holes(*options):
    run("gcc", "-nostdlib", "-static", FIXTURES / "inspect/holes.S",
        "-o", "holes", *options)
    return Path("holes")


def objcopy(file, *options):
    copy = Path(f"{file}.copy")
    run(Path(READELF).with_name("objcopy"), *options, file, copy)
    return copy


def symbols(file):
    return {name: int(address, 16) for address, name in
            re.findall(r"^(\w+) . (.*)", run("nm", file), re.M)}


def section(file, name):
    """Return its address, offset and size."""
    found = re.search(rf"\] {re.escape(name)} +\S+ +(\w+) (\w+) (\w+)",
                      run(READELF, "-SW", file))
    return [int(number, 16) for number in found.groups()]
