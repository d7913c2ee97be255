# SPDX-License-Identifier: GPL-2.0
"""pprof's format. The Makefile compiles its definition into profile_pb2."""

import gzip
import re
from functools import cache
from importlib import import_module
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Any

from .profile import Frame, Location, Mapping, Profile, Task

_DEFINITION: Any = import_module(".profile_pb2", __package__)

# How Docker, containerd, CRI-O and Podman; LXC; and systemd-nspawn name the
# cgroup of a container. Podman's monitor stays outside.
_CONTAINER = re.compile(r"(?<!conmon-)\b([0-9a-f]{64})\b"
                        r"|/lxc\.payload\.([^/]+)"
                        r"|/machine-([^/]+)\.scope"
                        r"|/systemd-nspawn@([^/]+)\.service")


def container_of(cgroup: str) -> str:
    """The innermost one, or "" if the cgroup is in none."""
    matches = _CONTAINER.findall(cgroup)
    return "".join(matches[-1]) if matches else ""


def encode(profile: Profile) -> bytes:
    message = _DEFINITION.Profile(time_nanos=profile.wall_clock_start,
                                  duration_nanos=profile.end - profile.start,
                                  period=profile.period)

    @cache
    def string(text: str) -> int:
        message.string_table.append(text)
        return len(message.string_table) - 1

    @cache
    def mapping_id(mapping: Mapping) -> int:
        message.mapping.add(
            id=len(message.mapping) + 1, memory_start=mapping.start,
            memory_limit=mapping.end, file_offset=mapping.offset,
            filename=string(mapping.path), build_id=string(mapping.build_id),
            has_functions=mapping.was_found)
        return len(message.mapping)

    @cache
    def function_id(name: str, symbol: str, source: str) -> int:
        message.function.add(id=len(message.function) + 1, name=string(name),
                             system_name=string(symbol or name),
                             filename=string(source))
        return len(message.function)

    @cache
    def lines(frames: tuple[Frame, ...]) -> list[tuple[int, int]]:
        return [(function_id(*frame[:3]), frame.line) for frame in frames]

    numbers = count(1)

    # Assignments are faster than keyword arguments.
    @cache
    def location_id(location: Location) -> int:
        added = add_location()
        added.id = number = next(numbers)
        added.address = location.address
        if location.mapping and location.mapping.end:
            added.mapping_id = mapping_id(location.mapping)
        for function, line_number in lines(location.frames):
            line = added.line.add()
            line.function_id = function
            if line_number:
                line.line = line_number
        return number

    @cache
    def blank_sample(task: Task) -> Any:
        texts = {"pid": str(task.pid), "process": task.process,
                 "thread": task.thread, "cgroup": task.cgroup,
                 "container": container_of(task.cgroup)}
        return _DEFINITION.Sample(label=[
            _DEFINITION.Label(key=string(key), str=string(text))
            for key, text in texts.items() if text])

    add_location, add_sample = message.location.add, message.sample.add
    string("")
    kind, unit, divisor = {
        "cpu": ("cpu", "nanoseconds", 1),
        "off-cpu": ("off_cpu", "microseconds", 1000),
    }.get(profile.kind, (profile.event, "count", 1))
    message.sample_type.add(type=string("samples"), unit=string("count"))
    message.period_type.CopyFrom(
        message.sample_type.add(type=string(kind), unit=string(unit)))

    # pprof takes the first mapping for the main program.
    if profile.stacks:
        heaviest = max(profile.stacks, key=attrgetter("weight"))
        for location in reversed(heaviest.locations):
            location_id(location)

    for task, locations, _, samples, weight in profile.stacks:
        sample = add_sample()
        sample.CopyFrom(blank_sample(task))
        sample.location_id.extend(map(location_id, locations))
        sample.value.extend((samples, (weight + divisor // 2) // divisor))
    return gzip.compress(message.SerializeToString(), compresslevel=1)


def write(profile: Profile, path: Path) -> None:
    path.write_bytes(encode(profile))
