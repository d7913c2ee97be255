# SPDX-License-Identifier: GPL-2.0
"""Judges Java stacks by the class files: a caller must invoke its callee."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

# Between these and their neighbours, the JVM makes calls up.
_MADE_UP = re.compile(r"/0x|^java\.lang\.invoke\.(.*\$Holder|MethodHandle)\.|"
                      r"\.Generated\w+Accessor|Continuation\.enterSpecial")
_METHOD = re.compile(r"[^ ]+\.[^ .]+")


def is_method(name: str) -> bool:
    return bool(_METHOD.fullmatch(name))


def calls_in(stack: Sequence[str]) -> Iterable[tuple[str, str]]:
    """Callers and callees, of the names of a stack from the innermost."""
    callee = None
    for name in stack:
        if name == "call_stub":
            callee = None
        elif is_method(name):
            if callee:
                yield name, callee
            callee = name


def _invoked(javap: Path, classpath: Path,
             classes: Iterable[str]) -> dict[str, set[str]]:
    listing = subprocess.run(
        [javap, "-J-XX:TieredStopAtLevel=1", "-c", "-p", "-cp", classpath,
         *classes], stdout=subprocess.PIPE, encoding="utf-8",
        errors="replace").stdout
    invoked: dict[str, set[str]] = defaultdict(set)
    holder = method = ""
    for line in listing.splitlines():
        if line.startswith("    "):
            if call := re.search(r'Method (?:\S+\.)?"?([^.:"]+)"?:\(', line):
                invoked[method].add(call[1])
        elif found := re.match(r"(?:\w+ )*(?:class|interface) ([^ <]+)", line):
            holder = found[1]
        elif found := re.search(r"([^ ]+)\(", line):
            name = "<init>" if found[1] == holder else found[1]
            method = f"{holder}.{name}"
        elif line == "  static {};":
            method = f"{holder}.<clinit>"
    return invoked


def impossible_calls(stacks: Iterable[Sequence[str]], javap: Path,
                     classpath: Path) -> set[tuple[str, str]]:
    calls = {call for stack in stacks for call in calls_in(stack)
             if not any(map(_MADE_UP.search, call))}
    invoked = _invoked(javap, classpath,
                       {caller.rpartition(".")[0] for caller, _ in calls})
    return {(caller, callee) for caller, callee in calls
            if callee.rpartition(".")[2] not in invoked[caller]}
