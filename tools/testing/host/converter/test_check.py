# SPDX-License-Identifier: GPL-2.0
"""unwindctl check, and the files that check, dump and lookup refuse."""

import re
from pathlib import Path

from commands import run
from common import (LIBC, UNWINDCTL, WITH_SFRAME, cases, compile_program,
                    convert, fifo, holes, i386_program, objcopy, patched,
                    section, symbols, unwindctl, without_section_headers,
                    written)

# The sizes that are written in fixtures/inspect/holes.S.
TOTALS = {"from .eh_frame": 10 + 20 + 2, "no CFI": 40,
          "CFI that cannot be expressed": 30, "padding, left out": 17 + 5}


def totals(output):
    return {kind: int(size) for size, kind in
            re.findall(r"^ +(\d+)  (?!0x)(.*)", output, re.M)}


@cases("options", {"symbols": [], "stripped": ["-s"], "lld": ["-fuse-ld=lld"],
                   "data beside the code": ["-Wl,-z,noseparate-code"]})
def test_check_counts_each_kind(options):
    status, output, messages = unwindctl("check", holes(*options))
    assert (status, totals(output), messages) == (3, TOTALS, "")
    assert (output.splitlines()[0]
            == "holes: 31.37% of 102 bytes of code have a rule")


def test_check_names_the_places():
    program = holes("-DMALFORMED")
    at = symbols(program)
    _, output, _ = unwindctl("check", program)
    assert re.findall(r"^ +(\d+)  0x(\w+)-\w+ (.*)", output, re.M) == [
        ("40", f"{at['bare']:x}", "<bare>: no CFI"),
        ("30", f"{at['odd'] + 2:x}",
         "<odd+0x2>: CFI that cannot be expressed"),
        ("7", f"{at['broken'] + 3:x}", "<broken+0x3>: malformed CFI")]
    assert "malformed entries in its .eh_frame: 1\n" in output, output


def test_check_lists_ten_places_unless_asked_for_all():
    Path("more.s").write_text(
        '.section .note.GNU-stack, "", @progbits\n.text\n' +
        "".join(f"f{n}: .fill 4, 1, 6\n" for n in range(20)))
    program = holes("more.s")
    _, output, _ = unwindctl("check", program)
    assert output.count("  0x") == 10 and "and 12 more" in output, output
    assert unwindctl("check", "--all", program)[1].count("  0x") == 22


def test_check_accounts_for_every_byte():
    sections = re.findall(r"PROGBITS +\w+ \w+ (\w+) \w+ +AX",
                          run("readelf", "-SW", LIBC))
    _, output, _ = unwindctl("check", LIBC)
    code_size = sum(int(size, 16) for size in sections)
    assert sum(totals(output).values()) == code_size > 0


def test_check_works_without_section_headers():
    program = without_section_headers(holes("-Wl,--eh-frame-hdr"))
    _, output, _ = unwindctl("check", program)
    assert totals(output) == TOTALS
    assert "no section headers" in output, output


def test_check_names_the_fault_of_own_sframe():
    program = holes(*WITH_SFRAME)
    assert unwindctl("check", "--min=1", program)[0] == 0

    version = section(program, ".sframe")[1] + 2
    status, output, _ = unwindctl("check", "--min=1",
                                  patched(program, version, "B", 9))
    assert (status, totals(output)["no CFI that was accepted"]) == (3, 40)
    assert "refused: unknown SFrame version (bad_version)" in output, output


def test_check_uses_own_sframe_if_conversion_fails():
    program = holes(*WITH_SFRAME, "-Wl,--eh-frame-hdr")
    version = section(program, ".eh_frame_hdr")[1]
    program = without_section_headers(patched(program, version, "B", 9))
    status, output, _ = unwindctl("check", "--min=1", program)
    assert status == 3 and totals(output)["from .sframe"] >= 20, output
    assert "cannot be converted: malformed .eh_frame_hdr" in output, output


def test_check_has_useful_exit_status():
    program = holes()
    for words, expected in [(["--min", "31.3%", program], 0),
                            (["--min", "31.4", program], 3),
                            (["absent", program], 1), ([program, "absent"], 1),
                            (["--min", "99,9", program], 2),
                            (["--min", "nan", program], 2),
                            ([convert(program, "standard")], 1)]:
        assert (words, unwindctl("check", *words)[0]) == (words, expected)


def test_inspection_refuses_by_name():
    program = holes(*WITH_SFRAME)
    causes = {
        "absent": "No such file",
        "/usr": "is a directory",
        fifo(): "not a regular file",
        written(b"", "empty"): "not an ELF file",
        written(b"#!/bin/sh\n" * 20, "script"): "not an ELF file",
        written(program.read_bytes()[:4100], "short"): "truncated",
        patched(i386_program(), 18, "<H", 40): "architecture: arm .32-bit",
        compile_program("-c", *WITH_SFRAME): "relocatable object",
        objcopy(program, "--only-keep-debug"): "separate debug file",
        patched(program, 18, "<H", 21): "unsupported architecture: ppc64",
    }
    status, output, messages = unwindctl("check", *causes)
    assert (status, output) == (1, "")
    for (file, cause), message in zip(causes.items(), messages.splitlines(),
                                      strict=True):
        assert re.match(f"unwindctl: {file}: .*{cause}", message), message

    for words in (["dump", "fifo"], ["lookup", "fifo", "0"],
                  ["lookup", "fifo+0x0"]):
        assert unwindctl(*words) == (
            1, "", "unwindctl: fifo: not a regular file\n")


def test_inspection_explains_its_usage():
    for words in (["dump"], ["dump", "a", "b"], ["lookup", UNWINDCTL],
                  ["check"], ["status", "a"], ["status", "--loud"]):
        status, output, message = unwindctl(*words)
        assert (words, status, output) == (words, 2, "")
        assert f"unwindctl {words[0]} --help" in message, message
