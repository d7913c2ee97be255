# SPDX-License-Identifier: GPL-2.0
"""Count whole stacks in the first and second recordings after modprobe."""

import subprocess

import guest
import whole_stacks
from figures import heading, show

_PROGRAMS = ("sqlite3", "xz", "perl", "python3", "cc1plus", "node")
_PERIOD = 1_000_000


def percent_whole(mode: str, program: str) -> float:
    guest.record(mode, "workloads/run", program, period=_PERIOD, ring="16M")
    # Let the conversions that the recording started finish.
    guest.settle()
    return whole_stacks.share(
        whole_stacks.read_user_stacks(guest.RECORDING)).percent


def main() -> None:
    guest.prepare()
    for mode in "sframe", "fp":
        heading(f"Whole stacks with --call-graph {mode}, percent",
                ours="first", peer="second")
        for program in _PROGRAMS:
            guest.load_module()
            show(program, percent_whole(mode, program),
                 percent_whole(mode, program))
            subprocess.run(["rmmod", "unwind_user"], check=True)


if __name__ == "__main__":
    main()
