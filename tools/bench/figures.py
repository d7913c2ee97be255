# SPDX-License-Identifier: GPL-2.0
"""Print figures, each beside its peer from the same run."""

import subprocess
from pathlib import Path

Word = str | int | Path


def numbers(*command: Word) -> list[float]:
    """What one of the benchmark's programs prints."""
    output = subprocess.check_output([str(word) for word in command])
    return [float(word) for word in output.split()]


def cc1plus() -> str:
    return subprocess.check_output(["g++", "-print-prog-name=cc1plus"],
                                   text=True).strip()


def heading(title: str, ours: str = "ours", peer: str = "peer") -> None:
    print(f"\n{title:52}{ours:>12}{peer:>12}   ratio  target", flush=True)


def _number(value: float) -> str:
    return f"{value:12,.{0 if abs(value) >= 100 else 2}f}"


def _verdict(target: float, is_met: bool) -> str:
    return f"{target:8.2f} {'met' if is_met else 'MISSED'}"


def show_bound(measure: str, ours: float, peer: float,
               at_least: float | None = None,
               at_most: float | None = None) -> None:
    """For a figure whose target is a bound on itself, and not on a ratio."""
    target = ""
    if at_least is not None:
        target = _verdict(at_least, ours >= at_least)
    elif at_most is not None:
        target = _verdict(at_most, ours <= at_most)
    print(f"  {measure:50}{_number(ours)}{_number(peer)}{'':8}{target}",
          flush=True)


def show(measure: str, ours: float, peer: float,
         at_most: float | None = None) -> None:
    # A little memory may come out of slabs that are there already.
    ratio = ours / peer if peer else float("inf")
    target = "" if at_most is None else _verdict(at_most, ratio <= at_most)
    print(f"  {measure:50}{_number(ours)}{_number(peer)}{ratio:8.3f}{target}",
          flush=True)
