# SPDX-License-Identifier: GPL-2.0
"""The throughput that Redis loses to each way of recording, at 999 Hz."""

import contextlib
import csv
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
_TESTS = ("set", "get", "lpush", "zadd")
# Of each test. Hardware gets through them in a fraction of the time.
_REQUESTS = 2_000_000 if machine.IS_REAL else 128_000
# With fewer, the client would take most of a guest's one CPU.
_PIPELINE = 64


class Result(NamedTuple):
    requests_a_second: float
    bytes_a_second: float = 0
    percent_whole: float = 0


@contextlib.contextmanager
def started(*command: str) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def load(socket: Path, requests: int) -> float:
    """Return the seconds that the tests took."""
    start = time.monotonic()
    output = subprocess.check_output(
        ["./redis-benchmark", "-s", socket, "--csv", "-t", ",".join(_TESTS),
         "-n", str(requests), "-r", "1000", "-c", "4", "-P", str(_PIPELINE)],
        text=True)
    seconds = time.monotonic() - start
    if len(list(csv.DictReader(output.splitlines()))) != len(_TESTS):
        sys.exit(f"redis-benchmark has left tests out:\n{output}")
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


def run_once(server: str, mode: str | None) -> Result:
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        socket = directory / "socket"
        pid = stack.enter_context(started(
            server, "--port", "0", "--unixsocket", str(socket), "--save", "",
            "--dir", str(directory)))
        while not socket.exists():
            time.sleep(0.1)
        load(socket, _REQUESTS // 10)
        if mode:
            stack.enter_context(recording(mode, pid, directory))
        machine.settle()
        seconds = load(socket, _REQUESTS)

    rate = len(_TESTS) * _REQUESTS / seconds
    if not mode:
        return Result(rate)
    machine.count_samples()
    stacks = list(filter(None,
                         whole_stacks.read_user_stacks(machine.RECORDING)))
    return Result(rate, machine.recorded_bytes() / seconds,
                  100 * sum(map(reaches_main, stacks)) / len(stacks))


def measure(server: str, mode: str | None) -> Result:
    runs = [run_once(server, mode) for _ in range(machine.RUNS)]
    return sorted(runs)[len(runs) // 2]


def main() -> None:
    machine.prepare()
    machine.load_module(_PLAIN)
    results = {"sframe": measure(_PLAIN, "sframe")}
    if results["sframe"].percent_whole < 99:
        sys.exit(f"too few stacks reach main(): {results}")

    machine.leave_module_out()
    alone = measure(_PLAIN, None).requests_a_second
    results["dwarf"] = measure(_PLAIN, "dwarf")
    results["fp, rebuilt with frame pointers"] = measure(_WITH_FP, "fp")
    results["fp, not rebuilt"] = measure(_PLAIN, "fp")

    heading(f"Requests a second of Redis, recorded at {_HZ} Hz", "recorded",
            "alone")
    for name, result in results.items():
        show(name, result.requests_a_second, alone)
    show("rebuilt, and not recorded",
         measure(_WITH_FP, None).requests_a_second, alone)
    heading("The same recordings", "KB a second", "% to main()")
    for name, result in results.items():
        show_bound(name, result.bytes_a_second / 1000, result.percent_whole)


if __name__ == "__main__":
    main()
