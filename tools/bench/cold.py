# SPDX-License-Identifier: GPL-2.0
"""Count whole stacks in the first and second recordings after modprobe."""

import subprocess

import machine
from figures import heading, show_bound

_PROGRAMS = ("sqlite3", "xz", "perl", "python3", "cc1plus", "node")
_TARGETS = {"sframe": 99, "fp": None}
_PERIOD = 1_000_000
_ONE_SECOND = """
import json, time, zlib
while time.process_time() < 1:
    zlib.compress(json.dumps([{"id": n} for n in range(2000)]).encode())
"""


def percent_whole(mode: str, *command: str, perf: str = "perf") -> float:
    machine.record(mode, *command, period=_PERIOD, ring="16M", perf=perf)
    # Let the conversions that the recording started finish.
    machine.settle()
    return machine.percent_whole()


def with_stock_perf() -> None:
    job = ("python3", "-c", _ONE_SECOND)
    without = percent_whole("fp", *job, perf="perf-6.12")
    machine.load_module()
    heading("Whole stacks with stock perf record -g, percent", ours="first",
            peer="no module")
    show_bound("python3 for one second",
               percent_whole("fp", *job, perf="perf-6.12"), without, 90)
    subprocess.run(["rmmod", "unwind_user"], check=True)


def main() -> None:
    machine.prepare()
    for mode, target in _TARGETS.items():
        heading(f"Whole stacks with --call-graph {mode}, percent",
                ours="first", peer="second")
        for program in _PROGRAMS:
            machine.load_module()
            first, second = (percent_whole(mode, "workloads/run", program)
                             for _ in range(2))
            show_bound(program, first, second, target)
            subprocess.run(["rmmod", "unwind_user"], check=True)
    with_stock_perf()


if __name__ == "__main__":
    main()
