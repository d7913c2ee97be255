# SPDX-License-Identifier: GPL-2.0
"""Draw the main branches of a profile, callers first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

Path = Sequence[str]  # Function names, outermost first.


def _collapse_repeats(path: Path) -> Path:
    """Stripped files give runs of frames that have the same name."""
    return [name for name, _ in groupby(path)]


def _branches(paths: Sequence[Path], total: int, min_percent: float,
              indent: str) -> Iterator[str]:
    callees: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        if path:
            callees[path[0]].append(path[1:])
    shown = [name for name in sorted(callees, key=lambda n: -len(callees[n]))
             if 100 * len(callees[name]) / total >= min_percent]
    for name in shown:
        # Only a fork indents, which keeps a long chain of calls on the page.
        if len(shown) == 1:
            mark = below = ""
        elif name == shown[-1]:
            mark, below = "`- ", "   "
        else:
            mark, below = "|- ", "|  "
        yield f"{100 * len(callees[name]) / total:6.1f}%  {indent}{mark}{name}"
        yield from _branches(callees[name], total, min_percent, indent + below)


def draw(paths: Sequence[Path], min_percent: float) -> str:
    """Each line is called by the one above it, or by its fork's stem."""
    return "\n".join(_branches([_collapse_repeats(path) for path in paths],
                               len(paths), min_percent, ""))
