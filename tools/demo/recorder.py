# SPDX-License-Identifier: GPL-2.0
"""Run perf record, for the demo and for the benchmarks."""

import subprocess
import sys
from pathlib import Path

WORKLOAD = Path(__file__).resolve().parent / "workloads/run"


def record(output: Path, *arguments: str | int | Path,
           perf: str = "perf") -> str:
    """Return what the recorded command prints, or exit with perf's error."""
    result = subprocess.run(
        [perf, "record", "--no-buildid", f"--output={output}",
         *map(str, arguments)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"perf record failed:\n{result.stderr}")
    return result.stdout
