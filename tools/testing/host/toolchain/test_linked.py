#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: linked_test.py CHECK_FILE WORK_DIRECTORY

Build programs with real assemblers and linkers. The decoder must read their
.sframe as readelf does, and the table must say what their .eh_frame says.
"""

import functools
import itertools
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import readelf

HERE = Path(__file__).resolve().parent
CHECK_FILE, WORK = sys.argv[1], Path(sys.argv[2])

# The SFrame version and the flags that each release writes
FORMATS = {"2.40": (1, 0x1), "2.44": (2, 0x1),
           "2.45": (2, 0x5), "2.46": (3, 0x5)}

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
)
FLEXIBLE = Program("flexible", (IMPORTS, "flexible.S"))

# These linkers put one table after another, and describe no stubs.
CONCATENATED = (
    *(Program(linker, ALL_FRAMES, f"-fuse-ld={linker}", "")
      for linker in ("gold", "lld", "mold")),
    Program("mold with a discarded copy", (IMPORTS, *TEMPLATES),
            "-fuse-ld=mold -lstdc++", ""),
)


class Failure(Exception):
    pass


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise Failure(f"{' '.join(map(str, command))}\n{result.stderr}")
    return result.stdout


def expect(got, wanted):
    if got != wanted:
        raise Failure(f"got    {got}\nwanted {wanted}")


def output_path(*words):
    return WORK / re.sub(r"[^\w.+]+", "_", " ".join(words))


@functools.cache
def binutils(release):
    return run(HERE.parents[3] / "scripts/binutils", release).strip() + "/"


@functools.cache
def compiled(source):
    """Compile once what each release then assembles."""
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


def rows_match_readelf(release, program):
    path = linked(release, program)
    header, *rows = run(CHECK_FILE, "rows", path).splitlines()
    expect(header, "version %d flags %d" % FORMATS[release])
    wanted = readelf.rows(run(binutils(release) + "readelf", "--sframe", path))
    for pair in itertools.zip_longest(rows, wanted):
        expect(*pair)


def table_matches_eh_frame(release, program):
    wrong, covered = compare("table", linked(release, program))
    expect(wrong, set())
    expect(described(release, program) - covered, set())


def stubs_are_wrong_unless_mended(release, program):
    wrong, _ = compare("unmended", linked(release, program))
    expect(wrong, {".plt", ".plt.sec"} if release == "2.40" else {".plt.got"})


def tests():
    available = run(HERE.parents[3] / "scripts/binutils", "--list").split()
    for release in filter(available.__contains__, FORMATS):
        for program in PROGRAMS + (FLEXIBLE,) * (release == "2.46"):
            yield rows_match_readelf, release, program
            yield table_matches_eh_frame, release, program
        yield stubs_are_wrong_unless_mended, release, WITH_IBT
        for program in CONCATENATED:
            yield table_matches_eh_frame, release, program


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    failed = False
    print("TAP version 13")
    for number, (test, release, program) in enumerate(tests(), 1):
        verdict = "ok"
        try:
            test(release, program)
        except Failure as failure:
            print(re.sub("(?m)^", "# ", str(failure).rstrip()))
            verdict, failed = "not ok", True
        print(verdict, number, f"{test.__name__}: {release}, {program.name}",
              flush=True)
    print(f"1..{number}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
