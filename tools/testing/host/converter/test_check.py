# SPDX-License-Identifier: GPL-2.0
"""unwindctl check, and what it, dump and lookup refuse."""

import os
import re
from pathlib import Path

from harness import (LIBC, UNWINDCTL, case, cases, compile_program, convert,
                     equal, patched, run, without_section_headers)
from inspection import WITH_SFRAME, holes, objcopy, section, symbols, unwindctl

# The sizes that are written in fixtures/inspect/holes.S.
TOTALS = {"from .eh_frame": 10 + 20 + 2, "no CFI": 40,
          "CFI that cannot be expressed": 30, "padding, left out": 17 + 5}


def totals(output):
    return {kind: int(size) for size, kind in
            re.findall(r"^ +(\d+)  (?!0x)(.*)", output, re.M)}


@cases({"symbols": [], "stripped": ["-s"], "lld": ["-fuse-ld=lld"],
        "data beside the code": ["-Wl,-z,noseparate-code"]})
def check_counts_each_kind(options):
    status, output, messages = unwindctl("check", holes(*options))
    equal((status, totals(output), messages), (3, TOTALS, ""))
    equal(output.splitlines()[0],
          "holes: 31.37% of 102 bytes of code have a rule")


@case
def check_names_the_places():
    program = holes("-DMALFORMED")
    at = symbols(program)
    _, output, _ = unwindctl("check", program)
    equal(re.findall(r"^ +(\d+)  0x(\w+)-\w+ (.*)", output, re.M),
          [("40", f"{at['bare']:x}", "<bare>: no CFI"),
           ("30", f"{at['odd'] + 2:x}",
            "<odd+0x2>: CFI that cannot be expressed"),
           ("7", f"{at['broken'] + 3:x}", "<broken+0x3>: malformed CFI")])
    assert "malformed entries in its .eh_frame: 1\n" in output, output


@case
def check_lists_ten_places_unless_asked_for_all():
    Path("more.s").write_text(
        '.section .note.GNU-stack, "", @progbits\n.text\n' +
        "".join(f"f{n}: .fill 4, 1, 6\n" for n in range(20)))
    program = holes("more.s")
    _, output, _ = unwindctl("check", program)
    assert output.count("  0x") == 10 and "and 12 more" in output, output
    equal(unwindctl("check", "--all", program)[1].count("  0x"), 22)


@case
def check_accounts_for_every_byte():
    sections = re.findall(r"PROGBITS +\w+ \w+ (\w+) \w+ +AX",
                          run("readelf", "-SW", LIBC))
    _, output, _ = unwindctl("check", LIBC)
    equal(sum(totals(output).values()),
          sum(int(size, 16) for size in sections))


@case
def check_works_without_section_headers():
    program = without_section_headers(holes("-Wl,--eh-frame-hdr"))
    _, output, _ = unwindctl("check", program)
    equal(totals(output), TOTALS)
    assert "no section headers" in output, output


@case
def check_names_the_fault_of_own_sframe():
    program = holes(*WITH_SFRAME)
    equal(unwindctl("check", "--min=1", program)[0], 0)

    version = section(program, ".sframe")[1] + 2
    status, output, _ = unwindctl("check", "--min=1",
                                  patched(program, version, "B", 9))
    equal((status, totals(output)["no CFI that was accepted"]), (3, 40))
    assert "refused: unknown SFrame version (bad_version)" in output, output


@case
def check_uses_own_sframe_if_conversion_fails():
    program = holes(*WITH_SFRAME, "-Wl,--eh-frame-hdr")
    version = section(program, ".eh_frame_hdr")[1]
    program = without_section_headers(patched(program, version, "B", 9))
    status, output, _ = unwindctl("check", "--min=1", program)
    assert status == 3 and totals(output)["from .sframe"] >= 20, output
    assert "cannot be converted: malformed .eh_frame_hdr" in output, output


@case
def check_has_useful_exit_status():
    program = holes()
    for words, expected in [(["--min", "31.3%", program], 0),
                            (["--min", "31.4", program], 3),
                            (["absent", program], 1), ([program, "absent"], 1),
                            (["--min", "99,9", program], 2),
                            (["--min", "nan", program], 2),
                            ([convert(program, "standard")], 1)]:
        equal((words, unwindctl("check", *words)[0]), (words, expected))


@case
def inspection_refuses_by_name():
    def written(name, data):
        Path(name).write_bytes(data)
        return name

    os.mkfifo("fifo")
    run("gcc", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-oi386",
        input=".globl _start\n_start: ret\n")
    program = holes(*WITH_SFRAME)
    causes = {
        "absent": "No such file",
        "/usr": "is a directory",
        "fifo": "not a regular file",
        written("empty", b""): "not an ELF file",
        written("script", b"#!/bin/sh\n" * 20): "not an ELF file",
        written("short", program.read_bytes()[:4100]): "truncated",
        "i386": "32-bit",
        compile_program("-c", *WITH_SFRAME): "relocatable object",
        objcopy(program, "--only-keep-debug"): "separate debug file",
        patched(program, 18, "<H", 21): "unsupported architecture: ppc64",
    }
    status, output, messages = unwindctl("check", *causes)
    equal((status, output), (1, ""))
    for (file, cause), message in zip(causes.items(), messages.splitlines(),
                                      strict=True):
        assert re.match(f"unwindctl: {file}: .*{cause}", message), message

    for words in (["dump", "fifo"], ["lookup", "fifo", "0"],
                  ["lookup", "fifo+0x0"]):
        equal(unwindctl(*words),
              (1, "", "unwindctl: fifo: not a regular file\n"))


@case
def inspection_explains_its_usage():
    for words in (["dump"], ["dump", "a", "b"], ["lookup", UNWINDCTL],
                  ["check"], ["status", "a"], ["status", "--loud"]):
        status, output, message = unwindctl(*words)
        equal((words, status, output), (words, 2, ""))
        assert f"unwindctl {words[0]} --help" in message, message
