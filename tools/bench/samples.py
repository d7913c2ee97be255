# SPDX-License-Identifier: GPL-2.0
"""What a sample costs, in time and in bytes."""

from statistics import mean
from typing import NamedTuple

import machine
from figures import cc1plus, heading, show

_DEPTHS = {32: 1.05, 96: 0.9}  # And the target for each.
_PROGRAMS = ("python3", "cc1plus")
_FAULTS = 1000
_CALLS = 10
_STOCK_PERF = "perf" if machine.IS_REAL else "perf-6.12"


class Cost(NamedTuple):
    time: float
    size: float


def bytes_a_sample() -> float:
    return machine.recorded_bytes() / machine.count_samples()


def with_frame_pointers(frames: int, mode: str, perf: str = "perf") -> Cost:
    # Frame pointers end in the C library, two frames short of the root.
    time = machine.spin_cost("spin-fp", frames + 2, mode, perf=perf)
    machine.check_depth(frames)
    return Cost(time, bytes_a_sample())


def with_tables(frames: int, mode: str, perf: str = "perf") -> Cost:
    time = machine.spin_cost("spin", frames, mode, perf=perf)
    machine.depths_of_whole_stacks()
    return Cost(time, bytes_a_sample())


def of_program(name: str) -> tuple[Cost, int]:
    """The cost and the mean depth. Its tables are ready; no rule is cached."""
    command = ("./operations", "exec", 1, "workloads/run", name)
    machine.record("sframe", *command)
    time = machine.cost_of_sample("sframe", *command)
    depth = round(mean(machine.depths_of_whole_stacks()))
    return Cost(time, bytes_a_sample()), depth


def walks_a_call() -> float:
    """How many more walks there are for each more call that faults."""
    walks, samples = [], []
    for calls in ("01", f"{1 + _CALLS}"):  # The same length keeps the layout.
        before = machine.counter("walks")
        machine.record("sframe", "./operations", "faults", calls,
                       event="page-faults:k", period=1)
        walks.append(machine.counter("walks") - before)
        samples.append(len(machine.depths_of_whole_stacks()))
    if samples[1] < _CALLS * _FAULTS:
        raise SystemExit(f"too few samples of page faults: {samples}")
    return (walks[1] - walks[0]) / _CALLS


def main() -> None:
    machine.prepare()
    machine.load_module("./spin", "./operations", "python3", cc1plus())
    # For the tables that are made ahead, such as the vDSO's.
    machine.record("sframe", "./spin", 32, 1_000_000)
    ours = {frames: with_tables(frames, "sframe") for frames in _DEPTHS}
    stock = {frames: with_tables(frames, "fp", _STOCK_PERF)
             for frames in _DEPTHS}
    programs = {name: of_program(name) for name in _PROGRAMS}
    walks = walks_a_call()

    machine.leave_module_out()
    fp = {frames: with_frame_pointers(frames, "fp")
          for frames in {*_DEPTHS, *(depth for _, depth in programs.values())}}

    heading(f"{machine.UNIT} a sample", peer="fp")
    for frames, target in _DEPTHS.items():
        show(f"sframe, {frames} frames", ours[frames].time,
             fp[frames].time, target)
    for frames in _DEPTHS:
        show(f"stock perf record -g, {frames} frames",
             stock[frames].time,
             with_frame_pointers(frames, "fp", _STOCK_PERF).time, 1.1)
    for name, (cost, depth) in programs.items():
        show(f"sframe, {name}, {depth} frames", cost.time,
             fp[depth].time, 1.2)

    heading("The same, without the module", ours="", peer="fp")
    show("no call graph", machine.spin_cost("spin-fp", 32, None),
         fp[32].time)
    # Older kernels cannot defer by themselves.
    if (not machine.IS_REAL and
            "perf_unwind_deferred_callback" in open("/proc/kallsyms").read()):
        for frames in _DEPTHS:
            show(f"fp,defer, {frames} frames",
                 with_frame_pointers(frames, "fp,defer").time,
                 fp[frames].time)

    heading("Bytes of perf.data a sample", peer="fp")
    for frames in _DEPTHS:
        show(f"sframe, {frames} frames", ours[frames].size, fp[frames].size,
             1.25)
    for name, (cost, depth) in programs.items():
        show(f"sframe, {name}, {depth} frames", cost.size, fp[depth].size,
             1.25)
    machine.record("dwarf", "./spin", 32, machine.SHORT_ROUNDS, ring="16M")
    show("dwarf, 32 frames", bytes_a_sample(), fp[32].size)

    heading("Walks", peer="calls")
    show(f"{_FAULTS:,} page faults in one system call", walks, 1, 1)


if __name__ == "__main__":
    main()
