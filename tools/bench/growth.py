# SPDX-License-Identifier: GPL-2.0
"""How costs grow at ten times the usual size, in instructions and bytes."""

import time
from typing import NamedTuple

import machine
from figures import heading, numbers, show

_FRAMES = 32
_CROWDS = {"mappings": 500, "processes": 1000}
_ROWS = 1_000_000
# No sample falls into a recording with this period.
_NEVER = 10**12


class Table(NamedTuple):
    making: float
    size: float
    sample: float


def sample_cost(program: str, *crowd: str | int) -> float:
    cost = machine.spin_cost(program, _FRAMES, "sframe", crowd)
    machine.depths_of_whole_stacks()
    return cost


def of_table(rows: int) -> Table:
    program = f"spin-{rows}"
    size, start = machine.counter("table_bytes"), time.monotonic_ns()
    machine.load_module(f"./{program}")
    return Table((time.monotonic_ns() - start) / rows,
                 (machine.counter("table_bytes") - size) / rows,
                 sample_cost(program))


def added_to_each(mode: str | None, kind: str, count: int) -> list[float]:
    """The instructions and bytes that one more takes, under a recording."""
    command = ("./spin", _FRAMES, 1, kind, count)
    numbers(*command)
    machine.settle()
    _, *costs = machine.record(mode, *command, period=_NEVER)
    return [cost / count for cost in costs]


def main() -> None:
    machine.prepare()
    sizes = [(kind, count) for kind, usual in _CROWDS.items()
             for count in (usual, 10 * usual)]
    peers = {size: added_to_each("fp", *size) for size in sizes}
    machine.load_module("./spin")

    usual, large = of_table(_ROWS), of_table(10 * _ROWS)
    heading("A table, by its rows", f"{10 * _ROWS:,}", f"{_ROWS:,}")
    show("instructions a row to convert and load", large.making, usual.making)
    show("bytes a row", large.size, usual.size)
    show("instructions a sample", large.sample, usual.sample)

    heading("Instructions a sample", "ten times", "usual")
    for kind, count in _CROWDS.items():
        show(f"{10 * count:,} {kind}", sample_cost("spin", kind, 10 * count),
             sample_cost("spin", kind, count))

    ours = {size: added_to_each("sframe", *size) for size in sizes}
    for index, unit in enumerate(("Instructions", "Bytes of kernel memory")):
        heading(f"{unit} for each, under a recording", peer="no module")
        for kind, count in sizes:
            show(f"of {count:,} {kind}", ours[kind, count][index],
                 peers[kind, count][index])


if __name__ == "__main__":
    main()
