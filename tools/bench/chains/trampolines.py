# SPDX-License-Identifier: GPL-2.0
"""As main.c, for python3 -X perf, which calls each function by a stub."""

import sys
import time
from pathlib import Path


def squares(limit: int) -> int:
    return sum(i * i for i in range(limit))


def work() -> None:
    sorted(range(100), key=squares)


def outer(seconds: int) -> None:
    end = time.process_time() + seconds
    Path("/proc/self/comm").write_text("work")
    while time.process_time() < end:
        work()
    Path("/proc/self/comm").write_text("done")


outer(int(sys.argv[1]))
