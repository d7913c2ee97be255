#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Instructions a sample, in a guest whose clock counts instructions.

A fixed loop is timed with and without a recording. The difference, over the
samples taken meanwhile, takes in the interrupt, the walk, and perf's own
copying to its file.
"""

import subprocess
import sys
import time
from pathlib import Path

_PERIOD = 100_000
_ROUNDS = 100_000_000
_RECORDING = Path("/tmp/bench.data")


def spin(program: str, frames: int, recorder: list[str]) -> int:
    output = subprocess.check_output(
        [*recorder, f"./{program}", str(frames), str(_ROUNDS)])
    start, end = output.split()
    return int(end) - int(start)


def cost(program: str, frames: int, mode: str | None) -> float:
    recorder = ["perf", "record", "-q", "-N", "-B", "-o", str(_RECORDING),
                "-e", "cpu-clock", "-c", str(_PERIOD)]
    if mode:
        recorder += ["--call-graph", mode]
    alone = spin(program, frames, [])
    recorded = spin(program, frames, recorder)
    if mode:
        check_depth(mode, frames)
    return (recorded - alone) / (recorded / _PERIOD)


def check_depth(mode: str, frames: int) -> None:
    """A walk that stops early would look cheap."""
    depths = subprocess.check_output(
        f"perf script -i {_RECORDING} -F ip --no-inline | awk -v RS= "
        "'{ n = 0; for (i = 1; i <= NF; i++) n += length($i) < 16; print n }'",
        shell=True).split()
    # Frame pointers end in the C library, two frames short of the root.
    wanted = frames if mode == "sframe" else frames - 2
    good = sum(int(depth) >= wanted for depth in depths)
    if not depths or good < 0.9 * len(depths):
        sys.exit(f"{mode}: only {good} of {len(depths)} stacks are whole")


def main() -> None:
    time.sleep(5)  # The work that is left over from booting.
    depths = (32, 96)
    rows = {label: [cost("chain-fp", frames, mode) for frames in depths]
            for label, mode in (("no call graph", None), ("fp", "fp"),
                                ("fp,defer", "fp,defer"))}

    subprocess.run(["modprobe", "unwind_user"], check=True)
    cost("chain", depths[0], "sframe")  # Makes the tables.
    rows["sframe"] = [cost("chain", frames, "sframe") for frames in depths]

    print(f"{'Instructions a sample':24}"
          + "".join(f"{frames:>10} frames" for frames in depths))
    for label, costs in rows.items():
        print(f"{label:24}" + "".join(
            f"{value:9,.0f} {value / peer:5.2f} x"
            for value, peer in zip(costs, rows["fp"])))


if __name__ == "__main__":
    main()
