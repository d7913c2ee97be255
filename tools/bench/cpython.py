# SPDX-License-Identifier: GPL-2.0
"""What a sample with Python's frames costs, beside a native one as deep."""

from pathlib import Path
from statistics import mean

import guest
import recorder
from figures import heading, numbers, show

_TARGET = 2.0
_SCRIPT = Path("/tmp/a/path/as/long/as/one/in/site-packages/chain.py")
_ROUNDS = 1_000_000
# What comes before each call, for a line table of a usual size.
_BODY = "    if rounds < 0:\n        print(rounds, 'is', -rounds)\n" * 3


def write_chain(depth: int, call: str) -> None:
    """Each function differs, since a repeated frame costs less."""
    _SCRIPT.parent.mkdir(parents=True, exist_ok=True)
    _SCRIPT.write_text("\n".join([
        "import time",
        "def function_number_0(rounds):",
        "    start = time.monotonic_ns()",
        "    for i in range(rounds): i * i",
        "    print(time.monotonic_ns() - start)",
        *(f"def function_number_{i + 1}(rounds):\n{_BODY}    " +
          call.format(f"function_number_{i}") for i in range(depth - 2)),
        f"function_number_{depth - 2}({_ROUNDS})"]))


def cost_and_depth() -> tuple[float, int]:
    command = "python3", "-S", _SCRIPT
    guest.settle()
    alone = numbers(*command)[0]
    recorded = float(recorder.record(
        guest.RECORDING, "--quiet", "--no-bpf-event", "--event=cpu-clock:u",
        f"--count={guest.PERIOD}", "--mmap-pages=512K", "--call-graph=sframe",
        "--runtime-frames", "--", *command))
    depths = guest.depths_of_whole_stacks()
    return ((recorded - alone) / (recorded / guest.PERIOD),
            round(mean(depths[len(depths) // 2:])))


def main() -> None:
    guest.prepare()
    guest.load_module("./spin", "python3")
    guest.record("sframe", "./spin", 32, 1_000_000)
    heading("Instructions a sample", peer="native")
    for depth, how, call in ((10, "", "{}(rounds)"), (30, "", "{}(rounds)"),
                             (100, "", "{}(rounds)"),
                             (30, " through C", "max([rounds], key={})")):
        write_chain(depth, call)
        cost, frames = cost_and_depth()
        show(f"{depth} Python frames{how}, {frames} in all", cost,
             guest.cost_of_sample("sframe", "./spin", frames,
                                  guest.LONG_ROUNDS // 4, event="cpu-clock:u"),
             _TARGET)


if __name__ == "__main__":
    main()
