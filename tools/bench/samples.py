# SPDX-License-Identifier: GPL-2.0
"""What a sample costs, in instructions and in bytes."""

import struct
import subprocess
from statistics import mean
from typing import NamedTuple

import guest
from figures import cc1plus, heading, show

_DEPTHS = {32: 1.25, 96: 1.0}  # And the target for each.
_PROGRAMS = ("python3", "cc1plus")
_FAULTS = 1000
_CALLS = 10
_DATA_SIZE_OFFSET = 48  # In the header of a perf.data.


class Cost(NamedTuple):
    instructions: float
    size: float


def bytes_a_sample() -> float:
    with open(guest.RECORDING, "rb") as file:
        file.seek(_DATA_SIZE_OFFSET)
        size: int = struct.unpack("Q", file.read(8))[0]
    return size / guest.count_samples()


def with_frame_pointers(frames: int, mode: str, perf: str = "perf") -> Cost:
    # Frame pointers end in the C library, two frames short of the root.
    instructions = guest.spin_cost("spin-fp", frames + 2, mode, perf=perf)
    guest.check_depth(frames)
    return Cost(instructions, bytes_a_sample())


def with_tables(frames: int, mode: str, perf: str = "perf") -> Cost:
    instructions = guest.spin_cost("spin", frames, mode, perf=perf)
    guest.depths_of_whole_stacks()
    return Cost(instructions, bytes_a_sample())


def of_program(name: str) -> tuple[Cost, int]:
    """The cost and the mean depth. Its tables are ready; no rule is cached."""
    command = ("./operations", "exec", 1, "workloads/run", name)
    guest.record("sframe", *command)
    instructions = guest.cost_of_sample("sframe", *command)
    depth = round(mean(guest.depths_of_whole_stacks()))
    return Cost(instructions, bytes_a_sample()), depth


def walks_a_call() -> float:
    """How many more walks there are for each more call that faults."""
    walks, samples = [], []
    for calls in ("01", f"{1 + _CALLS}"):  # The same length keeps the layout.
        before = guest.counter("walks")
        guest.record("sframe", "./operations", "faults", calls,
                     event="page-faults:k", period=1)
        walks.append(guest.counter("walks") - before)
        samples.append(len(guest.depths_of_whole_stacks()))
    if samples[1] < _CALLS * _FAULTS:
        raise SystemExit(f"too few samples of page faults: {samples}")
    return (walks[1] - walks[0]) / _CALLS


def main() -> None:
    guest.prepare()
    guest.load_module("./spin", "./operations", "python3", cc1plus())
    # For the tables that are made ahead, such as the vDSO's.
    guest.record("sframe", "./spin", 32, 1_000_000)
    ours = {frames: with_tables(frames, "sframe") for frames in _DEPTHS}
    stock = {frames: with_tables(frames, "fp", "perf-6.12")
             for frames in _DEPTHS}
    programs = {name: of_program(name) for name in _PROGRAMS}
    walks = walks_a_call()

    guest.settle()
    subprocess.run(["rmmod", "unwind_user"], check=True)
    fp = {frames: with_frame_pointers(frames, "fp")
          for frames in {*_DEPTHS, *(depth for _, depth in programs.values())}}

    heading("Instructions a sample", peer="fp")
    for frames, target in _DEPTHS.items():
        show(f"sframe, {frames} frames", ours[frames].instructions,
             fp[frames].instructions, target)
    for frames in _DEPTHS:
        show(f"stock perf record -g, {frames} frames",
             stock[frames].instructions,
             with_frame_pointers(frames, "fp", "perf-6.12").instructions, 1.1)
    for name, (cost, depth) in programs.items():
        show(f"sframe, {name}, {depth} frames", cost.instructions,
             fp[depth].instructions, 1.5)

    heading("The same, without the module", ours="", peer="fp")
    show("no call graph", guest.spin_cost("spin-fp", 32, None),
         fp[32].instructions)
    # Older kernels cannot defer by themselves.
    if "perf_unwind_deferred_callback" in open("/proc/kallsyms").read():
        for frames in _DEPTHS:
            show(f"fp,defer, {frames} frames",
                 with_frame_pointers(frames, "fp,defer").instructions,
                 fp[frames].instructions)

    heading("Bytes of perf.data a sample", peer="fp")
    for frames in _DEPTHS:
        show(f"sframe, {frames} frames", ours[frames].size, fp[frames].size,
             1.25)
    for name, (cost, depth) in programs.items():
        show(f"sframe, {name}, {depth} frames", cost.size, fp[depth].size,
             1.25)
    guest.record("dwarf", "./spin", 32, guest.SHORT_ROUNDS, ring="16M")
    show("dwarf, 32 frames", bytes_a_sample(), fp[32].size)

    heading("Walks", peer="calls")
    show(f"{_FAULTS:,} page faults in one system call", walks, 1, 1)


if __name__ == "__main__":
    main()
