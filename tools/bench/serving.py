# SPDX-License-Identifier: GPL-2.0
"""The share of a busy machine that sframe-profile --serve takes."""

import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import machine
from figures import heading, show_bound

_TOKEN = Path("/tmp/token")
_URL = "http://127.0.0.1:7071/debug/pprof/profile?seconds="
_SECONDS = 10
_HZ = 99


def scrape(seconds: int) -> None:
    token = _TOKEN.read_text().strip()
    urllib.request.urlopen(urllib.request.Request(
        f"{_URL}{seconds}", headers={"Authorization": f"Bearer {token}"}
    )).read()


def run_time(pid: int) -> int:
    """In nanoseconds, with that of its children."""
    total = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        total += int((task / "schedstat").read_text().split()[0])
        total += sum(run_time(int(child))
                     for child in (task / "children").read_text().split())
    return total


def main() -> None:
    machine.load_module("./spin", "python3", "sqlite3", "sh")
    sample = machine.spin_cost("spin", 32, "sframe")
    load = subprocess.Popen(["sh", "-c", "while :; do workloads/run python3; "
                             "workloads/run sqlite3; done"])
    server = subprocess.Popen(["sframe-profile", "--serve", "--token-file",
                               _TOKEN], stderr=subprocess.PIPE)
    assert server.stderr
    server.stderr.readline()
    before = run_time(server.pid)
    scrape(3)
    first = run_time(server.pid) - before

    walks, whole = machine.counter("walks"), machine.counter("end.root")
    start, before = time.monotonic_ns(), run_time(server.pid)
    scrape(_SECONDS)
    share = (run_time(server.pid) - before) / (time.monotonic_ns() - start)
    walks = machine.counter("walks") - walks
    if (walks < 0.9 * _HZ * _SECONDS
            or machine.counter("end.root") - whole < 0.95 * walks):
        sys.exit("too few whole stacks were taken")
    server.terminate()
    load.terminate()

    # The interrupt is charged to the task that it hits.
    in_kernel = sample * _HZ / 1e9
    heading(f"Percent of one busy CPU, a profile every {_SECONDS} s",
            "all", "in kernel")
    show_bound("python3 and sqlite3", 100 * (share + in_kernel),
               100 * in_kernel, at_most=1)
    print(f"  The first request took {first / 1e6:,.0f} million instructions.")


if __name__ == "__main__":
    main()
