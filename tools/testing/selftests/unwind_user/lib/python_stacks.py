# SPDX-License-Identifier: GPL-2.0
"""usage: python_stacks.py traced TRUTH FOLDED MINIMUM [PERCENT]
       python_stacks.py sources ROOT FOLDED MINIMUM [PERCENT]

Judges sampled stacks. Fails unless there are MINIMUM, PERCENT of them (98) are
whole, and none is wrong. A stack is a list from the root on, of native frames
as strings, and Python's as (function, file, line).

"traced" goes by what python_chains.py printed. "sources" goes by the files
that the frames name, so it must run on the program's version of Python; a
stack must begin in a file whose name ends in ROOT. Files cannot tell a sample
between two frames from one that lacks the innermost, so few may look like it.
"""

import functools
import json
import re
import sys
from collections import Counter
from urllib.parse import unquote

MOST_BETWEEN = 5


def named(stack):
    return tuple(frame for frame in stack if not isinstance(frame, str))


def has_gap(stack):
    return any(isinstance(frame, str) and
               frame.startswith(("[cut:", "_PyEval_EvalFrameDefault"))
               for frame in stack)


def is_between_frames(stack):
    """An evaluator has no frame yet as it begins, and none as it frees it."""
    native = "".join(f"{frame};" if isinstance(frame, str) else "python;"
                     for frame in stack)
    return not has_gap(stack[:2]) and re.fullmatch(
        r"(\[kernel\];)*|_PyEval_?FrameClearAndPop;(?!.*python;).*",
        native.partition("_PyEval_EvalFrameDefault;")[2])


def is_in_order(stack):
    """libffi is called by callbacks(), and calls compare()."""
    places = [i for i, frame in enumerate(stack)
              if isinstance(frame, str) and re.match(r"\[?(lib)?ffi", frame)]
    for i, frame in enumerate(stack):
        if isinstance(frame, str) or not places:
            continue
        is_caller = frame[0] in ("<module>", "main", "one_round", "callbacks")
        if not (i < places[0] if is_caller else i > places[-1]):
            return False
    return True


class Traced:
    """Frames may be missing only where a native one matches GAP."""

    def __init__(self, text, gap=r"_PyEval_EvalFrameDefault|\["):
        stacks, unstarted = json.loads(text)
        self.stacks = {tuple(map(tuple, stack)) for stack in stacks}
        self.stacks |= {(*stack, tuple(frame)) for stack in self.stacks
                        for frame in unstarted}
        self.lines = "\n".join("".join(map(str, s)) for s in self.stacks)
        self.gap = re.compile(gap)

    @functools.lru_cache(maxsize=None)
    def has(self, pattern):
        return re.search(f"(?m)^{pattern}$", self.lines)

    def __call__(self, stack):
        if not is_in_order(stack):
            return "wrong"
        if named(stack) in self.stacks:
            return "right"
        parts = [".*" if isinstance(frame, str) else re.escape(str(frame))
                 for frame in stack
                 if not isinstance(frame, str) or self.gap.match(frame)]
        pattern = re.sub(r"(\.\*)+", ".*", "".join(parts))
        return "partial" if self.has(pattern) else "wrong"


@functools.lru_cache(maxsize=None)
def lines_of(file):
    """Return each (function, line) that a file has, or None for no file."""
    frozen = re.fullmatch("<frozen (.*)>", file)
    if frozen:
        file = __import__(frozen[1], fromlist="_").__file__
    if not file.endswith(".py"):
        return None

    with open(file, "rb") as source:
        found, codes = set(), [compile(source.read(), file, "exec")]
    for code in codes:
        codes += [c for c in code.co_consts if isinstance(c, type(code))]
        lines = {code.co_firstlineno, 0, *(n for *_, n in code.co_lines())}
        found |= {(name, line) for line in lines
                  for name in (code.co_qualname, code.co_name)}
    return found


def by_sources(root, stack):
    chain = named(stack)
    for function, file, line in chain:
        if lines_of(file) and (function, line) not in lines_of(file):
            return "wrong"
    is_rooted = chain and chain[0][1].endswith(root)
    if not is_rooted:
        return "partial"
    if not has_gap(stack):
        return "right"
    return "between" if is_between_frames(stack) else "partial"


def read_folded(path):
    def parse(text):
        match = re.fullmatch(r"(.*) \((.*):(\d+)\)", text, re.DOTALL)
        return (match[1], match[2], int(match[3])) if match else text

    with open(path, encoding="utf-8") as lines:
        for line in lines:
            frames, _, weight = line.rpartition(" ")
            yield [parse(unquote(f)) for f in frames.split(";")], int(weight)


def tally(judge, weighted_stacks):
    """Return the weight of each verdict, and print the worst bad stacks."""
    counts, shown = Counter(), Counter()
    for stack, weight in sorted(weighted_stacks, key=lambda pair: -pair[1]):
        verdict = judge(stack)
        counts[verdict] += weight
        shown[verdict] += 1
        if verdict != "right" and shown[verdict] <= 3:
            print(weight, verdict, stack[1:2],
                  re.sub(r"/[^ ]*/", "", str(stack[-24:])))
    print(f"{sum(counts.values())} stacks: {counts['right']} right, "
          f"{counts['between']} between frames, "
          f"{counts['partial']} partial, {counts['wrong']} wrong")
    return counts


def main(mode, truth, folded, minimum, percent=98):
    if mode == "traced":
        with open(truth) as file:
            judge = Traced(file.read())
    else:
        judge = functools.partial(by_sources, truth)
    counts = tally(judge, read_folded(folded))
    total = sum(counts.values())
    return (counts["wrong"] or total < int(minimum) or
            100 * counts["between"] > MOST_BETWEEN * total or
            100 * counts["partial"] > (100 - int(percent)) * total)


if __name__ == "__main__":
    sys.exit(bool(main(*sys.argv[1:])))
