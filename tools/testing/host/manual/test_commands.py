#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What the manual names exists, and none of its commands escapes the tests."""

import re
import subprocess
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[4]
PAGES = sorted(TOP.glob("Documentation/*.rst"))
README = (TOP / "README.md").read_text()
TEXT = README + "".join(page.read_text() for page in PAGES)


def found(pattern, text):
    matches = set(re.findall(pattern, text, re.MULTILINE))
    assert matches, pattern
    return matches


def unknown_make_targets():
    listing = subprocess.check_output(["make", "-s", "-C", TOP, "help"],
                                      text=True)
    return (found(r"(?:`|^   +|sudo )make ([a-z][a-z-]*)", TEXT)
            - found(r"^\S+", listing))


def missing_files():
    paths = found(r"(?<![\w/])((?:tools|scripts|samples|Documentation)/"
                  r"[\w/.-]*\w)", TEXT) - {"samples/jit/jit"}
    return {path for path in paths if not (TOP / path).exists()}


def commands_outside_code_blocks():
    return {line for line in found(r"^(?!\.\. ).*::\n\n +(.*)", TEXT)
            if "[-" not in line and not line.startswith(("unwind_user: ",
                                                         "unwindctl lookup"))}


def readme_commands_that_no_test_runs():
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run([TOP / "scripts/examples", directory, *PAGES],
                       check=True)
        tested = {line for path in Path(directory).iterdir()
                  for line in path.read_text().splitlines()}
    return found(r"^    (?!make )(\S.*)", README) - tested


def undocumented_parameters():
    source = "".join(path.read_text() for path in TOP.glob("kernel/*/*.c"))
    return (found(r"^MODULE_PARM_DESC\((\w+)", source)
            - found(r"^``(\w+)``", (TOP / "Documentation/module.rst")
                    .read_text()))


CHECKS = (unknown_make_targets, missing_files, commands_outside_code_blocks,
          readme_commands_that_no_test_runs, undocumented_parameters)

print(f"1..{len(CHECKS)}")
for check in CHECKS:
    faults = check()
    for fault in sorted(faults):
        print("#", fault)
    print("not ok" if faults else "ok", "no", check.__name__)
