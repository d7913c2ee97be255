# SPDX-License-Identifier: GPL-2.0
"""What perf report takes to read a recording, in instructions."""

import subprocess
import time

import machine
from figures import heading, show

_PERIOD = 2 * machine.PERIOD
_RING = "256M"
_PLAIN = ("--no-children", "--no-inline")
_THREAD_ROUNDS = 1_000_000


def report_time(*options: str) -> float:
    start = time.monotonic_ns()
    subprocess.run(["perf", "report", "--stdio", *options,
                    f"--input={machine.RECORDING}"], check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return (time.monotonic_ns() - start) / 1e6


def record_python(mode: str) -> int:
    machine.record(mode, "workloads/run", "python3", ring=_RING)
    return machine.count_samples()


def of_threads(threads: int) -> float:
    """Each thread gives about ten samples."""
    machine.record("sframe", "./spin", 32, _THREAD_ROUNDS, "threads", threads,
                   period=_PERIOD, ring=_RING)
    machine.count_samples()
    machine.depths_of_whole_stacks()
    return report_time()


def main() -> None:
    machine.prepare()
    machine.load_module("./spin", "python3")
    record_python("sframe")  # Makes the other tables.
    samples = record_python("sframe")
    machine.depths_of_whole_stacks()
    report_time()  # Reads the files in.
    ours = report_time(), report_time(*_PLAIN)
    peers = record_python("dwarf")
    heading("Millions of instructions for perf report", peer="dwarf")
    show(f"python3, {samples:,} and {peers:,} samples", ours[0],
         report_time())
    show(" ".join(_PLAIN), ours[1], report_time(*_PLAIN))

    # Take differences, to leave out fixed costs such as reading symbols.
    few, some, many = (of_threads(threads) for threads in (100, 200, 1000))
    heading("The same, for each further thread", "to 1,000", "to 200")
    show("from 100 threads", (many - few) / 900, (some - few) / 100)


if __name__ == "__main__":
    main()
