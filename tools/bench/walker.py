# SPDX-License-Identifier: GPL-2.0
"""Time the walker on this machine's CPU, and count its misses of the cache."""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from figures import cc1plus, heading, show, show_bound

# Unlike LD_PRELOAD, its option does not reach valgrind itself.
_LOADER = "/lib64/ld-linux-x86-64.so.2"
_RUNS = 9
_COLD_RUNS = 2
_SPIN_ROUNDS = "1000000000"
_RIGHT_SHARE = 0.98
# Under cachegrind, about as many instructions then pass between two walks.
_SLOW_PERIOD_US = 10_000
_MISSES = {"instructions": ("Ir",), "reads": ("Dr",),
           "misses of a first level of 32 KiB": ("I1mr", "D1mr", "D1mw"),
           "misses of a second of 1 MiB": ("ILmr", "DLmr", "DLmw")}
_JOBS = {
    "python3": ["/usr/bin/python3", "workloads/records.py"],
    "cc1plus": [cc1plus(), "-quiet", "-O2", "-D_GNU_SOURCE", "-imultiarch",
                "x86_64-linux-gnu", "-o", "-", "workloads/ranking.cc"],
}


class Walks(NamedTuple):
    nanoseconds: float
    frames: float
    look_ups: float
    number: int


def opened_later(program: str) -> list[str]:
    """The timer has tables only for what is loaded before it starts."""
    pattern = f"{Path(program).name}*/lib-dynload/_json*.so"
    return [str(path) for path in Path("/usr/lib").glob(pattern)]


class Walker:
    """One version of it, with tables from that version's converter."""

    def __init__(self, timer: str, converter: str) -> None:
        self.timer = timer
        self.scratch = tempfile.TemporaryDirectory()
        self.tables = Path(self.scratch.name)
        for program in ("./spin", "./spin-fp",
                        *(command[0] for command in _JOBS.values())):
            listing = subprocess.check_output(["ldd", program], text=True)
            for file in (program, *re.findall(r"(/\S+) \(", listing),
                         *opened_later(program)):
                table = self.tables / f"{Path(file).name}.sframe"
                subprocess.run([converter, "convert", "--extended", "-o",
                                table, file], stdout=subprocess.DEVNULL,
                               check=True)

    def run(self, method: str, command: Sequence[str], *prefix: str,
            **settings: str) -> Walks:
        result = self.tables / "result"
        preload = ":".join([*opened_later(command[0]), self.timer])
        subprocess.run(
            [*prefix, _LOADER, "--preload", preload, *command],
            stdout=subprocess.DEVNULL, check=True,
            env=dict(os.environ, WALK_METHOD=method, WALK_RESULT=str(result),
                     WALK_TABLES=str(self.tables), **settings))
        walks, right, *totals = map(int, result.read_text().split())
        if method not in ("fp", "glibc") and right < _RIGHT_SHARE * walks:
            sys.exit(f"{command[0]}: only {right} of {walks} stacks are right")
        time, frames, look_ups = (total / walks for total in totals)
        return Walks(time, frames, look_ups, walks)

    def simulate(self, command: Sequence[str]) -> dict[str, float]:
        """Return each of cachegrind's events for a walk."""
        output = self.tables / "cachegrind"
        walks = self.run(
            "cached", command, "valgrind", "--tool=cachegrind",
            "--cache-sim=yes",
            "--I1=32768,8,64", "--D1=32768,8,64", "--LL=1048576,16,64",
            f"--cachegrind-out-file={output}", f"--log-file={os.devnull}",
            WALK_PERIOD_US=str(_SLOW_PERIOD_US)).number
        return {event: count / walks
                for event, count in events_in_walker(output).items()}


def events_in_walker(output: Path) -> Counter[str]:
    """Sum cachegrind's lines for the module's files, less making tables."""
    totals: Counter[str] = Counter()
    events: list[str] = []
    file = function = ""
    for line in output.read_text().splitlines():
        if line.startswith("events:"):
            events = line.split()[1:]
        elif line.startswith("fl="):
            file = line
        elif line.startswith("fn="):
            function = line[3:]
        elif line[:1].isdigit() and (
                re.search(r"/(kernel/unwind/(?!table|sframe\.c|fault)|arch/)"
                          r"|direct_reads", file) or
                re.match(r"uw_(table_find|sframe_step|find_code|read_memory)",
                         function)):
            totals.update(dict(zip(events, map(int, line.split()[1:]))))
    return totals


def best_of(runs: int, command: Sequence[str],
            *contenders: tuple[Walker, str], **settings: str) -> list[Walks]:
    """They take turns, so that a noisy neighbour hits all alike."""
    return list(map(min, zip(*(
        [walker.run(method, command, **settings)
         for walker, method in contenders] for _ in range(runs)))))


def main() -> None:
    new = Walker("./walk_timer.so", "../unwindctl/unwindctl")
    old = Walker("./0.1/walk_timer.so", "0.1/unwindctl")
    pair = (new, "cached"), (old, "cached")

    for name, command in _JOBS.items():
        new.run("checked", command)
        ours, first, uncached, glibc = best_of(
            _RUNS, command, *pair, (new, "tables"), (new, "glibc"))
        heading(f"A walk of {name}, {ours.frames:.0f} frames", peer="0.1")
        show("nanoseconds", ours.nanoseconds, first.nanoseconds, 0.5)
        show("the same, with the CPU's caches emptied", *(
            walks.nanoseconds
            for walks in best_of(_COLD_RUNS, command, *pair, WALK_COLD="1")))
        show("look-ups in tables", ours.look_ups, first.look_ups)
        simulated = new.simulate(command), old.simulate(command)
        for label, events in _MISSES.items():
            show(label, *(sum(counts[event] for event in events)
                          for counts in simulated))
        heading("The same", "no rule cache", "backtrace()")
        show_bound("nanoseconds", uncached.nanoseconds, glibc.nanoseconds)

    heading("Nanoseconds a walk of distinct functions", peer="fp")
    for frames in ("32", "96"):
        new.run("checked", ["./spin", frames, _SPIN_ROUNDS])
        # Frame pointers end in the C library, two frames short of the root.
        runs = [(new.run("cached", ["./spin", frames, _SPIN_ROUNDS]),
                 new.run("fp", ["./spin-fp", str(int(frames) + 2),
                                _SPIN_ROUNDS])) for _ in range(_RUNS)]
        ours, fp = min(run[0] for run in runs), min(run[1] for run in runs)
        show(f"{frames} frames", ours.nanoseconds, fp.nanoseconds, 2)


if __name__ == "__main__":
    main()
