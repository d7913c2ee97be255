# SPDX-License-Identifier: GPL-2.0
"""What the converter's tests share. Each case runs in an empty directory."""

import os
import re
import struct
from pathlib import Path

import pytest
from commands import BUILD, attempt, run

PROGRAMS = BUILD / "converter"
UNWINDCTL = PROGRAMS / "sanitized/unwindctl"
FIXTURES = Path(__file__).resolve().parent / "fixtures"
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
LIBC = LIBRARIES / "libc.so.6"
LOADER = LIBRARIES / "ld-linux-x86-64.so.2"
MODES = ("extended", "standard")
READELF = os.environ["READELF"]
DEBUG_FRAME = ("-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
WITH_SFRAME = (f"-B{Path(READELF).parent}", "-Wa,--gsframe")


def cases(parameters, values_by_id):
    return pytest.mark.parametrize(parameters, values_by_id.values(),
                                   ids=list(values_by_id))


def counts(line):
    """Parse and print a line of NAME=NUMBER words."""
    print(line.strip())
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
    return run(PROGRAMS / "print_rules", table, input=lines).splitlines()


def link(source, *options):
    """Make a program of an assembly fixture."""
    program = Path(Path(source).stem)
    run("gcc", "-nostdlib", "-I", FIXTURES, FIXTURES / source, "-o", program,
        *(options or ["-static"]))
    # The linker would repair or refuse hand-made CFI under its real name.
    run("objcopy", "--rename-section", ".raw_frame=.eh_frame", program)
    return program


def compile_program(*options, compiler="gcc"):
    # The compiler's own 32-bit libraries conflict with cross compilers.
    if "-m32" in options:
        options += ("-nostdlib", "-no-pie", "-l:crt1.o", "-lc")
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
    is_wide = Path(file).read_bytes()[4] == 2
    e_shoff, word, e_shnum = (40, "<Q", 60) if is_wide else (32, "<I", 48)
    return patched(patched(file, e_shoff, word, 0), e_shnum, "<HH", 0, 0)


def symbols(file, *options):
    """Return the address of each defined symbol."""
    lines = run("nm", "--defined-only", *options, file).splitlines()
    return {words[2].split("@")[0]: int(words[0], 16)
            for words in map(str.split, lines)}


def entry_point(file):
    return struct.unpack_from("<Q", Path(file).read_bytes(), 24)[0]


def unwindctl(*words, **options):
    """Return the status, the output and the messages."""
    result = attempt(UNWINDCTL, *words, **options)
    return result.returncode, result.stdout, result.stderr


def holes(*options):
    run("gcc", "-nostdlib", "-static", FIXTURES / "inspect/holes.S",
        "-o", "holes", *options)
    return Path("holes")


def objcopy(file, *options):
    copy = Path(f"{file}.copy")
    run(Path(READELF).with_name("objcopy"), *options, file, copy)
    return copy


def section(file, name):
    """Return its address, offset and size."""
    found = re.search(rf"\] {re.escape(name)} +\S+ +(\w+) (\w+) (\w+)",
                      run(READELF, "-SW", file))
    return [int(number, 16) for number in found.groups()]


def written(data, name="input"):
    Path(name).write_bytes(data)
    return name


def fifo():
    os.mkfifo("fifo")
    return "fifo"


def i386_program():
    run("gcc", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-oi386",
        input=".globl _start\n_start: ret\n")
    return "i386"


def expectations(program):
    """Return a fixture's addresses, each with its expected rule by mode."""
    run("objcopy", "--dump-section", ".expect=expect", program)
    records = re.findall(rb"(.{8})(.*?)\0(.*?)\0", Path("expect").read_bytes(),
                         re.DOTALL)
    assert records
    return [(int.from_bytes(address, "little"),
             {"extended": extended.decode(),
              "standard": (standard or extended).decode()})
            for address, extended, standard in records]


def frame_rows(file):
    """Return each FDE's start and its rows, as readelf has their columns."""
    listing = run("readelf", "--debug-dump=frames-interp,no-follow-links",
                  file)
    functions, initial = [], {}
    for entry in re.split(r"\n(?=\w{8} \w+ \w+ (?:CIE|FDE))", listing)[1:]:
        head, *lines = entry.split("\n\n")[0].splitlines()
        lines = [re.sub(r" \(\w+\)", "", line).split() for line in lines]
        rows = [dict(zip(lines[0], line)) for line in lines[1:]]
        found = re.search(r"cie=(\w+) pc=(\w+)\.\.(\w+)", head)
        if not found:
            initial[head.split()[0]] = rows
        else:
            rows = rows or [{**initial[found[1]][0], "LOC": found[2]}]
            starts = [int(row["LOC"], 16) for row in rows]
            ends = starts[1:] + [int(found[3], 16)]
            functions.append((starts[0], [
                {**row, "start": start, "end": end}
                for row, start, end in zip(rows, starts, ends)
                if start < end]))
    return functions
