# SPDX-License-Identifier: GPL-2.0
"""Read the output of "perf stacks", which tools/perf/stacks/output.h gives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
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


def _frames(text: str, mapping: Mapping) -> tuple[Frame, ...]:
    fields = iter(map(_text, (text or "\t\t\t0").split("\t")))
    return tuple(
        Frame(name or f"[{mapping.name}]", symbol, source, int(line))
        for name, symbol, source, line in zip(fields, fields, fields, fields))


class _Parts:
    """The lines of one profile. A mapping comes after its locations."""

    def __init__(self) -> None:
        self.locations: dict[str, Location] = {}
        self.unplaced: dict[str, list[list[str]]] = defaultdict(list)
        self.tasks: dict[str, tuple[End, Task]] = {}
        self.stacks: list[Stack] = []

    def add_location(self, text: str) -> None:
        fields = text.split("\t", 3)
        self.unplaced[fields[1]].append(fields)

    def add_mapping(self, number: str, start: str, end: str, offset: str,
                    build_id: str, path: str, was_found: str) -> None:
        mapping = Mapping(int(start), int(end), int(offset), build_id,
                          _text(path), was_found == "1")
        frames = cache(lambda text="": _frames(text, mapping))
        for location, _, address, *names in self.unplaced.pop(number, ()):
            self.locations[location] = Location(frames(*names), mapping,
                                                int(address))

    def add_stack(self, text: str) -> None:
        samples, weight, rest = text.split("\t", 2)
        labels, _, numbers = rest.rpartition("\t")
        if labels not in self.tasks:
            how, pid, *names = map(_text, labels.split("\t"))
            self.tasks[labels] = (End(min(int(how), End.OTHER)),
                                  Task(int(pid), *names))
        end, task = self.tasks[labels]
        locations = list(map(self.locations.__getitem__, numbers.split()))
        if end in STAND_INS:
            locations.append(STAND_INS[end])
        self.stacks.append(Stack(task, locations, end, int(samples),
                                 int(weight)))


def read(lines: Iterable[str]) -> Iterator[Message]:
    parts = _Parts()
    for line in lines:
        # perf has died in the middle of it, which its caller will find.
        if not line.endswith("\n"):
            return
        word, _, text = line[:-1].partition("\t")
        if word == "location":
            parts.add_location(text)
        elif word == "stack":
            parts.add_stack(text)
        elif word == "mapping":
            parts.add_mapping(*text.split("\t"))
        elif word == "progress":
            stage, done, total = text.split("\t")
            yield Progress(stage, int(done), int(total))
        elif word == "started":
            yield Started()
        elif word == "profile":
            event, kind, *numbers = map(_text, text.split("\t"))
            period, start, end, lost = map(int, numbers)
            yield Profile(event, kind, period, start, end, lost, parts.stacks)
            parts = _Parts()
