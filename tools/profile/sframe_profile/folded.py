# SPDX-License-Identifier: GPL-2.0
"""Folded stacks: a line for each, with its thread's name and then its root."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote

from .profile import Location, Profile


def printable(name: str, forbidden: str = "") -> str:
    """Write as %XX what is no text, and what is forbidden."""
    return "".join(
        character if character.isprintable() and character not in forbidden
        else quote(character, safe="", errors="surrogateescape")
        for character in name) or "[no name]"


def _as_field(name: str) -> str:
    # Readers take a last word that is a number for a second weight.
    return re.sub(r" (?=[\d.]*$)", "%20", printable(name, ";"))


def lines(profile: Profile, escape: Callable[[str], str]) -> Iterator[str]:
    escape = cache(escape)

    @cache
    def text_of(location: Location) -> str:
        name, _, source, line = location.frames[0]
        if source and location.mapping and location.mapping.is_runtime:
            return escape(f"{name} ({source}:{line})")
        return ";".join(escape(f.name) for f in reversed(location.frames))

    weights: Counter[tuple[str, ...]] = Counter()
    for stack in profile.stacks:
        path = (escape(stack.task.thread),
                *map(text_of, reversed(stack.locations)))
        weights[path] += stack.weight if profile.is_off_cpu else stack.samples
    for path, weight in sorted(weights.items()):
        if profile.is_off_cpu:
            weight = max(round(weight / 1000), 1)
        yield f"{';'.join(path)} {weight}\n"


def write(profile: Profile, path: Path) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(lines(profile, _as_field))
