# SPDX-License-Identifier: GPL-2.0
"""Judge the stacks of programs whose call chains are known, in each mode.

Fails if sframe has a wrong stack, or too few right ones. It loads and unloads
the module, so it is for a guest. The programs are in chains/.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import recorder
import whole_stacks
from compare import PATIENCE, unload_module
from whole_stacks import Stack

MODES = {"fp": 199, "sframe": 499}  # Samples a second.
VERDICTS = ("right", "cut", "wrong")
SECONDS = 4
TARGET_PERCENT = 99


class Chain(NamedTuple):
    """Patterns for the outermost frames, from the inside."""
    frames: tuple[str, ...]
    callee: str = ".*"  # Whatever the first of them calls.
    has_gaps: bool = False  # Other frames lie between them.


def _through_c(callee: str = ".*") -> Chain:
    return Chain(("work", "outer", "main",
                  r"__libc_start_call_main|\[libc\.so\.6\]",
                  "__libc_start_main.*", "_start"), callee)


_SORT = _through_c(r".*(qsort|mem).*|\[libc\.so\.6\]")
PROGRAMS = {
    "llvm": [_through_c(r"\[perf-.*")],
    "pcre2": [_through_c("pcre2_jit_match_8")],
    "luajit": [_through_c("lua_p(call|ushvalue)")],
    "trampolines.py": [Chain(("py::work:.*", "py::outer:.*", "py::<module>:.*",
                              "Py_RunMain", "Py_BytesMain", "_start"),
                             has_gaps=True)],
    "openblas": [_through_c("cblas_dgemm")],
    "x264": [_through_c(r"x264_encoder_encode|\[libx264.*")],
    "fiber": [_through_c("jump_fcontext"),
              Chain(("in_fiber", ".*fiber_entry.*", "make_fcontext"),
                    "jump_fcontext")],
    "go": [Chain((r"main\.work", r"main\.outer", r"main\.main",
                  r"runtime\.main", r"runtime\.goexit.*"),
                 r"main\.descend|runtime\.(morestack|asyncPreempt).*")],
    "i386": [_SORT],
    "debug_frame": [_SORT],
    "no_sections": [_SORT],
}

# What outer() calls besides work(), and the signal that ends it.
_NOT_WORK = re.compile(r".*prctl|__restore.*|__kernel_sigreturn|(os|time)\..*|"
                       r"py::Path.*|runtime\.sigtramp.*")


def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, name))


def judge(stack: Stack, chain: Chain) -> str:
    names = [frame.name for frame in stack]
    if chain.has_gaps:
        names = [name for name in names
                 if any(_matches(known, name) for known in chain.frames)]

    # The C library's nameless frames may as well be inner ones.
    place, first = next((
        (place, first) for place, name in enumerate(names)
        for first, known in enumerate(chain.frames)
        if _matches(known, name) and not name.startswith("[")), (0, None))
    if first is None:
        return "cut"

    inner, outer = names[:place], names[place:]
    # A sample may fall in outer() itself, or in a stub that work() calls.
    if first > 1 or (first and inner):
        return "wrong"
    if inner and not _matches(chain.callee, inner[-1]) and not (
            len(inner) == 1 and stack[0].file == stack[1].file):
        return "wrong"
    expected = chain.frames[first:]
    if len(outer) > len(expected) or not all(map(_matches, expected, outer)):
        return "wrong"
    return "right" if len(outer) == len(expected) else "cut"


def verdict(stack: Stack, chains: list[Chain]) -> str:
    """Cut is also what a chain says of a stack that is another's."""
    verdicts = {judge(stack, chain) for chain in chains}
    return next(each for each in ("right", "wrong", "cut") if each in verdicts)


def record(program: str, mode: str) -> list[Stack]:
    command = ["python3", "-X", "perf"] if program.endswith(".py") else []
    symbols, copy = Path(f"{program}.symbols"), Path(f"{program}.running")
    shutil.copy(program, copy)
    with tempfile.TemporaryDirectory() as directory:
        recording = Path(directory) / "perf.data"
        recorder.record(recording, "--event=cpu-clock:u", "--mmap-pages=16M",
                        f"--freq={MODES[mode]}", f"--call-graph={mode}",
                        "--no-bpf-event", "--", *command, f"./{copy}", SECONDS)
        if symbols.exists():
            copy.unlink()
            shutil.copy(symbols, copy)
        stacks = whole_stacks.read_user_stacks(recording, "work")
    copy.unlink()
    return [stack for stack in stacks if stack and not any(
        _NOT_WORK.fullmatch(frame.name) for frame in stack)]


def measure(program: str, mode: str) -> Counter[str]:
    unload_module()
    if mode == "sframe":
        subprocess.run(["modprobe", "unwind_user", *PATIENCE], check=True)
    judged = Counter((verdict(stack, PROGRAMS[program]),
                      ";".join(frame.name for frame in stack))
                     for stack in record(program, mode))
    counts: Counter[str] = Counter()
    for (result, names), count in judged.most_common():
        if mode == "sframe" and result != "right" and counts[result] < 20:
            print(f"{program}: {count} {result}: {names[:400]}", flush=True)
        counts[result] += count
    return counts


def cell(counts: Counter[str]) -> str:
    shares = (f"{100 * counts[result] / (counts.total() or 1):.1f}"
              for result in VERDICTS)
    return f"{'/'.join(shares)} ({counts.total()})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", action="append", choices=PROGRAMS)
    parser.add_argument("--mode", action="append", choices=MODES)
    arguments = parser.parse_args()
    modes = arguments.mode or list(MODES)

    # With kallsyms hidden, each run of perf is seconds shorter.
    subprocess.run(["sysctl", "--quiet", "kernel.kptr_restrict=2"], check=True)
    results = {program: {mode: measure(program, mode) for mode in modes}
               for program in arguments.program or PROGRAMS}

    print(f"\nPercent of the stacks that are {'/'.join(VERDICTS)}\n")
    print(f"{'':14}", *(f"{mode:>24}" for mode in modes))
    failed = []
    for program, counts in results.items():
        print(f"{program:14}", *(f"{cell(counts[mode]):>24}"
                                 for mode in modes))
        ours = counts.get("sframe")
        if ours is not None and (
                ours["wrong"] or not ours["right"]
                or 100 * ours["right"] < TARGET_PERCENT * ours.total()):
            failed.append(program)
    for program in failed:
        print(f"FAILED {program}: sframe has a wrong stack, or under "
              f"{TARGET_PERCENT}% are right")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
