# SPDX-License-Identifier: GPL-2.0
"""Every row of real files, against libdw's evaluation."""

import re
from pathlib import Path

from commands import attempt, run
from common import (DEBUG_FRAME, LIBC, LIBRARIES, LOADER, MODES, PROGRAMS,
                    cases, compile_program, convert, counts, entry_point,
                    frame_rows, link, objcopy, rules_at, section, symbols,
                    without_section_headers)

# Fix-ups are expected only in a few functions in assembly, and in the
# epilogues of functions that realign the stack.
MAX_FIXED_ROWS = 20


def compare(file, max_unjudged=0, max_fixed=0, modes=MODES):
    """Standard output may have gaps only where compare_libdw.c says."""
    for mode in modes:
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


@cases("make", {"libc": lambda: "/usr/lib32/libc.so.6",
                "libstdc++": lambda: "/usr/lib32/libstdc++.so.6",
                "ld.so": lambda: "/usr/lib32/ld-linux.so.2",
                "program": lambda: compile_program("-m32")})
def test_i386_agrees_with_libdw(make):
    compare(make(), max_fixed=MAX_FIXED_ROWS, modes=["extended"])


@cases("options", {"plain": [], "zlib": ["-gz=zlib"],
                   "zlib in .zdebug_frame": ["-gz=zlib-gnu"],
                   "64-bit DWARF": ["-gdwarf64", "-fno-dwarf2-cfi-asm"],
                   "i386": ["-m32"]})
def test_debug_frame_agrees_with_libdw(options):
    # A small section would be left uncompressed.
    Path("more.c").write_text("".join(
        f"int f{i}(int (*g)(char *)) {{ char b[{i}]; return g(b) + 1; }}\n"
        for i in range(1, 50)))
    program = compile_program("more.c", *DEBUG_FRAME, *options)
    header = re.search(r"\.z?debug_frame .*",
                       run("readelf", "-SW", program))[0]
    assert bool(re.search(r"zdebug| C ", header)) == ("-gz" in str(options))

    compare(program, max_fixed=MAX_FIXED_ROWS,
            modes=["extended"] if "-m32" in options else MODES)
    rule, = rules_at(convert(program, "extended"), [symbols(program)["f9"]])
    assert re.fullmatch(r"sp\+[48]( ra=\[cfa-4])?", rule)


def test_damaged_debug_frame_leaves_eh_frame():
    program = objcopy(compile_program("-static", *DEBUG_FRAME))
    image = bytearray(program.read_bytes())
    _, offset, size = section(program, ".debug_frame")
    image[offset:offset + size] = b"\xfe" * size
    program.write_bytes(image)
    names = symbols(program)
    assert rules_at(convert(program, "standard"),
                    [names["malloc"], names["main"]]) == ["sp+8", "gap"]


def test_vdso_agrees_with_libdw():
    maps = Path("/proc/self/maps").read_text()
    bounds = re.search(r"^(\w+)-(\w+) .*\[vdso\]", maps, re.MULTILINE)
    start, end = (int(bound, 16) for bound in bounds.groups())
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        Path("vdso").write_bytes(memory.read(end - start))
    # Where a fix-up has replaced the CFI, the two must still agree.
    compare("vdso", max_fixed=MAX_FIXED_ROWS)
    report = run(PROGRAMS / "compare_inferred", "vdso",
                 convert("vdso", "extended"))
    assert counts(report.splitlines()[-1])["wrong"] == 0, report


def test_comparison_notices_a_wrong_table():
    table = convert(link("registers.S"), "extended")
    result = attempt(PROGRAMS / "compare_libdw", "extended", link("state.S"),
                     table)
    assert result.returncode == 1
    assert "the CFA differs" in result.stderr, result.stderr


@cases("file", {"libc": LIBC, "ld.so, which has no terminator": LOADER,
                "i386": "/usr/lib32/libm.so.6"})
def test_section_headers_are_not_needed(file):
    assert (convert(without_section_headers(file), "extended").read_bytes()
            == convert(file, "extended").read_bytes())


def test_static_program_needs_no_headers_for_its_cfi():
    program = compile_program("-static", "-s")
    assert "GNU_EH_FRAME" not in run("readelf", "-lW", program)
    addresses = [row["start"] for _, rows in frame_rows(program)
                 for row in rows]
    assert len(addresses) > 5000
    assert (rules_at(convert(without_section_headers(program), "extended"),
                     addresses)
            == rules_at(convert(program, "extended"), addresses))


@cases("make",
       {"glibc's ld.so": lambda: LOADER,
        "musl": lambda: compile_program("-static", compiler="musl-gcc")})
def test_entry_is_a_root(make):
    file = make()
    assert rules_at(convert(file, "extended"), [entry_point(file)]) == ["root"]


def test_clone_is_covered_from_its_start_to_the_child():
    listing = run("nm", "-DS", LIBC)
    found = re.search(r"^(\w+) (\w+) . clone@", listing, re.MULTILINE)
    start, size = (int(number, 16) for number in found.groups())
    rules = rules_at(convert(LIBC, "extended"), range(start, start + size))
    assert set(rules) == {"sp+8", "sp+8 root-in-child", "root"}
