# SPDX-License-Identifier: GPL-2.0
"""What the formats are written from."""

import enum
import posixpath
import re
from dataclasses import dataclass, field
from typing import NamedTuple


class End(enum.IntEnum):
    """How a user stack ends. From 0 on, this is enum unwind_user_end."""

    ASLEEP = -4  # The thread has not run since the recording began.
    KERNEL_ONLY = -3
    LOST = -2
    UNKNOWN = -1  # It was not recorded with sframe.
    ROOT = 0
    DEPTH_LIMIT = 1
    NO_RULE = 2
    NOT_READY = 3
    UNREADABLE = 4
    BAD_TABLE = 5
    NO_TABLE = 6
    MEMORY_LIMIT = 7
    NULL_CALLER = 8
    OTHER = 9


# In the words of Documentation/cut-stacks.rst
CUT_REASONS = {
    End.LOST: "record lost",
    End.DEPTH_LIMIT: "depth limit",
    End.NO_RULE: "no rule",
    End.NOT_READY: "table not ready",
    End.UNREADABLE: "unreadable stack",
    End.BAD_TABLE: "bad table",
    End.NO_TABLE: "table not made",
    End.MEMORY_LIMIT: "memory limit",
    End.NULL_CALLER: "null caller",
    End.OTHER: "other",
}


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    build_id: str
    path: str
    was_found: bool

    @property
    def is_runtime(self) -> bool:
        """Whether it stands for the frames of Java and Python."""
        return self.path == "[runtime]"

    @property
    def name(self) -> str:
        """In brackets, this stands for a function that has no name."""
        if re.fullmatch(r"/tmp/perf-\d+\.map", self.path):
            return "generated code"
        return posixpath.basename(self.path).strip("[]")


class Frame(NamedTuple):
    name: str
    symbol: str = ""
    source: str = ""
    line: int = 0


@dataclass(eq=False, slots=True)
class Location:
    frames: tuple[Frame, ...]  # The inlined ones first; never empty.
    mapping: Mapping | None = None
    address: int = 0


class Task(NamedTuple):
    pid: int
    process: str
    thread: str
    cgroup: str


class Stack(NamedTuple):
    task: Task
    locations: list[Location]  # Innermost first
    end: End
    samples: int
    weight: int  # Nanoseconds, or events


@dataclass
class Profile:
    event: str
    kind: str  # "cpu", "off-cpu" or "count"
    period: int
    start: int
    end: int
    lost: int
    stacks: list[Stack] = field(default_factory=list)
    wall_clock_start: int = 0

    @property
    def is_off_cpu(self) -> bool:
        return self.kind == "off-cpu"

    def extend(self, later: "Profile") -> None:
        self.stacks += later.stacks
        self.lost += later.lost
        self.end = later.end


# Where a stack's callers are missing, one of these stands in their place.
STAND_INS = {end: Location((Frame(f"[cut: {reason}]"),))
             for end, reason in CUT_REASONS.items()}
STAND_INS[End.ASLEEP] = Location((Frame("[asleep before the recording]"),))
