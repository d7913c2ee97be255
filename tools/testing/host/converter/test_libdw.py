# SPDX-License-Identifier: GPL-2.0
"""Every row of real files, against libdw's evaluation."""

import re
from pathlib import Path

from commands import attempt, run
from common import (LIBC, LIBRARIES, LOADER, MODES, PROGRAMS, cases,
                    compile_program, convert, counts, entry_point, link,
                    rules_at, without_section_headers)

# Fix-ups are expected only in a few functions in assembly, and in the
# epilogues of functions that realign the stack.
MAX_FIXED_ROWS = 20


def compare(file, max_unjudged=0, max_fixed=0):
    """Standard output may have gaps only where compare_libdw.c says."""
    for mode in MODES:
        result = counts(run(PROGRAMS / "compare_libdw", mode, file,
                            convert(file, mode)))
        # Only the entry point, clone() and clone3() are roots without CFI.
        assert result["root_bytes"] <= 128, result
        assert result["unjudged"] <= max_unjudged, result
        assert result["fixed_rows"] <= max_fixed, result


@cases("file", {"libc": LIBC,
                "libstdc++": LIBRARIES / "libstdc++.so.6",
                "python3": "/usr/bin/python3",
                "ld.so": LOADER,
                "libcrypto": LIBRARIES / "libcrypto.so.3"})
def test_agrees_with_libdw(file):
    compare(file, max_fixed=MAX_FIXED_ROWS)


def test_libgcrypt_agrees_with_libdw():
    # A few epilogues have def_cfa_register after an expression, which libdw
    # rejects. expressions.S checks what we make of that.
    compare(LIBRARIES / "libgcrypt.so.20", max_unjudged=50,
            max_fixed=MAX_FIXED_ROWS)


@cases("options", {"non-PIE": ["-no-pie"],
                   "static": ["-static"],
                   "static-pie": ["-static-pie"],
                   "IBT PLT": ["-fcf-protection", "-Wl,-z,ibtplt"],
                   "code at address 0": ["-Wl,-z,noseparate-code"],
                   "gold": ["-fuse-ld=gold"],
                   "lld": ["-fuse-ld=lld"],
                   "mold": ["-fuse-ld=mold"]})
def test_linked_program_agrees_with_libdw(options):
    compare(compile_program(*options), max_fixed=MAX_FIXED_ROWS)


def test_vdso_agrees_with_libdw():
    maps = Path("/proc/self/maps").read_text()
    bounds = re.search(r"^(\w+)-(\w+) .*\[vdso\]", maps, re.MULTILINE)
    start, end = (int(bound, 16) for bound in bounds.groups())
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        Path("vdso").write_bytes(memory.read(end - start))
    compare("vdso")


def test_comparison_notices_a_wrong_table():
    table = convert(link("registers.S"), "extended")
    result = attempt(PROGRAMS / "compare_libdw", "extended", link("state.S"),
                     table)
    assert result.returncode == 1
    assert "the CFA differs" in result.stderr, result.stderr


@cases("file", {"libc": LIBC, "ld.so, which has no terminator": LOADER})
def test_section_headers_are_not_needed(file):
    assert (convert(without_section_headers(file), "extended").read_bytes()
            == convert(file, "extended").read_bytes())


@cases("make",
       {"glibc's ld.so": lambda: LOADER,
        "musl": lambda: compile_program("-static", compiler="musl-gcc")})
def test_entry_is_a_root(make):
    file = make()
    assert rules_at(convert(file, "extended"), [entry_point(file)]) == ["root"]


def test_clone_is_covered_from_its_start_to_the_child():
    symbols = run("nm", "-DS", LIBC)
    found = re.search(r"^(\w+) (\w+) . clone@", symbols, re.MULTILINE)
    start, size = (int(number, 16) for number in found.groups())
    rules = rules_at(convert(LIBC, "extended"), range(start, start + size))
    assert set(rules) == {"sp+8", "sp+8 root-in-child", "root"}
