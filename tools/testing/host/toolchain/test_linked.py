# SPDX-License-Identifier: GPL-2.0
"""Build programs with real assemblers and linkers.

The decoder must read their .sframe as readelf does, and the table must say
what their .eh_frame says.
"""

import functools
import re
from pathlib import Path
from typing import NamedTuple

import pytest
import readelf
from commands import BUILD, TOP, run

HERE = Path(__file__).resolve().parent
CHECK_FILE, WORK = BUILD / "check_file", BUILD / "toolchain.tmp"

# The SFrame version and the flags that each release writes
FORMATS = {"2.40": (1, 0x1), "2.44": (2, 0x1),
           "2.45": (2, 0x5), "2.46": (3, 0x5)}
# Without micromamba, the cases for 2.45 and 2.46 are left out.
RELEASES = [name for name in run(TOP / "scripts/binutils", "--list").split()
            if name in FORMATS]

# A source file, and the options to compile it with
IMPORTS = "imports.c"
ONE_IMPORT = "one_import.c"
TEMPLATES = ("templates.cc", "templates.cc -DSECOND_COPY")
ALL_FRAMES = (IMPORTS, "frames.c", "lengths.S")
IBT = "-Wl,-z,ibtplt"
IBT_STUBS = ".plt .plt.got .plt.sec"


class Program(NamedTuple):
    name: str
    sources: tuple
    options: str = ""
    stubs: str = ".plt .plt.got"    # the sections that ld has to describe


WITH_IBT = Program("IBT", (IMPORTS,), IBT, IBT_STUBS)
FLEXIBLE = Program("flexible", (IMPORTS, "flexible.S"))
PROGRAMS = (
    Program("PIE", ALL_FRAMES),
    Program("fixed address", (f"{IMPORTS} -fno-pic", "frames.c -O0"),
            "-no-pie", ".plt"),
    Program("shared", (IMPORTS, "frames.c -fno-omit-frame-pointer"),
            "-shared"),
    Program("C++", (IMPORTS, *TEMPLATES), "-lstdc++"),
    Program("bound at once", (IMPORTS,), "-Wl,-z,now"),
    WITH_IBT,
    Program("IBT bound at once", (IMPORTS,), f"{IBT} -Wl,-z,now",
            IBT_STUBS),
    Program("one stub", (ONE_IMPORT,)),
    Program("one IBT stub", (ONE_IMPORT,), IBT, IBT_STUBS),
    Program("IBT and a TLS descriptor",
            (ONE_IMPORT, "tls_descriptor.c -mtls-dialect=gnu2"),
            f"{IBT} -shared -Wl,-z,now", IBT_STUBS),
    Program("cold part that pops like PLT0 pushes",
            (ONE_IMPORT, "like_plt.S -DCHANGE_AT=6 -DCHANGE_TO=8")),
    Program("cold part that pushes before PLT0 does",
            (ONE_IMPORT, "like_plt.S -DCHANGE_AT=1 -DCHANGE_TO=24")),
    FLEXIBLE,
)

# These linkers put one table after another, and describe no stubs.
CONCATENATED = (
    *(Program(linker, ALL_FRAMES, f"-fuse-ld={linker}", "")
      for linker in ("gold", "lld", "mold")),
    Program("mold with a discarded copy", (IMPORTS, *TEMPLATES),
            "-fuse-ld=mold -lstdc++", ""),
)


def output_path(*words):
    return WORK / re.sub(r"[^\w.+]+", "_", " ".join(words))


@functools.cache
def binutils(release):
    return run(TOP / "scripts/binutils", release).strip() + "/"


@functools.cache
def compiled(source):
    """Compile to assembly, which the assembler of each release then reads."""
    name, *options = source.split()
    path = output_path(source, ".s")
    run("gcc", "-E" if name.endswith(".S") else "-S", "-O2", "-fPIC", *options,
        HERE / "programs" / name, "-o", path)
    return path


@functools.cache
def assembled(release, source):
    path = output_path(release, source, ".o")
    run("gcc", "-B", binutils(release), "-Wa,--gsframe", "-c",
        compiled(source), "-o", path)
    return path


@functools.cache
def linked(release, program):
    path = output_path(release, program.name)
    run("gcc", "-B", binutils(release), "-o", path,
        *(assembled(release, source) for source in program.sources),
        *program.options.split())
    return path


def compare(mode, path):
    """Return the sections with a wrong rule, and the names with no gap."""
    lines = [line.split() for line in run(CHECK_FILE, mode, path).splitlines()]
    return ({line[1] for line in lines if line[0] == "wrong"},
            {line[1] for line in lines if line[0] == "covered"})


def described(release, program):
    """Return the functions and sections that .sframe must cover."""
    symbols = run(binutils(release) + "readelf", "-sW",
                  *(assembled(release, source) for source in program.sources))
    names = set(re.findall(r" FUNC .* (\S+)$", symbols, re.MULTILINE))
    names.update(program.stubs.split())
    if release != "2.46":
        names.discard("realigned")
    if release == "2.40":
        names.discard(".plt.got")
    return names


def with_each_release(programs):
    return pytest.mark.parametrize("release, program", [
        pytest.param(release, program, id=f"{release}, {program.name}")
        for release in RELEASES for program in programs
        if program != FLEXIBLE or release == "2.46"])


@with_each_release(PROGRAMS)
def test_rows_match_readelf(release, program):
    path = linked(release, program)
    header, *rows = run(CHECK_FILE, "rows", path).splitlines()
    assert header == "version %d flags %d" % FORMATS[release]
    listing = run(binutils(release) + "readelf", "--sframe", path)
    assert rows and rows == list(readelf.rows(listing))


@with_each_release(PROGRAMS + CONCATENATED)
def test_table_matches_eh_frame(release, program):
    wrong, covered = compare("table", linked(release, program))
    assert not wrong
    assert described(release, program) <= covered


@with_each_release([WITH_IBT])
def test_stubs_are_wrong_without_fixups(release, program):
    wrong, _ = compare("no-fixups", linked(release, program))
    assert wrong == ({".plt", ".plt.sec"} if release == "2.40"
                     else {".plt.got"})
