# SPDX-License-Identifier: GPL-2.0
"""What the manual names exists, and the tests run each of its commands."""

import re

from commands import TOP, run

PAGES = sorted(TOP.glob("Documentation/*.rst"))
README = (TOP / "README.md").read_text()
TEXT = README + "".join(page.read_text() for page in PAGES)


def found(pattern, text):
    matches = set(re.findall(pattern, text, re.MULTILINE))
    assert matches, pattern
    return matches


def test_make_targets_exist():
    known = found(r"^\S+", run("make", "-s", "-C", TOP, "help"))
    assert found(r"(?:`|^   +|sudo )make ([a-z][a-z-]*)", TEXT) <= known


def test_files_exist():
    paths = found(r"(?<![\w/])((?:tools|scripts|samples|Documentation)/"
                  r"[\w/.-]*\w)", TEXT) - {"samples/jit/jit"}
    assert not {path for path in paths if not (TOP / path).exists()}


def test_commands_are_in_code_blocks():
    assert not {line for line in found(r"^(?!\.\. ).*::\n\n +(.*)", TEXT)
                if "[-" not in line
                and not line.startswith(("unwind_user: ", "unwindctl lookup"))}


def test_readme_has_only_commands_that_a_test_runs(tmp_path):
    run(TOP / "scripts/examples", tmp_path, *PAGES)
    tested = {line for path in tmp_path.iterdir()
              for line in path.read_text().splitlines()}
    assert found(r"^    (?!make )(\S.*)", README) <= tested


def test_module_parameters_are_documented():
    source = "".join(path.read_text() for path in TOP.glob("kernel/**/*.c"))
    page = (TOP / "Documentation/module.rst").read_text()
    assert (found(r"^MODULE_PARM_DESC\((\w+)", source)
            <= found(r"^``(\w+)``", page))
