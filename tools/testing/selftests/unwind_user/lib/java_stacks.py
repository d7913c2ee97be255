#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: java_stacks.py LISTING CALLERS FOLDED MINIMUM PERCENT

Judges the stacks of a thread named "work" by the class files: a caller has to
invoke a method of its callee's name. LISTING is from "javap -c -p", and has
the classes whose names begin with CALLERS. It fails on one impossible call,
or if too few stacks are whole and named.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

# Between these and their neighbours, the JVM makes calls up.
_MADE_UP = re.compile(r"/0x|^java\.lang\.invoke\.(.*\$Holder|MethodHandle)\.|"
                      r"\.Generated\w+Accessor|Continuation\.enterSpecial|"
                      r"^java\.lang\.invoke\.VarHandleGuards\.")
# Not what a C compiler has made of a function, as in f.isra.0 or f.cold.
_METHOD = re.compile(r"[^ \[]+\.(?!\d|cold$|localalias$)[^ .]+")
_JVM_CALLS_JAVA = "call_stub"

Call = tuple[str, str]


def is_method(name: str) -> bool:
    return bool(_METHOD.fullmatch(name))


def is_named(stack: Sequence[str]) -> bool:
    return not {"[unknown Java method]", "?"} & set(stack)


def calls_in(stack: Sequence[str]) -> Iterable[Call]:
    """Callers and callees, of the names of a stack from the innermost."""
    callee = None
    for name in stack:
        if name == _JVM_CALLS_JAVA or not is_named([name]):
            callee = None
        elif is_method(name):
            if callee and not _MADE_UP.search(name) \
                    and not _MADE_UP.search(callee):
                yield name, callee
            callee = name


def class_of(method: str) -> str:
    return method.rpartition(".")[0]


def impossible(calls: Iterable[Call], listing: str) -> set[Call]:
    invoked: dict[str, set[str]] = defaultdict(set)
    holder = method = ""
    for line in listing.splitlines():
        if line.startswith("    "):
            if call := re.search(r'Method (?:\S+\.)?"?([^.:"]+)"?:\(', line):
                invoked[method].add(call[1])
        elif found := re.match(r"(?:\w+ )*(?:class|interface) ([^ <]+)", line):
            holder = found[1]
        elif found := re.search(r"([^ ]+)\(", line):
            name = "<init>" if found[1] == holder else found[1]
            method = f"{holder}.{name}"
        elif line == "  static {};":
            method = f"{holder}.<clinit>"
    return {(caller, callee) for caller, callee in calls
            if callee.rpartition(".")[2] not in invoked[caller]}


def main(listing: str, callers: str, folded: str, minimum: str,
         percent: str) -> bool:
    calls: set[Call] = set()
    bad: Counter[str] = Counter()
    total = 0
    for line in open(folded):
        path, _, weight = line.rpartition(" ")
        thread, *stack = path.split(";")
        if thread != "work":
            continue
        total += int(weight)
        calls.update(call for call in calls_in(stack[::-1])
                     if call[0].startswith(callers))
        if not is_named(stack) or stack[0].startswith("[cut") or \
                f";{_JVM_CALLS_JAVA};java.lang.Thread.run;" not in path:
            bad[path] += int(weight)

    wrong = impossible(calls, open(listing).read())
    good = total - sum(bad.values())
    print(f"{good} of {total} whole and named; {len(calls)} different calls, "
          f"of which impossible: {sorted(wrong)}")
    for path, count in bad.most_common(5):
        print(count, path[-300:])
    return (not wrong and len(calls) >= 3 and total >= int(minimum) and
            100 * good >= int(percent) * total)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
