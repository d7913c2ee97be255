# SPDX-License-Identifier: GPL-2.0
"""Helpers to record and to load the module in an --icount guest."""

import os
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

PERIOD = 100_000
USUAL_PERIOD = 250_000  # perf's default rate.
# perf copies in bursts, so a timed run must be long. A short one reads faster.
LONG_ROUNDS = 400_000_000
SHORT_ROUNDS = 40_000_000
RECORDING = Path("/tmp/bench.data")

_WHOLE_PERCENT = 99.5
# Of the first segment's physical address in an ELF file, which nothing uses.
_UNUSED_OFFSET = 88
# Long enough for the module to notice that nobody profiles, and to free all.
_SETTLE_SECONDS = 10


def prepare() -> None:
    # With kallsyms hidden, each run of perf is seconds shorter.
    subprocess.run(["sysctl", "--quiet", "kernel.kptr_restrict=2",
                    "kernel.perf_event_max_stack=1024"], check=True)
    # So that one run of a program takes as long as the next.
    os.environ["PYTHONHASHSEED"] = "0"
    Path("/proc/sys/kernel/randomize_va_space").write_text("0")
    Path("/sys/kernel/mm/transparent_hugepage/enabled").write_text("never")


def settle() -> None:
    time.sleep(_SETTLE_SECONDS)


def load_module(*programs: str) -> None:
    subprocess.run(["modprobe", "unwind_user"], check=True)
    if programs:
        subprocess.run(["unwindctl", "load", *programs], check=True,
                       stdout=subprocess.DEVNULL)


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
    """Instructions for the interrupt, the walk and perf's copy to its file.

    The command prints how long it took.
    """
    # The module's going idle would fall into the run without perf.
    settle()
    alone = numbers(*command)[0]
    recorded = record(mode, *command, event=event, perf=perf,
                      options=options)[0]
    return (recorded - alone) / (recorded / PERIOD)


def count_samples() -> int:
    """Count the last recording's samples, and fail if any were lost."""
    counts = subprocess.check_output(
        ["perf", "report", "--stats", f"--input={RECORDING}"], text=True,
        stderr=subprocess.DEVNULL)
    if "LOST" in counts:
        sys.exit(f"records were lost:\n{counts}")
    return int(counts.partition("SAMPLE events:")[2].split()[0])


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
