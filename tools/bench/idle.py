# SPDX-License-Identifier: GPL-2.0
"""What the module costs a task that is not profiled, in instructions."""

import subprocess
import sys
from statistics import median

import machine
from figures import Word, heading, numbers, show

# Each with its target while another process is profiled.
_OPERATIONS: dict[str, tuple[tuple[Word, ...], float | None]] = {
    "fork, exec and exit": (("exec", 100, "/bin/true"), 1.03),
    "mmap and munmap": (("mmap", 5000), 1.15),
    "the same, among 1,000 mappings of code": (("mmap", 500, 1000), 1.15),
    "dlopen and dlclose": (("dlopen", 200, "./libchain.so"), 1.15),
    "two context switches": (("switch", 5000), None),
}
# Now and then a run is 2% off either way, with the module or without.
_RUNS = 7


def costs() -> dict[str, float]:
    machine.settle()
    return {name: median(numbers("./operations", *words)[0]
                         for _ in range(_RUNS))
            for name, (words, _) in _OPERATIONS.items()}


def costs_beside_recording(mode: str) -> dict[str, float]:
    """Any recording makes the kernel describe each new mapping of code."""
    with subprocess.Popen(["perf", "record", "--quiet", "--event=cpu-clock",
                           f"--call-graph={mode}", "--no-buildid",
                           f"--output={machine.RECORDING}", "cat"],
                          stdin=subprocess.PIPE, stderr=subprocess.DEVNULL):
        return costs()


def main() -> None:
    machine.prepare()
    without, beside_fp = costs(), costs_beside_recording("fp")
    machine.load_module()
    machine.record("sframe", "./spin", 32, 1_000_000)
    idle = costs()
    if machine.counter("watching"):
        sys.exit("the module has not noticed that the recording is over")

    heading("Instructions, while nobody profiles", peer="no module")
    for name, cost in idle.items():
        show(name, cost, without[name], 1.01)

    heading("The same, while another process is profiled", peer="no module")
    for name, cost in costs_beside_recording("sframe").items():
        show(name, cost, beside_fp[name], _OPERATIONS[name][1])


if __name__ == "__main__":
    main()
