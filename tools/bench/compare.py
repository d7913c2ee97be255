# SPDX-License-Identifier: GPL-2.0
"""Count the whole stacks of Debian's own programs in each call-graph mode.

Fails if sframe falls behind another mode, or short of its target. It loads and
unloads the module and changes sysctls, so it is for a guest.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import recorder
import whole_stacks
from whole_stacks import Share, Stack

# How many stacks each mode needs. DWARF is so slow that it gets few.
MODES = {"fp": 200, "dwarf": 100, "dwarf,65528": 100, "sframe": 2000}
# Roughly the seconds that each job takes when emulated, to choose a rate by.
PROGRAMS = {"cc1plus": 8, "git": 4, "openssl": 2, "node": 7, "python3": 3,
            "sqlite3": 2, "perl": 2, "xz": 4, "factor": 1, "gpg": 2}
TARGET_PERCENT = 99.9
# GMP's assembly has neither CFI nor frame pointers.
WITHOUT_TARGET = ("factor",)

_MODULE = Path("/sys/module/unwind_user")
_CUTS = Path("/proc/unwind_user/cuts")
# Emulated on a busy host, node's library can take a minute to convert.
PATIENCE = ("wait_ms=300000", "converter_timeout_ms=300000")
_PLACES = 8
_MAX_STACK = 1024
_MAX_RECORDINGS = 500
_UNLOAD_TRIES = 300


def unload_module() -> None:
    """The module is busy for as long as a converter runs."""
    for _ in range(_UNLOAD_TRIES):
        if not _MODULE.exists() or not subprocess.call(
                ["rmmod", "unwind_user"], stderr=subprocess.DEVNULL):
            return
        time.sleep(0.1)
    sys.exit("unwind_user does not unload")


def record(program: str, mode: str) -> list[Stack]:
    if mode == "sframe":
        unload_module()  # So that there are no tables to begin with.
        subprocess.run(["modprobe", "unwind_user", *PATIENCE], check=True)
    # A quarter to spare, so that one recording is usually enough.
    hertz = MODES[mode] * 5 // 4 // PROGRAMS[program]
    with tempfile.TemporaryDirectory() as directory:
        recording = Path(directory) / "perf.data"
        recorder.record(recording, "--event=cpu-clock", "--mmap-pages=16M",
                        f"--freq={hertz}", f"--call-graph={mode}",
                        "--no-bpf-event", "--", recorder.WORKLOAD, program)
        return list(filter(None, whole_stacks.read_user_stacks(recording)))


def collect(program: str, mode: str) -> list[Stack]:
    """The faster the machine, the more recordings it takes to get enough."""
    stacks: list[Stack] = []
    for _ in range(_MAX_RECORDINGS):
        stacks += record(program, mode)
        if len(stacks) >= MODES[mode]:
            return stacks
    sys.exit(f"{program} with {mode} gave only {len(stacks)} stacks")


def explain(stacks: list[Stack]) -> Iterator[str]:
    yield from whole_stacks.commonest_cuts(stacks, _PLACES)
    yield "  The module's reasons, in the last recording:"
    cuts = [line.split("\t") for line in _CUTS.read_text().splitlines()]
    cuts.sort(key=lambda fields: int(fields[0]), reverse=True)
    for count, reason, offset, *_, path in cuts[:_PLACES]:
        yield f"{count:>6} {reason} at {path}+{offset}"


def measure(program: str, mode: str) -> Share:
    stacks = collect(program, mode)
    share = whole_stacks.share(stacks)
    lines = [f"{program} with {mode}: {share.whole} of {share.stacks}"]
    if mode == "sframe" and share.whole < share.stacks:
        lines += explain(stacks)
    print("\n".join(lines) + "\n", end="", flush=True)
    return share


def measure_all(programs: list[str],
                modes: list[str]) -> dict[str, dict[str, Share]]:
    results: dict[str, dict[str, Share]] = {name: {} for name in programs}
    unload_module()  # It would make fp's stacks whole too.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {(program, mode): pool.submit(measure, program, mode)
                for program in programs for mode in modes if mode != "sframe"}
    for (program, mode), job in jobs.items():
        results[program][mode] = job.result()
    if "sframe" in modes:
        for program in programs:
            results[program]["sframe"] = measure(program, "sframe")
    return results


def shortcomings(program: str, shares: dict[str, Share]) -> Iterator[str]:
    if not (ours := shares.get("sframe")):
        return
    if program not in WITHOUT_TARGET and ours.percent < TARGET_PERCENT:
        yield f"{program}: sframe is under {TARGET_PERCENT}%"
    for mode, other in shares.items():
        # Allow the other mode's share an error of one stack.
        if ours.whole * other.stacks <= (other.whole - 1) * ours.stacks:
            yield f"{program}: sframe is behind {mode}"


def table(results: dict[str, dict[str, Share]], modes: list[str]) -> str:
    rows = [["", *modes]]
    for program, shares in results.items():
        rows.append([program, *(
            f"{shares[mode].percent:.2f}% of {shares[mode].stacks:5}"
            for mode in modes)])
    return "\n".join(f"{name:8}" + "".join(f"{cell:>19}" for cell in cells)
                     for name, *cells in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", action="append", choices=PROGRAMS)
    parser.add_argument("--mode", action="append", choices=MODES)
    arguments = parser.parse_args()
    modes = arguments.mode or list(MODES)

    # With kallsyms hidden, each run of perf is seconds shorter.
    subprocess.run(["sysctl", "--quiet", "kernel.kptr_restrict=2",
                    f"kernel.perf_event_max_stack={_MAX_STACK}"], check=True)

    results = measure_all(arguments.program or list(PROGRAMS), modes)
    print("\nUser stacks that reach the root\n")
    print(table(results, modes))
    failures = [failure for program, shares in results.items()
                for failure in shortcomings(program, shares)]
    for failure in failures:
        print(f"FAILED {failure}")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
