#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: run.py BUILD [--seconds N] TARGET...

Run the fuzzers one after another, and report in TAP. With --seconds, each gets
that much CPU time and adds to BUILD/corpus. Without, each tries a fixed number
of inputs from the seeds alone. An input that fails is kept in BUILD/faults.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Target(NamedTuple):
    max_length: int
    short_runs: int
    options: tuple = ()


TARGETS = {
    "decoder": Target(4096, 40000),
    "walker": Target(4096, 40000),
    "elf": Target(8192, 100000),
    "converter": Target(16384, 3000, (f"-dict={HERE}/converter.dict",)),
}

# Hints from comparisons include pointers, which differ from run to run.
REPEATABLE = ("-seed=1", "-use_cmp=0", "-reload=0")
# By the clock, so it has to allow for a busy machine.
HANG_SECONDS = 120


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2]
    user, system = map(int, fields.split()[11:13])
    return (user + system) / os.sysconf("SC_CLK_TCK")


def execute(command, log, seconds):
    """Return the exit status and the CPU time."""
    stop = log.with_suffix(".stop")
    stop.unlink(missing_ok=True)
    before = os.times()
    with log.open("w") as output, subprocess.Popen(
            [*command, f"-stop_file={stop}"] if seconds else command,
            stdout=output, stderr=output) as process:
        # libFuzzer's own limit counts the time that others have the CPU.
        while seconds and process.poll() is None:
            if cpu_seconds(process) >= seconds:
                stop.write_text("An empty file would not count.\n")
            time.sleep(0.5)
    after = os.times()
    return process.returncode, (
        after.children_user + after.children_system -
        before.children_user - before.children_system)


def fuzz(build, name, seconds):
    """Return whether all went well, and what to say."""
    target = TARGETS[name]
    corpus = build / ("corpus" if seconds else "short-corpus") / name
    log = corpus.with_suffix(".log")
    if not seconds:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    (build / "faults").mkdir(exist_ok=True)

    # By name, since the order within a directory is the file system's.
    seeds = ",".join(map(str, sorted((build / "seeds" / name).iterdir())))
    options = () if seconds else (*REPEATABLE, f"-runs={target.short_runs}")
    status, spent = execute(
        [build / name, corpus, f"-seed_inputs={seeds}", *options,
         *target.options, "-print_final_stats=1",
         f"-max_len={target.max_length}", f"-timeout={HANG_SECONDS}",
         f"-artifact_prefix={build}/faults/{name}-"],
        log, seconds)

    text = log.read_text(errors="replace")
    if status:
        report = [line for line in text.splitlines()
                  if not re.match(r"#\d+\t", line)]
        return False, report[-80:]

    counts = dict(re.findall(r"^stat::(\w+): *(\d+)", text, re.MULTILINE))
    tried = int(counts["number_of_executed_units"])
    deep = int(counts["deep_inputs"])
    edges = re.findall(r" cov: (\d+)", text)[-1]
    # Seeds that no longer suit their target would leave nothing tested.
    return deep > tried / 100, [
        f"{name}: {tried} inputs, {deep} of them deep, {edges} edges, "
        f"{spent:.0f} s of CPU time"]


def main():
    parser = argparse.ArgumentParser(usage=__doc__.removeprefix("usage: "))
    parser.add_argument("build", type=Path)
    parser.add_argument("--seconds", type=int)
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    arguments = parser.parse_args()

    failed = False
    print(f"TAP version 13\n1..{len(arguments.targets)}", flush=True)
    for number, name in enumerate(arguments.targets, 1):
        passed, lines = fuzz(arguments.build, name, arguments.seconds)
        for line in lines:
            print("#", line)
        print("ok" if passed else "not ok", number, name, flush=True)
        failed |= not passed
    return failed


if __name__ == "__main__":
    sys.exit(main())
