# SPDX-License-Identifier: GPL-2.0
"""Run each fuzzer. An input that fails is kept in faults/, beside them.

With FUZZ_SECONDS set, each gets that much CPU time and adds to corpus/.
Otherwise each tries a fixed series of inputs, made from the seeds alone.
"""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from commands import BUILD

FUZZERS = Path(os.environ.get("FUZZERS", BUILD / "fuzz"))
SECONDS = int(os.environ.get("FUZZ_SECONDS", 0))
# The longest input, the number of inputs in a short run, and other options
TARGETS = {
    "decoder": (4096, 40000),
    "walker": (4096, 40000),
    "walker_arm64": (4096, 20000),
    "walker_s390": (4096, 20000),
    "cpython": (4096, 20000),
    "elf": (8192, 100000),
    "hotspot": (512, 20000),
    "hotspot_arm64": (512, 20000),
    "converter": (16384, 3000,
                  f"-dict={Path(__file__).parent}/converter.dict"),
}
# Hints from comparisons include pointers, which differ from run to run.
REPEATABLE = ("-seed=1", "-use_cmp=0", "-reload=0")
# This is wall-clock time, so it has to allow for a busy machine.
HANG_SECONDS = 120


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2]
    user, system = map(int, fields.split()[11:13])
    return (user + system) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("name", TARGETS)
def test_fuzzer(name, tmp_path):
    max_length, short_runs, *options = TARGETS[name]
    corpus = (FUZZERS if SECONDS else tmp_path) / "corpus" / name
    log = corpus.with_suffix(".log")
    corpus.mkdir(parents=True, exist_ok=True)
    (FUZZERS / "faults").mkdir(exist_ok=True)

    # Sorted, since the order within a directory depends on the file system.
    seeds = ",".join(map(str, sorted((FUZZERS / "seeds" / name).iterdir())))
    options += (["-stop_file=stop"] if SECONDS
                else [*REPEATABLE, f"-runs={short_runs}"])
    with log.open("w") as output, subprocess.Popen(
            [FUZZERS / name, corpus, f"-seed_inputs={seeds}", *options,
             f"-max_len={max_length}", f"-timeout={HANG_SECONDS}",
             f"-artifact_prefix={FUZZERS}/faults/{name}-",
             "-print_final_stats=1"], stdout=output, stderr=output) as process:
        # libFuzzer's own limit is on wall-clock time, not on CPU time.
        while SECONDS and process.poll() is None:
            if cpu_seconds(process) >= SECONDS:
                Path("stop").write_text("libFuzzer ignores an empty file.\n")
            time.sleep(0.5)

    text = log.read_text(errors="replace")
    report = re.sub(r"(?m)^#\d+\t.*\n", "", text).splitlines()
    assert process.returncode == 0, "\n".join(report[-80:])

    counts = dict(re.findall(r"^stat::(\w+): *(\d+)", text, re.MULTILINE))
    tried = int(counts["number_of_executed_units"])
    deep = int(counts["deep_inputs"])
    edges = re.findall(r" cov: (\d+)", text)[-1]
    print(f"{name}: {tried} inputs, {deep} of them deep, {edges} edges")
    # If the seeds no longer suit the target, its first checks refuse them all.
    assert deep > tried / 100
