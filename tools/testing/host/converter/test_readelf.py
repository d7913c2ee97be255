# SPDX-License-Identifier: GPL-2.0
"""binutils 2.46 reads the standard output, and finds the same rows as we."""

import os
import re
from pathlib import Path

from commands import attempt, run
from common import (LIBC, LIBRARIES, READELF, UNWINDCTL, cases, convert, link,
                    rules_at)
from test_foreign import libraries, library

# Only the new readelf knows SFrame version 3. Without it, nothing here counts.
__test__ = bool(os.environ["HAVE_NEW_BINUTILS"])

# The DWARF numbers of SP and FP
REGISTERS = {"x86_64": (7, 6), "arm64": (31, 29), "s390x": (15, 11)}


def formula(text, arch):
    """From readelf's notation to that of print_rules."""
    if text.startswith("c"):
        return f"[cfa{text[1:]}]"
    for number, name in zip(REGISTERS[arch], ("sp", "fp")):
        text = re.sub(rf"r{number}\b", name, text)
    if re.fullmatch(r"r\d+", text):
        return f"{text}+0"
    return text.replace("(c", "[cfa").replace("(", "[").replace(")", "]")


def rule(columns, arch):
    if columns.strip() == "RA undefined":
        return "root"
    # A long offset runs into the next column.
    cfa, fp, ra = re.match(r" *(\S+[+-]\d+\)?) *(\S+) +(\S+)",
                           columns).groups()
    return " ".join([formula(cfa, arch)] + [
        f"{name}={formula(text, arch)}"
        for name, text in (("ra", ra.removesuffix("[s]")), ("fp", fp))
        if text not in ("u", "U", "f")])


def listed_rules(listing, arch):
    """Return each row's address and rule, and the signal functions' starts."""
    rows, signals = [], []
    for line in listing.splitlines():
        if function := re.search(r"pc = 0x(\w+)", line):
            start = int(function[1], 16)
            if re.search(r'attr = "\w*S', line):
                signals.append((start, "signal"))
        elif "STARTPC" in line:
            base = start if "[m]" in line else 0
        elif row := re.match(r" +([0-9a-f]{16}) (.*)", line):
            rows.append((base + int(row[1], 16), rule(row[2], arch)))
    return rows, signals


def compare_with_readelf(file, arch="x86_64"):
    table = convert(file, "standard")
    run(UNWINDCTL, "convert", "--elf", file, "-o", "wrapped")
    assert Path("wrapped").read_bytes().endswith(table.read_bytes())

    result = attempt(READELF, "--sframe", "wrapped")
    assert (result.returncode, result.stderr) == (0, "")
    rows, signals = listed_rules(result.stdout, arch)
    assert len(rows) == int(re.search(r"Num FREs: (\d+)", result.stdout)[1])

    addresses, theirs = zip(*rows, *signals)
    ours = rules_at(table, addresses)
    assert [row for row in zip(addresses, theirs, ours, strict=True)
            if row[1] != row[2]] == []


@cases("make", {"libc": lambda: LIBC,
                "libstdc++": lambda: LIBRARIES / "libstdc++.so.6",
                "python3": lambda: "/usr/bin/python3",
                "libcrypto": lambda: LIBRARIES / "libcrypto.so.3",
                "registers.S": lambda: link("registers.S"),
                "expressions.S": lambda: link("expressions.S"),
                "wide.S": lambda: link("wide.S")})
def test_readelf_agrees(make):
    compare_with_readelf(make())


@cases("arch, name", libraries("libc.so.6", "libstdc++.so.6"))
def test_foreign_readelf_agrees(arch, name):
    compare_with_readelf(library(arch, name), arch)
