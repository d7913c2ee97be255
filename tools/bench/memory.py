# SPDX-License-Identifier: GPL-2.0
"""What tables take of the kernel's memory, by its own account."""

import subprocess
from pathlib import Path

import machine
from figures import cc1plus, heading, numbers, show

_BYTES_A_ROW = 4  # What OpenTelemetry's profiler stores, beside its rules.
_PROCESSES = 10


def kernel_bytes() -> int:
    machine.settle()
    lines = Path("/proc/meminfo").read_text().splitlines()
    return sum(int(line.split()[1]) << 10 for line in lines
               if line.startswith(("SUnreclaim:", "VmallocUsed:")))


def load_tables(*programs: str) -> tuple[int, list[str]]:
    """The memory that this takes, and the files. It starts from no tables."""
    machine.load_module()
    before = kernel_bytes()
    listing = subprocess.check_output(["unwindctl", "load", *programs],
                                      text=True)
    return kernel_bytes() - before, listing.splitlines()


def main() -> None:
    machine.prepare()
    programs = ("python3", "perl", "sqlite3", "git", "openssl", cc1plus())
    load_tables(*programs)  # Fills the caches of files and of the allocator.
    subprocess.run(["rmmod", "unwind_user"], check=True)
    size, files = load_tables(*programs)
    rows = sum(numbers("./libdw_rows", file)[0] for file in files
               if file.startswith("/"))
    heading("Bytes of kernel memory a row", peer="OTel's")
    show(f"{len(files)} files, {rows:,.0f} rows", size / rows, _BYTES_A_ROW,
         5 / _BYTES_A_ROW)

    sizes = []
    for processes in (1, _PROCESSES):
        machine.record("sframe", "./operations", "exec", processes,
                       "python3", "-c", "pass")
        sizes.append(machine.counter("table_bytes"))
    heading("Bytes of all tables", f"{_PROCESSES} more", "1 process")
    show("after recording python3", sizes[1], sizes[0], 1)


if __name__ == "__main__":
    main()
