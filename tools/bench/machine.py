# SPDX-License-Identifier: GPL-2.0
"""Helpers to record, and to load the module.

They run in an --icount guest, where a nanosecond is an instruction. Or they
run on a real machine that has the module already, and leave it as it was.
"""

import atexit
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import recorder
import whole_stacks
from figures import Word, numbers

_MODULE = Path("/sys/module/unwind_user")
IS_REAL = _MODULE.exists()
UNIT = "Nanoseconds" if IS_REAL else "Instructions"
RUNS = 7 if IS_REAL else 1

PERIOD = 100_000
USUAL_PERIOD = 250_000  # perf's default rate.
# perf copies in bursts, so a timed run must be long. A short one reads faster.
SHORT_ROUNDS = 400_000_000 if IS_REAL else 40_000_000
LONG_ROUNDS = 10 * SHORT_ROUNDS
_SCRATCH = tempfile.TemporaryDirectory()
RECORDING = Path(_SCRATCH.name, "bench.data")

_WHOLE_PERCENT = 99.5
_DATA_SIZE_OFFSET = 48  # In the header of a perf.data.
# Of the first segment's physical address in an ELF file, which nothing uses.
_UNUSED_OFFSET = 88
# Long enough for the module to notice that nobody profiles, and to free all.
_SETTLE_SECONDS = 10


def prepare() -> None:
    # So that one run of a program takes as long as the next.
    os.environ["PYTHONHASHSEED"] = "0"
    if IS_REAL:
        return

    # With kallsyms hidden, each run of perf is seconds shorter.
    subprocess.run(["sysctl", "--quiet", "kernel.kptr_restrict=2",
                    "kernel.perf_event_max_stack=1024",
                    "kernel.randomize_va_space=0"], check=True)
    Path("/sys/kernel/mm/transparent_hugepage/enabled").write_text("never")


def settle() -> None:
    time.sleep(1 if IS_REAL else _SETTLE_SECONDS)


def load_module(*programs: str) -> None:
    if not IS_REAL:
        subprocess.run(["modprobe", "unwind_user"], check=True)
    if programs:
        subprocess.run(["unwindctl", "load", *programs], check=True,
                       stdout=subprocess.DEVNULL)


def leave_module_out() -> None:
    """From here on, "fp" is the kernel's own walk."""
    settle()
    if IS_REAL:
        switch = _MODULE / "parameters/stock_tools"
        atexit.register(switch.write_text, switch.read_text())
        switch.write_text("N")
    else:
        subprocess.run(["rmmod", "unwind_user"], check=True)


def made_distinct(file: str) -> bytes:
    """The bytes of a file, changed so that no earlier table serves them."""
    data = bytearray(Path(file).read_bytes())
    data[_UNUSED_OFFSET:_UNUSED_OFFSET + 8] = os.urandom(8)
    return bytes(data)


def write_program(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    path.chmod(0o755)


def distinct_copies(file: str, count: int) -> list[Path]:
    """Copies named 0, 1 and so on, each of which needs a conversion."""
    directory = Path(tempfile.mkdtemp())
    copies = [directory / str(number) for number in range(count)]
    for copy in copies:
        write_program(copy, made_distinct(file))
    return copies


def counter(name: str) -> int:
    lines = Path("/proc/unwind_user/stats").read_text().splitlines()
    return int(dict(line.split() for line in lines)[name])


def record(mode: str | None, *command: Word, event: str = "cpu-clock",
           period: int = PERIOD, perf: str = "perf",
           ring: str = "512K", options: Sequence[str] = ()) -> list[float]:
    """Return what the command prints. Kernel stacks are left out."""
    output = recorder.record(
        RECORDING, "--quiet", "--no-bpf-event", f"--event={event}",
        f"--count={period}", f"--mmap-pages={ring}", *options,
        *([f"--call-graph={mode}", "--user-callchains"] if mode else []),
        "--", *command, perf=perf)
    return [float(word) for word in output.split()]


def cost_of_sample(mode: str | None, *command: Word, event: str = "cpu-clock",
                   perf: str = "perf", options: Sequence[str] = ()) -> float:
    """The time for the interrupt, the walk and perf's copy to its file.

    The command prints how long it took.
    """
    # The module's going idle would fall into the run without perf.
    settle()
    alone = recorded = float("inf")
    for _ in range(RUNS):
        alone = min(alone, numbers(*command)[0])
        recorded = min(recorded, record(mode, *command, event=event, perf=perf,
                                        options=options)[0])
    if recorded <= alone:
        sys.exit("the machine is too noisy: recording seems to cost nothing")
    return (recorded - alone) / (recorded / PERIOD)


def count_samples() -> int:
    """Count the last recording's samples, and fail if any were lost."""
    counts = subprocess.check_output(
        ["perf", "report", "--stats", f"--input={RECORDING}"], text=True,
        stderr=subprocess.DEVNULL)
    if "LOST" in counts:
        sys.exit(f"records were lost:\n{counts}")
    return int(counts.partition("SAMPLE events:")[2].split()[0])


def recorded_bytes() -> int:
    with open(RECORDING, "rb") as file:
        file.seek(_DATA_SIZE_OFFSET)
        size: int = struct.unpack("Q", file.read(8))[0]
    return size


def percent_whole() -> float:
    return whole_stacks.share(whole_stacks.read_user_stacks(RECORDING)).percent


def depths_of_whole_stacks() -> list[int]:
    """Fail if the last recording has cut stacks, which would look cheap."""
    stacks = whole_stacks.read_user_stacks(RECORDING)
    share = whole_stacks.share(stacks)
    if share.percent < _WHOLE_PERCENT:
        sys.exit("\n".join([f"only {share}",
                            *whole_stacks.commonest_cuts(stacks, 5)]))
    return [len(stack) for stack in stacks if stack]


def check_depth(frames: int) -> None:
    depths = [len(stack) for stack in whole_stacks.read_user_stacks(RECORDING)]
    if mean(depth == frames for depth in depths) < 0.95:
        sys.exit(f"the stacks are {mean(depths):.1f} deep, not {frames}")


def spin_cost(program: str, frames: int, mode: str | None,
              crowd: Sequence[Word] = (), perf: str = "perf") -> float:
    """The cost of a sample. Leaves a short recording of the same stack."""
    # Exec and the making of the crowd are not timed, and are in the kernel.
    event = "cpu-clock:u"
    cost = cost_of_sample(mode, f"./{program}", frames, LONG_ROUNDS, *crowd,
                          event=event, perf=perf)
    record(mode, f"./{program}", frames, SHORT_ROUNDS, *crowd, event=event,
           perf=perf)
    return cost
