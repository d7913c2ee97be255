# SPDX-License-Identifier: GPL-2.0
"""Read the output of "perf stacks", which tools/perf/stacks/output.h gives."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from .profile import (STAND_INS, End, Frame, Location, Mapping, Profile, Stack,
                      Task)


class Started:
    """perf has begun to sample."""


class Progress(NamedTuple):
    stage: str
    done: int
    total: int


Message = Started | Progress | Profile


def _text(field: str) -> str:
    return unquote(field, errors="backslashreplace")


class _Parts:
    """The lines of one profile. They come in this order."""

    def __init__(self) -> None:
        self.locations: dict[str, Location] = {}
        self.in_mapping: dict[str, list[Location]] = {}
        self.tasks: dict[tuple[str, ...], Task] = {}
        self.stacks: list[Stack] = []

    def add_location(self, number: str, mapping: str, address: str,
                     *rest: str) -> None:
        frames = [Frame(_text(rest[i]), _text(rest[i + 1]), _text(rest[i + 2]),
                        int(rest[i + 3]))
                  for i in range(0, len(rest), 4)]
        location = Location(frames or [Frame("")], address=int(address))
        self.locations[number] = location
        self.in_mapping.setdefault(mapping, []).append(location)

    def add_mapping(self, number: str, start: str, end: str, offset: str,
                    build_id: str, path: str, was_found: str) -> None:
        mapping = Mapping(int(start), int(end), int(offset), build_id,
                          _text(path), was_found == "1")
        stand_in = f"[{mapping.name}]"
        for location in self.in_mapping.pop(number, ()):
            location.mapping = mapping
            location.frames = [
                frame if frame.name else frame._replace(name=stand_in)
                for frame in location.frames]

    def add_stack(self, samples: str, weight: str, end: str,
                  *rest: str) -> None:
        key = rest[:-1]
        if key not in self.tasks:
            self.tasks[key] = Task(int(key[0]), *map(_text, key[1:]))
        how = End(min(int(end), End.OTHER))
        locations = [self.locations[number] for number in rest[-1].split()]
        if how in STAND_INS:
            locations.append(STAND_INS[how])
        self.stacks.append(Stack(self.tasks[key], locations, how, int(samples),
                                 int(weight)))


def read(lines: Iterable[str]) -> Iterator[Message]:
    parts = _Parts()
    for line in lines:
        # perf has died in the middle of it, which its caller will find.
        if not line.endswith("\n"):
            return
        word, *fields = line[:-1].split("\t")
        if word == "location":
            parts.add_location(*fields)
        elif word == "stack":
            parts.add_stack(*fields)
        elif word == "mapping":
            parts.add_mapping(*fields)
        elif word == "progress":
            yield Progress(fields[0], int(fields[1]), int(fields[2]))
        elif word == "started":
            yield Started()
        elif word == "profile":
            period, start, end, lost = map(int, fields[2:])
            yield Profile(_text(fields[0]), fields[1], period, start, end,
                          lost, parts.stacks)
            parts = _Parts()
