# SPDX-License-Identifier: GPL-2.0
"""Rules from a stripped Go program's pclntab, against its .debug_frame."""

import os
import re

import pytest
from commands import BUILD, run
from common import (FIXTURES, PROGRAMS, convert, counts, frame_rows, rules_at,
                    symbols, without_section_headers)
from test_foreign import tool

ROOTS = r"_rt0_|main$|runtime\.(goexit|mstart|rt0_go)(\.abi0)?$"
# These change stacks, or are entered without a call. Go's CFI ignores that.
SPECIAL = (r"gogo|runtime\.(systemstack|mcall|morestack|asmcgocall|cgocallback"
           r"|clone|nanotime1|walltime|asyncPreempt|sigpanic|sigfwd|sigtramp"
           r"|call[CG]|cgo[MS]|debugCall|switchToCrash|vgetrandom)|time\.now")


@pytest.fixture(scope="module", params=["amd64", "arm64"])
def go(request, tmp_path_factory):
    """The architecture, a program, and a stripped copy of it."""
    arch, directory = request.param, tmp_path_factory.mktemp("go")
    run("go", "build", "-o", directory / "full",
        FIXTURES / "programs/hello.go",
        env=os.environ | {"GOARCH": arch, "CGO_ENABLED": "0", "GOFLAGS": "",
                          "GOCACHE": str(BUILD / "go-cache")})
    run(tool("arm64", "objcopy") if arch == "arm64" else "objcopy",
        "--strip-all", directory / "full", directory / "stripped")
    return arch, directory / "full", directory / "stripped"


def cfa_and_return_address(row, arch):
    """Return the start of a rule, in the notation of print_rules."""
    words = ["sp" + row["CFA"].split("sp")[1]]
    if arch == "arm64" and row.get("ra", "s").startswith("c"):
        words.append(f"ra=[cfa{row['ra'][1:]}]")
    return words


def test_go_agrees_with_its_debug_frame(go):
    arch, full, stripped = go
    names = {address: name for name, address in symbols(full).items()}
    wanted = {}
    for start, rows in frame_rows(full):
        for row in rows if not re.match(SPECIAL, names[start]) else []:
            for address in (row["start"], row["end"] - 1):
                wanted[address] = names[start], (
                    ["root"] if re.match(ROOTS, names[start])
                    else cfa_and_return_address(row, arch))

    rules = rules_at(convert(stripped, "extended"), wanted)
    assert len(rules) > 5000
    assert {name: (rule, words)
            for (name, words), rule in zip(wanted.values(), rules)
            if re.findall(r"^\S+|ra=\S+", rule) != words} == {}


def test_go_has_saved_its_frame_pointer_where_its_code_says(go):
    """Once the frame pointer has been replaced, the rule names its slot."""
    arch, full, stripped = go
    listing = run(tool("arm64", "objdump") if arch == "arm64" else "objdump",
                  "-d", "--no-show-raw-insn", full)
    store = (r"stur\tx29, \[sp, #(-8)\]" if arch == "arm64" else
             r"(?:mov +%rbp,(0x\w+)\(%rsp\)|push +%rbp)")
    point = r"sub\tx29, sp, #0x8" if arch == "arm64" else r"\w+ .*%rsp\)?,%rbp"
    offsets = {}
    for function in listing.split("\n\n"):
        found = re.search(rf"\t{store}\n.*\t{point}\n *(\w+):", function)
        if found and not re.search(rf"^\w+ <({SPECIAL})", function):
            offsets[int(found[2], 16)] = int(found[1] or "0", 0)

    rules = rules_at(convert(stripped, "extended"), offsets)
    assert len(rules) > 500
    for (address, offset), rule in zip(offsets.items(), rules):
        found = re.match(r"sp\+(\d+) .*fp=\[cfa-(\d+)\]", rule)
        assert rule == "root" or (
            found and int(found[1]) - int(found[2]) == offset), hex(address)


def test_go_needs_neither_symbols_nor_section_headers(go):
    _, full, stripped = go
    addresses = [row["start"] for _, rows in frame_rows(full) for row in rows]
    wanted = rules_at(convert(full, "extended"), addresses)
    for file in (stripped, without_section_headers(stripped)):
        assert rules_at(convert(file, "extended"), addresses) == wanted


def test_go_survives_damage(go):
    result = counts(run(PROGRAMS / "mutate", go[2], 1, 60))
    assert result["converted"], result
