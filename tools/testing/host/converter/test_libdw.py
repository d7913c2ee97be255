# SPDX-License-Identifier: GPL-2.0
"""Every row of real files, against libdw's evaluation."""

import re
from pathlib import Path

from harness import (BUILD, LIBC, LIBRARIES, MODES, attempt, case, cases,
                     compile_program, convert, counts, entry_point, equal,
                     link, rules_at, run, without_section_headers)

LOADER = LIBRARIES / "ld-linux-x86-64.so.2"
# A few functions in assembly, and the epilogues of those that realign.
MAX_MENDED = 20


def compare(file, max_unjudged=0, max_mended=0):
    """Standard output may have gaps only where compare_libdw.c says."""
    for mode in MODES:
        result = counts(run(BUILD / "compare_libdw", mode, file,
                            convert(file, mode)))
        # The entry point and two kinds of clone, at the most.
        assert result["root_bytes"] <= 128, result
        assert result["unjudged"] <= max_unjudged, result
        assert result["mended_rows"] <= max_mended, result


@cases({"libc": LIBC,
        "libstdc++": LIBRARIES / "libstdc++.so.6",
        "python3": "/usr/bin/python3",
        "ld.so": LOADER,
        "libcrypto": LIBRARIES / "libcrypto.so.3"})
def agrees_with_libdw(file):
    compare(file, max_mended=MAX_MENDED)


@case
def libgcrypt_agrees_with_libdw():
    # A few epilogues have def_cfa_register after an expression, which libdw
    # rejects. expressions.S checks what we make of that.
    compare(LIBRARIES / "libgcrypt.so.20", max_unjudged=50,
            max_mended=MAX_MENDED)


@cases({"non-PIE": ["-no-pie"],
        "static": ["-static"],
        "static-pie": ["-static-pie"],
        "IBT PLT": ["-fcf-protection", "-Wl,-z,ibtplt"],
        "code at address 0": ["-Wl,-z,noseparate-code"],
        "gold": ["-fuse-ld=gold"],
        "lld": ["-fuse-ld=lld"],
        "mold": ["-fuse-ld=mold"]})
def linked_program_agrees_with_libdw(options):
    compare(compile_program(*options), max_mended=MAX_MENDED)


@case
def vdso_agrees_with_libdw():
    maps = Path("/proc/self/maps").read_text()
    bounds = re.search(r"^(\w+)-(\w+) .*\[vdso\]", maps, re.MULTILINE)
    start, end = (int(bound, 16) for bound in bounds.groups())
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        Path("vdso").write_bytes(memory.read(end - start))
    compare("vdso")


@case
def comparison_notices_a_wrong_table():
    table = convert(link("registers.S"), "extended")
    result = attempt(BUILD / "compare_libdw", "extended", link("state.S"),
                     table)
    equal(result.returncode, 1)
    assert "the CFA differs" in result.stderr, result.stderr


@cases({"libc": LIBC, "ld.so, which has no terminator": LOADER})
def section_headers_are_not_needed(file):
    equal(convert(without_section_headers(file), "extended").read_bytes(),
          convert(file, "extended").read_bytes())


@cases({"glibc's ld.so": lambda: LOADER,
        "musl": lambda: compile_program("-static", compiler="musl-gcc")})
def entry_is_a_root(make):
    file = make()
    equal(rules_at(convert(file, "extended"), [entry_point(file)]), ["root"])


@case
def clone_is_covered_from_its_start_to_the_child():
    symbols = run("nm", "-DS", LIBC)
    found = re.search(r"^(\w+) (\w+) . clone@", symbols, re.MULTILINE)
    start, size = (int(number, 16) for number in found.groups())
    rules = rules_at(convert(LIBC, "extended"), range(start, start + size))
    equal(set(rules), {"sp+8", "sp+8 root-in-child", "root"})
