# SPDX-License-Identifier: GPL-2.0
"""What a sample with the frames of Java or Python costs, in instructions."""

import subprocess
import sys
from pathlib import Path

import machine
from figures import Word, heading, show

_DEPTH = 32
_JAVA = "/opt/runtimes/jdk17/bin/java"
_JAVA_OPTIONS = ("-Xshare:off", "-XX:+UseSerialGC", "-XX:-UsePerfData",
                 "-XX:-TieredCompilation", "-Xbatch", "-cp", ".")
_NO_INLINING = ("-XX:CompileCommand=quiet",
                "-XX:CompileCommand=dontinline,Chain::f*")


def write_python() -> None:
    """Like Chain.java: f0 calls f1, and so on."""
    Path("chain.py").write_text("".join(
        f"def f{i}():\n    return f{i + 1}() + 1\n" for i in range(_DEPTH - 1))
        + f"""
def f{_DEPTH - 1}():
    start = time.monotonic_ns()
    for _ in range(1_000_000):
        pass
    return time.monotonic_ns() - start
import time
print(f0())
""")


def measure(*command: Word) -> tuple[float, int]:
    """The cost, and the number of frames that sframe-profile shows."""
    # For the tables of the libraries that it opens.
    machine.record("sframe", *command)
    cost = machine.cost_of_sample("sframe", *command, event="cpu-clock:u",
                                  options=["--runtime-frames"])
    subprocess.run(["sframe-profile", "-i", machine.RECORDING, "-o",
                    "/tmp/out.folded"], check=True, stderr=subprocess.DEVNULL)
    stacks = [line.rpartition(" ")[::2] for line in open("/tmp/out.folded")]
    stack = max(stacks, key=lambda pair: int(pair[1]))[0].split(";")[1:]
    names = [name.removeprefix("Chain.").split()[0] for name in stack]
    chain = "".join(f"f{i};" for i in range(_DEPTH))
    if "[cut" in stack[0] or chain not in ";".join(names) + ";":
        sys.exit(f"the commonest stack is wrong: {stack}")
    return cost, len(stack)


def main() -> None:
    machine.prepare()
    write_python()
    machine.load_module("./spin", "python3", _JAVA,
                        "/opt/runtimes/jdk17/lib/server/libjvm.so")
    jobs: dict[str, tuple[Word, ...]] = {
        "Python": ("python3", "chain.py"),
        "Java, interpreted": (_JAVA, *_JAVA_OPTIONS, "-Xint", "Chain", 0,
                              10_000_000),
        "Java, compiled": (_JAVA, *_JAVA_OPTIONS, *_NO_INLINING, "Chain",
                           30_000, 50_000_000),
    }
    heading("Instructions a sample, with named frames", peer="native")
    for name, command in jobs.items():
        cost, depth = measure(*command)
        show(f"{name}, {depth} frames", cost,
             machine.spin_cost("spin", depth, "sframe"), 2)


if __name__ == "__main__":
    main()
