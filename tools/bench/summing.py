# SPDX-License-Identifier: GPL-2.0
"""What sframe-profile -i takes for long recordings, on this machine's CPU.

The recordings are made up, of stacks through the functions of one real file.
"""

import os
import random
import struct
import subprocess
import sys
import tempfile
from array import array
from pathlib import Path

from figures import heading, show
from native import run_once

_FILE = Path("/usr/bin/python3").resolve()
_PROFILE = "../profile/sframe-profile"
_DEPTH = 32
_ROUND = 10_000  # Samples
_PID = 4000
_BASE = 0x7f0000000000

_MMAP2, _COMM, _SAMPLE, _DEFERRED, _FINISHED_ROUND = 10, 3, 9, 22, 68
_IN_USER = 2
_CONTEXT_DEFERRED = 2**64 - 640
_IP_TID_TIME_CALLCHAIN_PERIOD = 0x127
_SAMPLE_ID_ALL, _DEFER = 1 << 18, 3 << 38
_TASK = _PID << 32 | _PID


def record(kind: int, *words: int, tail: bytes = b"") -> bytes:
    body = struct.pack(f"{len(words)}Q", *words) + tail
    return struct.pack("IHH", kind, _IN_USER, 8 + len(body)) + body


def named(name: bytes) -> bytes:
    """With its padding and the sample_id."""
    return name + bytes(8 - len(name) % 8) + struct.pack("QQ", _TASK, 1)


def code_addresses() -> list[int]:
    listing = subprocess.check_output(["objdump", "-hw", _FILE], text=True)
    fields = listing.partition(" .text ")[2].split()
    size, offset = int(fields[0], 16), int(fields[3], 16)
    return [_BASE + offset + place for place in range(1, size, size // 20_000)]


def write_recording(path: Path, samples: int, distinct: int) -> None:
    generator, addresses = random.Random(1), code_addresses()
    stacks = [generator.choices(addresses, k=_DEPTH) for _ in range(distinct)]
    pairs = array("Q", b"".join(
        record(_SAMPLE, stack[0], _TASK, 0, 1, 2, _CONTEXT_DEFERRED, cookie)
        + record(_DEFERRED, cookie, _DEPTH, *stack, _TASK, 0)
        for cookie, stack in enumerate(stacks * max(_ROUND // distinct, 1),
                                       1 << 48)))
    step = len(pairs) // max(distinct, _ROUND)
    attribute = struct.pack(
        "IIQQQQQ", 1, 128, 0, 1, _IP_TID_TIME_CALLCHAIN_PERIOD, 0,
        _SAMPLE_ID_ALL | _DEFER).ljust(128 + 16, b"\0")
    start = 104 + len(attribute)
    with open(path, "wb") as file:
        file.seek(start)
        file.write(record(_COMM, _TASK, tail=named(b"program")))
        file.write(record(_MMAP2, _TASK, _BASE, _FILE.stat().st_size, 0, 0,
                          _FILE.stat().st_ino, 0, 2 << 32 | 5,
                          tail=named(bytes(_FILE))))
        for done in range(0, samples, _ROUND):
            first = done % (len(pairs) // step) * step
            part = pairs[first:first + _ROUND * step]
            times = range(2 * done + 2, 2 * (done + _ROUND) + 2)
            part[3::step] = array("Q", times[::2])
            part[step - 1::step] = array("Q", times[1::2])
            file.write(part.tobytes() + record(_FINISHED_ROUND))
        size = file.tell() - start
        file.seek(0)
        file.write(struct.pack("8s6Q", b"PERFILE2", 104, len(attribute), 104,
                               len(attribute), start, size).ljust(104, b"\0")
                   + attribute)


def measure(directory: Path, samples: int, distinct: int) -> None:
    data, folded = directory / "perf.data", directory / "out.folded"
    write_recording(data, samples, distinct)
    ours = run_once(_PROFILE, "-i", data, "-o", folded)
    with open(folded) as lines:
        weights = [int(line.rpartition(" ")[2]) for line in lines]
    # Stacks that have no names are merged.
    if sum(weights) != samples or len(weights) < 0.8 * distinct:
        sys.exit(f"{sum(weights)} samples came out, in {len(weights)} stacks")

    peer = run_once("sframe-perf", "report", "-i", data, "--stdio",
                    "--no-children", "--no-inline", "--sort=comm",
                    "--call-graph=folded,0,caller,count")
    heading(f"{samples:,} samples of {distinct:,} stacks", peer="perf report")
    show("seconds", ours.milliseconds / 1000, peer.milliseconds / 1000)
    show("MiB at the peak", ours.mebibytes, peer.mebibytes)


def main() -> None:
    os.environ["PATH"] = f"{sys.argv[1]}/bin:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory(dir=".") as directory:
        for samples, distinct in ((10**6, 10**4), (10**6, 10**5),
                                  (10**7, 10**4)):
            measure(Path(directory), samples, distinct)


if __name__ == "__main__":
    main()
