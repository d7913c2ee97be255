# SPDX-License-Identifier: GPL-2.0
"""The command line, and what it says about files that it cannot convert."""

import re
from pathlib import Path

import pytest
from commands import attempt, run
from common import (LIBC, UNWINDCTL, cases, compile_program, convert, fifo,
                    i386_program, link, objcopy, patched, written)

E_TYPE, E_MACHINE, E_PHOFF = 16, 18, 32


def big_endian_arm64():
    ident = b"\x7fELF\2\2\1".ljust(16, b"\0")
    return written((ident + b"\0\3\0\xb7\0\0\0\1").ljust(64, b"\0"))


@cases("make, cause", {name: (make, cause) for name, make, cause in [
    ("missing", lambda: "absent", "No such file"),
    ("directory", lambda: "/usr", "is a directory"),
    ("FIFO", fifo, "not a regular file"),
    ("empty", lambda: written(b""), "not an ELF file"),
    ("script", lambda: written(b"#!/bin/sh\n" * 20), "not an ELF file"),
    ("32-bit", i386_program, "32-bit"),
    ("object", lambda: compile_program("-c"), "relocatable object"),
    ("core", lambda: patched(LIBC, E_TYPE, "<H", 4), "core dump"),
    ("riscv", lambda: patched(LIBC, E_MACHINE, "<H", 243), "riscv .64-bit"),
    ("x32", lambda: patched(i386_program(), E_MACHINE, "<H", 62),
     "unsupported architecture: x86.64 .32-bit"),
    ("arm64_be", big_endian_arm64, "arm64 .64-bit big-endian"),
    ("debug file", lambda: objcopy(compile_program(), "--only-keep-debug"),
     "debug file"),
    ("no CFI", lambda: objcopy(compile_program(), "-R", ".eh_frame*"),
     "no .eh_frame"),
    ("cut short", lambda: written(LIBC.read_bytes()[:300000]), "truncated"),
    ("wild headers", lambda: patched(LIBC, E_PHOFF, "<Q", 1 << 60),
     "program headers"),
]})
def test_refuses(make, cause):
    file = make()
    result = attempt(UNWINDCTL, "convert", file, "-o", "output")
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(f"unwindctl: {file}: .*{cause}.*\n", result.stderr)
    assert not Path("output").exists()


@cases("path, cause",
       {"no directory": ("absent/output", "No such file or directory"),
        "full": ("/dev/full", "No space left on device")})
def test_unwritable_output(path, cause):
    result = attempt(UNWINDCTL, "convert", LIBC, "-o", path)
    assert (result.returncode, result.stdout, result.stderr) == (
        1, "", f"unwindctl: {path}: cannot write: {cause}\n")


def test_input_is_not_overwritten():
    program = link("state.S")
    before = program.read_bytes()
    result = attempt(UNWINDCTL, "convert", program, "-o", f"./{program}")
    assert (result.returncode, program.read_bytes()) == (1, before)
    assert "would overwrite" in result.stderr


def test_default_output_is_in_the_current_directory():
    summary = run(UNWINDCTL, "convert", LIBC)
    size = Path("libc.so.6.sframe").stat().st_size
    assert re.fullmatch(rf"libc.so.6.sframe: \d+ functions, \d+ rows, {size} "
                        r"bytes.*\n", summary), summary


def test_standard_output_gets_only_the_table():
    with open("output", "wb") as output:
        result = attempt(UNWINDCTL, "convert", LIBC, "-o", "-", stdout=output)
    assert result.returncode == 0
    assert " functions, " in result.stderr
    assert (Path("output").read_bytes()
            == convert(LIBC, "standard").read_bytes())


@pytest.mark.parametrize("words, message", [
    ([], "Usage:"),
    (["transmute"], "unknown command 'transmute'"),
    (["--loud"], "unknown option '--loud'"),
    (["convert"], "expected one FILE"),
    (["convert", "a", "b"], "expected one FILE"),
    (["convert", "--loud", "a"], "'--loud'"),
    (["convert", "a", "-o"], "requires an argument"),
])
def test_usage_error(words, message):
    result = attempt(UNWINDCTL, *words)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and "--help" in result.stderr


def test_help_and_version():
    assert re.fullmatch(r"unwindctl [\d.]+\n", run(UNWINDCTL, "--version"))
    commands = re.findall(r"^  (\w+)  ", run(UNWINDCTL, "--help"), re.M)
    assert "convert" in commands, commands
    for command in commands:
        text = run(UNWINDCTL, command, "--help")
        assert text.startswith(f"Usage: unwindctl {command}"), text
