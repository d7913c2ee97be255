# SPDX-License-Identifier: GPL-2.0
"""Time the converter, the decoder and the walker on this machine's CPU."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from figures import cc1plus, heading, numbers, show

_UNWINDCTL = "../unwindctl/unwindctl"
_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
_RUNS = 7
_SPIN_ROUNDS = "1000000000"


class Run(NamedTuple):
    milliseconds: float
    mebibytes: float


class Walks(NamedTuple):
    nanoseconds: float
    frames: float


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
    show("milliseconds", ours.milliseconds, peer.milliseconds, 0.1)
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


def opened_later(program: str) -> list[str]:
    """The timer has tables only for what is loaded before it starts."""
    pattern = f"{Path(program).name}*/lib-dynload/_json*.so"
    return [str(path) for path in Path("/usr/lib").glob(pattern)]


def time_walks(method: str, command: Sequence[str], tables: Path) -> Walks:
    result = tables / "result"
    preload = ":".join([*opened_later(command[0]), "./walk_timer.so"])
    environment = dict(os.environ, LD_PRELOAD=preload,
                       WALK_METHOD=method, WALK_TABLES=str(tables),
                       WALK_RESULT=str(result))
    runs = []
    for _ in range(_RUNS):
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL,
                       check=True)
        walks, whole, frames, total = map(int, result.read_text().split())
        if method in ("cached", "tables") and whole < 0.98 * walks:
            sys.exit(f"{command[0]}: only {whole} of {walks} stacks are whole")
        runs.append(Walks(total / walks, frames / walks))
    return min(runs)


def time_walker(tables: Path) -> None:
    jobs = {
        "distinct functions": ["./spin", "96", _SPIN_ROUNDS],
        "python3": ["/usr/bin/python3", "workloads/records.py"],
        "cc1plus": [cc1plus(), "-quiet", "-O2", "-D_GNU_SOURCE",
                    "-imultiarch", _LIBRARIES.name, "-o", "-",
                    "workloads/ranking.cc"],
    }
    heading("Nanoseconds a walk, between a program's own work",
            peer="backtrace()")
    for name, command in jobs.items():
        listing = subprocess.check_output(["ldd", command[0]], text=True)
        for file in (command[0], *re.findall(r"(/\S+) \(", listing),
                     *opened_later(command[0])):
            convert(file, tables)
        peer = time_walks("glibc", command, tables)
        for method, label in (("cached", ""), ("tables", ", no rule cache")):
            ours = time_walks(method, command, tables)
            show(f"{name}, {ours.frames:.0f} frames{label}", ours.nanoseconds,
                 peer.nanoseconds)

    heading("The same", peer="fp")
    for frames in ("32", "96"):
        show(f"distinct functions, {frames} frames", *(
            time_walks(method, [program, frames, _SPIN_ROUNDS],
                       tables).nanoseconds
            for method, program in (("cached", "./spin"),
                                    ("fp", "./spin-fp"))))


def main() -> None:
    llvm = max(_LIBRARIES.glob("libLLVM*.so.*"), key=os.path.getsize)
    with tempfile.TemporaryDirectory() as tables:
        time_converter(llvm)
        time_decoder(llvm, Path(tables))
        time_walker(Path(tables))


if __name__ == "__main__":
    main()
