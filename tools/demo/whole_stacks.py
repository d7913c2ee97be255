#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Say what share of the user stacks in a perf.data reach their root.

Run it where the recording was made: it reads the profiled files.
"""

import argparse
import functools
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

_FRAME_LINE = re.compile(
    r"\s+([0-9a-f]+) (.*?)(?:\+0x[0-9a-f]+)? "
    r"\(([/\[].*?|inlined)(?:\+0x([0-9a-f]+))?\)", re.DOTALL)
_UNKNOWN = "[unknown]"

# The dynamic loader's _start runs on into _dl_start_user.
_PROCESS_ROOT = re.compile(r"_start|_dl_start_user")
# On arm64 and s390x the child's half of clone() has a name of its own.
_THREAD_ROOT = re.compile(
    r"_*(GI_+)?clone3?|thread_start"
    r"|runtime\.(goexit|mstart|rt0_go|clone)(\.abi0)?")

# Further from the entry point than this, it is not worth asking readelf.
_ENTRY_REACH = 4096

# More than the module gives. perf clears this many for each DWARF sample.
_MAX_FRAMES = 8192


class Frame(NamedTuple):
    address: int
    symbol: str
    file: str
    offset: int  # In the file; 0 if there is none.

    @property
    def in_kernel(self) -> bool:
        return self.file.startswith("[kernel") or self.address >= 1 << 63

    @property
    def name(self) -> str:
        if self.symbol == _UNKNOWN and self.file != _UNKNOWN:
            return f"[{Path(self.file).name.strip('[]')}]"
        return self.symbol

    @property
    def place(self) -> str:
        return f"{self.file}+{self.offset:#x} {self.symbol}"


Stack = list[Frame]  # Innermost frame first.

_LOST_FRAME = Frame(0, _UNKNOWN, _UNKNOWN, 0)


class Share(NamedTuple):
    whole: int
    stacks: int
    kernel_only: int  # Samples with no user stack, as in an exiting task.

    @property
    def percent(self) -> float:
        return 100 * self.whole / self.stacks if self.stacks else 0

    def __str__(self) -> str:
        return (f"{self.percent:.2f}% whole: {self.whole} of {self.stacks} "
                f"user stacks; {self.kernel_only} samples had none")


@functools.cache
def parse_frame(line: str) -> Frame:
    if not (match := _FRAME_LINE.fullmatch(line)):
        raise ValueError(f"not a frame of perf script: {line!r}")
    return Frame(int(match[1], 16), match[2], match[3],
                 int(match[4] or "0", 16))


def _user_stack(lines: list[str]) -> Stack:
    # DWARF unwinding gives not even the sampled frame in code without a file.
    frames = list(map(parse_frame, lines)) or [_LOST_FRAME]
    return list(dropwhile(attrgetter("in_kernel"), frames))


def _without_births(samples: Iterable[tuple[str, Stack]]) -> Iterator[Stack]:
    """A thread that has yet to leave clone() has no stack to unwind."""
    running = set()
    for task, stack in samples:
        process, thread = task.split("/")
        if (thread != process and task not in running and len(stack) == 1
                and _THREAD_ROOT.fullmatch(stack[0].symbol)):
            stack = []
        if stack:
            running.add(task)
        yield stack


def read_user_stacks(recording: Path, task_name: str = "") -> list[Stack]:
    """The user stack, which may be empty, of each sample or of one name's.

    A deferred stack that never arrived shows as one frame, its cookie.
    """
    script = subprocess.run(
        ["perf", "script", "--force", "--input", recording, "--no-inline",
         f"--max-stack={_MAX_FRAMES}", "--fields=pid,tid,ip,sym,dso,dsoff",
         *([f"--comms={task_name}"] if task_name else [])],
        check=True, stdout=subprocess.PIPE, text=True, errors="replace")
    samples: list[tuple[str, list[str]]] = []
    for line in script.stdout.splitlines():
        if line.startswith("\t"):
            samples[-1][1].append(line)
        elif line.strip():
            samples.append((line.strip(), []))
    return list(_without_births(
        (task, _user_stack(lines)) for task, lines in samples))


@functools.cache
def _entry_point(file: str) -> tuple[int, int] | None:
    """The address and file offset of an ELF file's entry point."""
    headers = subprocess.run(["readelf", "--wide", "--segments", file],
                             capture_output=True, text=True).stdout
    if match := re.search(r"Entry point (\w+)", headers):
        entry = int(match[1], 16)
        for load in re.findall(r"LOAD +(\w+) +(\w+) +\w+ +(\w+)", headers):
            offset, address, size = (int(field, 16) for field in load)
            if 0 <= entry - address < size:
                return entry, entry - address + offset
    return None


@functools.cache
def _function_size(file: str, address: int) -> int:
    """The size that .eh_frame gives the function starting there, or 0."""
    with subprocess.Popen(["readelf", "--debug-dump=frames,no-follow-links",
                           file], stdout=subprocess.PIPE,
                          text=True) as readelf:
        for line in readelf.stdout or ():
            match = re.search(r" FDE .* pc=(\w+)\.\.(\w+)", line)
            if match and int(match[1], 16) == address:
                return int(match[2], 16) - address
    return 0


def _in_entry_function(frame: Frame) -> bool:
    """Recognize the _start of a stripped executable."""
    entry = _entry_point(frame.file) if frame.file.startswith("/") else None
    if not entry:
        return False
    address, offset = entry
    distance = frame.offset - offset
    return (0 <= distance < _ENTRY_REACH
            and distance < _function_size(frame.file, address))


def is_whole(stack: Stack) -> bool:
    """Whether it ends where a process, a thread or a goroutine starts."""
    outermost = stack[-1]
    if _THREAD_ROOT.fullmatch(outermost.symbol):
        # A lone clone() frame may be a cut stack of the parent.
        return len(stack) > 1
    return (bool(_PROCESS_ROOT.fullmatch(outermost.symbol))
            or _in_entry_function(outermost))


def share(stacks: Iterable[Stack]) -> Share:
    counts = Counter(is_whole(stack) if stack else None for stack in stacks)
    return Share(counts[True], counts[True] + counts[False], counts[None])


def commonest_cuts(stacks: Iterable[Stack], places: int) -> list[str]:
    """A line for each place where the stacks that are not whole end."""
    ends: dict[str, list[Stack]] = defaultdict(list)
    for stack in stacks:
        if stack and not is_whole(stack):
            ends[stack[-1].place].append(stack)
    lines = []
    for cut in sorted(ends.values(), key=len, reverse=True)[:places]:
        *inner, end = cut[0]
        lines.append(f"{len(cut):6} end at {end.place}" + (
            f", such as {len(inner)} above {inner[0].place}" if inner else ""))
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, metavar="PERF_DATA")
    parser.add_argument("--at-least", type=float, default=0, metavar="PERCENT",
                        help="fail if a smaller share is whole")
    parser.add_argument("--explain", action="store_true",
                        help="list where the other stacks most often end")
    parser.add_argument("--list", action="store_true",
                        help="print each user stack: 'whole' or 'cut', then "
                             "its frames from the innermost, between ';'")
    arguments = parser.parse_args()

    stacks = read_user_stacks(arguments.recording)
    result = share(stacks)
    print(result)
    if arguments.list:
        print("\n".join(
            ";".join(["whole" if is_whole(s) else "cut", *(f.name for f in s)])
            for s in stacks if s))
    if arguments.explain:
        for line in commonest_cuts(stacks, 10):
            print(line)
    return int(not result.stacks or result.percent < arguments.at_least)


if __name__ == "__main__":
    sys.exit(main())
