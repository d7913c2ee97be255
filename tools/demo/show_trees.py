#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Profile Debian's own programs with each call-graph mode, and compare."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import call_tree
import recorder
import whole_stacks
from whole_stacks import Stack

_MIN_PERCENT = 8


def profile(program: str, mode: str, scripts: Path | None) -> list[Stack]:
    with tempfile.TemporaryDirectory() as directory:
        recording = Path(directory) / "perf.data"
        recorder.record(recording, "--event=cpu-clock", "--freq=499",
                        f"--call-graph={mode}", "--", recorder.WORKLOAD,
                        program)
        if scripts:
            scripts.mkdir(exist_ok=True)
            with open(scripts / f"{program}-{mode}.txt", "wb") as script:
                subprocess.run(["perf", "script", "--input", recording],
                               stdout=script, check=True)
        return list(filter(None, whole_stacks.read_user_stacks(recording)))


def names(stack: Stack) -> list[str]:
    path = [frame.name for frame in reversed(stack)]
    if not whole_stacks.is_whole(stack):
        return ["(callers lost)", *path]
    return ["_start", *path[1:]] if path[0].startswith("[") else path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+",
                        default=["python3", "sqlite3"])
    parser.add_argument("--modes", nargs="+", default=["fp", "sframe"])
    parser.add_argument("--scripts", type=Path, metavar="DIRECTORY",
                        help="keep the output of perf script there")
    arguments = parser.parse_args()

    summary = []
    # The module would make fp's stacks whole too, so it is loaded last.
    for mode in sorted(arguments.modes, key="sframe".__eq__):
        if mode == "sframe":
            subprocess.run(["modprobe", "unwind_user"], check=True)
            # Emulated, a conversion takes longer than a task may wait for it.
            subprocess.run(["unwindctl", "load", "sh", *arguments.programs],
                           stdout=subprocess.DEVNULL, check=True)
        for program in arguments.programs:
            print(f"\n== perf record --call-graph {mode} {program}\n",
                  flush=True)
            stacks = profile(program, mode, arguments.scripts)
            print(call_tree.draw([names(s) for s in stacks], _MIN_PERCENT))
            share = whole_stacks.share(stacks)
            summary.append(f"{program:10}{mode:8}{share.percent:6.1f}%  "
                           f"({share.whole} of {share.stacks})")

    print(f"\nBranches under {_MIN_PERCENT}% are left out. [file] stands for "
          "one or more functions\nwhose names were stripped from that file.")
    print("\n== Stacks that reach the root (_start or clone3)\n")
    print("\n".join(sorted(summary)))


if __name__ == "__main__":
    main()
