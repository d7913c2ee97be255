# SPDX-License-Identifier: GPL-2.0
"""What the converter's tests share. Each case runs in an empty directory."""

import functools
import os
import struct
import subprocess
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
UNWINDCTL = BUILD / "sanitized/unwindctl"
FIXTURES = Path(__file__).resolve().parent / "fixtures"
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
LIBC = LIBRARIES / "libc.so.6"
MODES = ("extended", "standard")

CASES = []


def case(function):
    CASES.append((function.__name__, function))
    return function


def cases(variants):
    """Make a case for each name in variants; its value is the argument."""
    def register(function):
        for name, value in variants.items():
            CASES.append((f"{function.__name__} {name}",
                          functools.partial(function, value)))
        return function
    return register


def attempt(*command, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run([str(word) for word in command], timeout=300,
                          stderr=subprocess.PIPE, encoding="latin-1",
                          **options)


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, \
        f"{command[0]}: status {result.returncode}\n{result.stderr}"
    return result.stdout


def equal(got, expected):
    assert got == expected, f"got {got!r:.300}, expected {expected!r:.300}"


def counts(line):
    """Parse and show a line of NAME=NUMBER words."""
    print("#", line.strip())
    return {name: int(number)
            for name, number in (word.split("=") for word in line.split())}


def convert(file, mode):
    """Return the path of a new table."""
    table = Path(f"{Path(file).name}.{mode}")
    options = ["--extended"] if mode == "extended" else []
    run(UNWINDCTL, "convert", *options, file, "-o", table)
    return table


def rules_at(table, addresses):
    lines = "".join(f"{address:x}\n" for address in addresses)
    return run(BUILD / "print_rules", table, input=lines).splitlines()


def link(source, *options):
    """Make a program of an assembly fixture."""
    program = Path(Path(source).stem)
    run("gcc", "-nostdlib", "-I", FIXTURES, FIXTURES / source, "-o", program,
        *(options or ["-static"]))
    # The linker would repair or refuse hand-made CFI under its real name.
    run("objcopy", "--rename-section", ".raw_frame=.eh_frame", program)
    return program


def compile_program(*options, compiler="gcc"):
    run(compiler, "-O2", FIXTURES / "program.c", "-o", "program", *options)
    return Path("program")


def patched(file, offset, layout, *values):
    """Return a copy of a file with some fields overwritten."""
    data = bytearray(Path(file).read_bytes())
    struct.pack_into(layout, data, offset, *values)
    copy = Path(f"{Path(file).name}.patched")
    copy.write_bytes(data)
    return copy


def without_section_headers(file):
    e_shoff, e_shnum = 40, 60
    return patched(patched(file, e_shoff, "<Q", 0), e_shnum, "<HH", 0, 0)


def symbols(file, *options):
    """Return the address of each defined symbol."""
    lines = run("nm", "--defined-only", *options, file).splitlines()
    return {words[2].split("@")[0]: int(words[0], 16)
            for words in map(str.split, lines)}


def entry_point(file):
    return struct.unpack_from("<Q", Path(file).read_bytes(), 24)[0]
