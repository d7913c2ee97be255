#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Turn the output of plain "perf script" into a flame graph, in SVG.

This only folds the stacks. Brendan Gregg's flamegraph.pl draws them, and gets
any other options. A box is as wide as its number of samples.
"""

import argparse
import html
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from whole_stacks import parse_frame

_PACKAGED = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")

# Task, thread, CPU and time. A task's name has at most 15 bytes.
_SAMPLE_START = re.compile(
    r"(.{0,15}?) +-?\d+(?:/-?\d+)? +(?:\[\d+\] +)?\d+\.\d+: +\S")
_FRAME_START = re.compile(r"\t[ 0-9a-f]{16} ")


def _frame_texts(first: str, lines: Iterator[str]) -> Iterator[str]:
    """Read up to the end of a sample. A name may have newlines in it."""
    text = first
    for line in lines:
        if _FRAME_START.match(line):
            yield text
            text = line
        elif line == "\n" and text.endswith(")\n"):
            break
        else:
            text += line
    yield text


def read_paths(script: Iterable[str]) -> Iterator[list[str]]:
    """Each sample's task, and then its functions from the outermost."""
    task = ""
    lines = iter(script)
    for line in lines:
        if _FRAME_START.match(line):
            names = [parse_frame(text.removesuffix("\n")).name
                     for text in _frame_texts(line, lines)]
            yield [task, *reversed(names)]
        elif start := _SAMPLE_START.match(line):
            task = start[1]


def as_text(name: str) -> str:
    """Write as %XX whatever flamegraph.pl would not keep as text.

    It splits at semicolons, takes a last number for a count, and copies
    backslashes into JavaScript and control characters into XML.
    """
    name = "".join(
        character if character.isprintable() and character not in ";\\"
        else quote(character, errors="surrogateescape") for character in name)
    return re.sub(r" (?=[\d.]*$)", "%20", name)


def fold(paths: Iterable[list[str]]) -> str:
    counts = Counter(tuple(path) for path in paths)
    return "".join(f"{';'.join(map(as_text, path))} {count}\n"
                   for path, count in counts.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--title", default="Flame Graph")
    parser.add_argument("--flamegraph", type=Path, default=_PACKAGED,
                        metavar="PATH", help="default: %(default)s")
    arguments, options = parser.parse_known_args()
    if not arguments.flamegraph.exists():
        sys.exit(f"{arguments.flamegraph} is missing; Debian has it in "
                 "libdevel-nytprof-perl")

    with open(sys.stdin.fileno(), encoding="utf-8", errors="surrogateescape",
              newline="\n") as script:
        try:
            folded = fold(read_paths(script))
        except ValueError as error:
            sys.exit(str(error))
    if not folded:
        sys.exit("no stacks in the input; record with --call-graph, and give "
                 "this the output of perf script")
    # Without -CSA it would shorten a name in the middle of a character.
    return subprocess.run(
        ["perl", "-CSA", arguments.flamegraph, "--hash",
         "--title", html.escape(as_text(arguments.title)), *options],
        input=folded.encode()).returncode


if __name__ == "__main__":
    sys.exit(main())
