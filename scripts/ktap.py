#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Count the test cases in TAP output, strictly: only a plain "ok" passes.

As a command, print the cases in a JUnit XML file from pytest as TAP.
"""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.etree import ElementTree

_PLAN = re.compile(r"1\.\.(\d+)")
_RESULT = re.compile(r"(ok|not ok)\b *\d* *(?:- )?(.*)")
_DIRECTIVE = re.compile(r"# *(skip|xfail|xpass)", re.IGNORECASE)
# A skip with this reason counts neither as a failure nor as a pass.
_NOT_APPLICABLE = "# SKIP this kernel is built without "
_LINES_OF_EVIDENCE = 20


@dataclass
class Tally:
    passed: int = 0
    failures: list[str] = field(default_factory=list)

    def add(self, name: str, inner: "Tally") -> None:
        self.passed += inner.passed
        self.failures += [f"{name}: {failure}" for failure in inner.failures]

    def expect_success(self, succeeded: bool, otherwise: str) -> None:
        """Count a failure of the whole, unless a case accounts for it."""
        if not succeeded and not self.failures:
            self.failures.append(otherwise)


def _with_evidence(failure: str, output: list[str]) -> str:
    return "\n    ".join([failure, *output[-_LINES_OF_EVIDENCE:]])


def count(lines: Iterable[str], nested: bool = False) -> Tally:
    """Tally one or more TAP documents.

    If nested, each result stands for a program whose own TAP comes before it,
    behind "# ", as from run_kselftest.sh. The programs' cases are counted.
    A failure is a case's name, and then the last lines that the case printed.
    """
    tally = Tally()
    planned = reported = 0
    inner_lines: list[str] = []
    for line in lines:
        if plan := _PLAN.match(line):
            planned += int(plan[1])
        elif result := _RESULT.match(line):
            reported += 1
            name = result[2]
            passed = result[1] == "ok" and not _DIRECTIVE.search(name)
            if nested:
                inner = count(inner_lines)
                inner.expect_success(passed, _with_evidence(
                    "the program failed", inner_lines))
                tally.add(name, inner)
            elif passed:
                tally.passed += 1
            elif _NOT_APPLICABLE not in name:
                tally.failures.append(_with_evidence(name, inner_lines))
            inner_lines = []
        elif line.startswith("Bail out!"):
            tally.failures.append(line)
        elif line.startswith("# "):
            inner_lines.append(line[2:])
    if not planned:
        tally.failures.append("no plan, or an empty one")
    elif reported != planned:
        tally.failures.append(f"{planned} planned, but {reported} reported")
    return tally


def print_junit(path: str) -> None:
    cases = ElementTree.parse(path).findall(".//testcase")
    print(f"1..{len(cases)}")
    for number, case in enumerate(cases, 1):
        failed = {"failure", "error", "skipped"} & {part.tag for part in case}
        # A case that was interrupted has no name.
        print("not ok" if failed or not case.get("name") else "ok", number,
              f"{case.get('classname')}.{case.get('name')}")


if __name__ == "__main__":
    print_junit(sys.argv[1])
