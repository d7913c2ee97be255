# SPDX-License-Identifier: GPL-2.0
"""Time the converter and the decoder on this machine's CPU."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from figures import heading, numbers, show

_UNWINDCTL = "../unwindctl/unwindctl"
_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
_RUNS = 7


class Run(NamedTuple):
    milliseconds: float
    mebibytes: float


def run_once(*command: str | Path) -> Run:
    """The memory is that of the largest among it and its children."""
    start = time.monotonic()
    # A child of Python's would start with Python's peak.
    peak = subprocess.run(["time", "--format=%M", *command], text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if peak.returncode:
        sys.exit(f"{command[0]} failed:\n{peak.stderr}")
    return Run(1000 * (time.monotonic() - start),
               int(peak.stderr.split()[-1]) / 1024)


def best_run(*command: str | Path) -> Run:
    return min(run_once(*command) for _ in range(_RUNS))


def convert(file: str | Path, tables: Path) -> Path:
    table = tables / f"{Path(file).name}.sframe"
    subprocess.run([_UNWINDCTL, "convert", "--extended", "-o", table, file],
                   stdout=subprocess.DEVNULL, check=True)
    return table


def time_converter(file: Path) -> None:
    rows = numbers("./libdw_rows", file)[0]
    ours = best_run(_UNWINDCTL, "convert", "--extended", "-o", "-", file)
    peer = best_run("./libdw_rows", file)
    heading(f"Converting {file.name}, {rows:,.0f} rows", peer="libdw")
    show("milliseconds", ours.milliseconds, peer.milliseconds)
    show("MiB at the peak", ours.mebibytes, peer.mebibytes)


def time_decoder(usual: Path, tables: Path) -> None:
    results = []
    for file in (Path("spin-10000000"), usual):
        table = convert(file, tables)
        runs = [numbers("./table_timer", table) for _ in range(_RUNS)]
        results.append((min(run[1] / run[0] for run in runs),
                        min(run[2] for run in runs)))
    heading("Nanoseconds in the decoder", "10M rows", "libLLVM")
    show("a row, to make the table", results[0][0], results[1][0])
    show("a look-up at random", results[0][1], results[1][1])


def main() -> None:
    llvm = max(_LIBRARIES.glob("libLLVM*.so.*"), key=os.path.getsize)
    with tempfile.TemporaryDirectory() as tables:
        time_converter(llvm)
        time_decoder(llvm, Path(tables))


if __name__ == "__main__":
    main()
