# SPDX-License-Identifier: GPL-2.0
"""Whether a profiled task is put to sleep while its libraries lack tables."""

import machine
from figures import heading, numbers, show_bound

_CASES = ((30, "stock -g"), (12, "stock -g"), (12, "sframe"))


def measure(count: int, mode: str) -> list[float]:
    libraries = machine.distinct_copies("libsmall.so", count)
    # Reading the program from the disk would count as sleeping.
    numbers("./pauses")
    figures = machine.record(
        "sframe" if mode == "sframe" else "fp", "./pauses", *libraries,
        period=machine.USUAL_PERIOD,
        perf="perf-6.12" if mode == "stock -g" else "perf")
    machine.settle()
    return figures


def main() -> None:
    machine.prepare()
    peers = [measure(count, "fp" if mode == "sframe" else mode)
             for count, mode in _CASES]
    machine.load_module()
    for (count, mode), peer in zip(_CASES, peers):
        sleeps, pause = measure(count, mode)
        heading(f"A loop under {count} new libraries, {mode}",
                peer="no module")
        show_bound("voluntary context switches", sleeps, peer[0], at_most=0)
        show_bound("longest pause, microseconds", pause / 1e3, peer[1] / 1e3)


if __name__ == "__main__":
    main()
