# SPDX-License-Identifier: GPL-2.0
"""What it costs to profile work that keeps bringing new code."""

import re
import subprocess
import tempfile
from pathlib import Path

import machine
from figures import Word, heading, show, show_bound

_MAPPINGS = 20_000
_MORE_MAPPINGS = 1000
_PROGRAMS = 200
_ROOTS = 100


def time_of(mode: str, *operation: Word) -> float:
    cost, = machine.record(mode, "./operations", *operation, ring="16M",
                           period=machine.USUAL_PERIOD)
    machine.settle()
    return cost


def jit(mode: str) -> dict[str, float]:
    return {kind: time_of(mode, kind, _MORE_MAPPINGS, _MAPPINGS)
            for kind in ("anonymous", "memfd")}


def new_programs(mode: str) -> float:
    directory = machine.distinct_copies("small", _PROGRAMS)[0].parent
    return time_of(mode, "exec", _PROGRAMS, directory / "%d")


def make_roots(files: list[str]) -> Path:
    roots = Path(tempfile.mkdtemp())
    for file in files:
        data = machine.made_distinct(file)
        for number in range(_ROOTS):
            machine.write_program(roots / str(number) / file.lstrip("/"), data)
    return roots


def main() -> None:
    machine.prepare()
    listing = subprocess.check_output(["ldd", "small"], text=True)
    files = ["small", *re.findall(r"(/\S+) \(", listing)]
    starts = ("exec", _ROOTS, "chroot", make_roots(files) / "%d", "/small")
    time_of("fp", *starts)  # Reads the programs in.
    peer_jit, peer_program = jit("fp"), new_programs("fp")
    peer_whole, peer_start = machine.percent_whole(), time_of("fp", *starts)
    machine.load_module("./operations", "chroot")

    heading(f"Instructions to add to {_MAPPINGS:,} mappings of code",
            peer="no module")
    for kind, cost in jit("sframe").items():
        show(kind, cost, peer_jit[kind], 1.25)

    heading(f"{_PROGRAMS} new small programs", peer="no module")
    conversions = machine.counter("conversions")
    show("instructions for each", new_programs("sframe"), peer_program, 1.5)
    if machine.counter("conversions") - conversions < _PROGRAMS:
        raise SystemExit("not every program was converted")
    show_bound("whole stacks, percent", machine.percent_whole(), peer_whole)

    before = {name: machine.counter(name)
              for name in ("conversions", "tables")}
    heading(f"{_ROOTS} roots with copies of the same files", peer="no module")
    show("instructions for a start", time_of("sframe", *starts), peer_start)
    heading("The same", peer="contents")
    for name, count in before.items():
        # Copies that are converted at the same time end with one table.
        show(name, machine.counter(name) - count, len(files),
             1 if name == "tables" else None)


if __name__ == "__main__":
    main()
