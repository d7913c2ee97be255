# SPDX-License-Identifier: GPL-2.0
"""What the module costs while nobody profiles, in instructions."""

import subprocess
import sys
from statistics import median

import guest
from figures import Word, heading, numbers, show

_OPERATIONS: dict[str, tuple[Word, ...]] = {
    "fork, exec and exit": ("exec", 100, "/bin/true"),
    "mmap and munmap": ("mmap", 5000),
    "two context switches": ("switch", 5000),
}
# Now and then a run is 2% off either way, with the module or without.
_RUNS = 7


def costs() -> dict[str, float]:
    guest.settle()
    return {name: median(numbers("./operations", *words)[0]
                         for _ in range(_RUNS))
            for name, words in _OPERATIONS.items()}


def main() -> None:
    guest.prepare()
    without = costs()
    guest.load_module()
    guest.record("sframe", "./spin", 32, 1_000_000)
    idle = costs()
    if guest.counter("watching"):
        sys.exit("the module has not noticed that the recording is over")

    heading("Instructions, while nobody profiles", peer="no module")
    for name, cost in idle.items():
        show(name, cost, without[name], 1.01)

    with subprocess.Popen(["perf", "record", "--quiet", "--event=cpu-clock",
                           "--call-graph=sframe", "--no-buildid",
                           f"--output={guest.RECORDING}", "cat"],
                          stdin=subprocess.PIPE, stderr=subprocess.DEVNULL):
        heading("The same, while another process is profiled",
                peer="no module")
        for name, cost in costs().items():
            show(name, cost, without[name])


if __name__ == "__main__":
    main()
