# SPDX-License-Identifier: GPL-2.0
"""The throughput that Redis loses to each way of recording, at 999 Hz."""

import contextlib
import csv
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import machine
import whole_stacks
from figures import heading, show, show_bound

_PLAIN, _WITH_FP = "./redis-server", "./redis-server-fp"
_HZ = 999
_START_SECONDS = 60
_TESTS = ("set", "get", "sadd", "zadd")
# Of each test. Hardware gets through them in a fraction of the time.
_REQUESTS = 1_000_000 if machine.IS_REAL else 48_000
_PIPELINE = 16


class Result(NamedTuple):
    ratio: float
    alone: float  # Requests a second.
    bytes_a_second: float
    percent_whole: float


@contextlib.contextmanager
def started(*command: str) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def time_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def load(socket: Path) -> float:
    """Return the seconds that the tests took."""
    machine.settle()
    start, before = time.monotonic(), time_of_children()
    output = subprocess.check_output(
        ["./redis-benchmark", "-s", socket, "--csv", "-t", ",".join(_TESTS),
         "-n", str(_REQUESTS), "-r", "1000", "-c", "4", "-P", str(_PIPELINE)],
        text=True)
    seconds = time.monotonic() - start
    if len(list(csv.DictReader(output.splitlines()))) != len(_TESTS):
        sys.exit(f"redis-benchmark has left tests out:\n{output}")
    # A client is elsewhere, and takes no turns on the server's CPU.
    if os.cpu_count() == 1:
        seconds -= time_of_children() - before
    return seconds


@contextlib.contextmanager
def recording(mode: str, pid: int, directory: Path) -> Iterator[None]:
    """Yield once perf has started, since that takes time too."""
    control, ack = directory / "control", directory / "ack"
    subprocess.run(["mkfifo", control, ack], check=True)
    with started("perf", "record", "--quiet", "--no-buildid", "--delay=-1",
                 f"--control=fifo:{control},{ack}", "--event=cpu-clock",
                 f"--freq={_HZ}", f"--call-graph={mode}", f"--pid={pid}",
                 "--no-bpf-event", f"--output={machine.RECORDING}"):
        # If perf fails, nobody opens the pipes.
        subprocess.run(["sh", "-c", 'echo enable >"$1" && read -r _ <"$2"', "",
                        control, ack], check=True, timeout=_START_SECONDS)
        yield


def reaches_main(stack: whole_stacks.Stack) -> bool:
    """Frame pointers lead no further."""
    return any(frame.symbol == "main" for frame in stack)


def run_once(server: str, mode: str) -> Result:
    """Each process has its own hash seed, so one serves both runs."""
    with tempfile.TemporaryDirectory() as directory:
        socket = Path(directory, "socket")
        with started(server, "--port", "0", "--unixsocket", str(socket),
                     "--save", "", "--dir", directory) as pid:
            machine.settle()
            load(socket)  # Makes the keys.
            alone = load(socket)
            with recording(mode, pid, Path(directory)):
                recorded = load(socket)

    machine.count_samples()
    stacks = list(filter(None,
                         whole_stacks.read_user_stacks(machine.RECORDING)))
    return Result(alone / recorded, len(_TESTS) * _REQUESTS / alone,
                  machine.recorded_bytes() / recorded,
                  100 * sum(map(reaches_main, stacks)) / len(stacks))


def measure(server: str, mode: str) -> Result:
    runs = [run_once(server, mode) for _ in range(machine.RUNS)]
    return sorted(runs)[len(runs) // 2]


def main() -> None:
    machine.prepare()
    machine.load_module(_PLAIN)
    results = {"sframe": measure(_PLAIN, "sframe")}
    if results["sframe"].percent_whole < 99:
        sys.exit(f"too few stacks reach main(): {results}")

    machine.leave_module_out()
    results["dwarf"] = measure(_PLAIN, "dwarf")
    results["fp, rebuilt"] = measure(_WITH_FP, "fp")
    results["fp, not rebuilt"] = measure(_PLAIN, "fp")

    heading(f"Requests a second of Redis, recorded at {_HZ} Hz", "recorded",
            "alone")
    for name, result in results.items():
        show(name, result.ratio * result.alone, result.alone)
    heading("The same, not recorded", "rebuilt", "as it was")
    show("with frame pointers", results["fp, rebuilt"].alone,
         results["fp, not rebuilt"].alone)
    heading("The same recordings", "KB a second", "% to main()")
    for name, result in results.items():
        show_bound(name, result.bytes_a_second / 1000, result.percent_whole)


if __name__ == "__main__":
    main()
