# SPDX-License-Identifier: GPL-2.0
"""Debian's arm64 and s390x files, read on this machine."""

import functools
import re
from pathlib import Path

import pytest
from commands import TOP, attempt, run
from common import FIXTURES, PROGRAMS, UNWINDCTL, cases, convert, counts
from test_libdw import MAX_FIXED_ROWS, compare

TRIPLETS = {"arm64": "aarch64-linux-gnu", "s390x": "s390x-linux-gnu"}
BUILDS = {
    "arm64": ("-static", "-fomit-frame-pointer",
              "-mbranch-protection=pac-ret+b-key+bti"),
    "s390x": ("-static", "-O0", "-mbackchain", "-mpacked-stack"),
}


@functools.cache
def cached(thing):
    return Path(run(TOP / "tools/testing/vm/cached", thing).strip())


def library(arch, name):
    return cached(f"root-{arch}") / "usr/lib" / TRIPLETS[arch] / name


def tool(arch, name):
    return cached(f"cross-{arch}") / name


def libraries(*names):
    return {f"{arch} {name}": (arch, name)
            for arch in TRIPLETS for name in names}


@cases("arch, name", libraries("libc.so.6", "libstdc++.so.6", "libgcc_s.so.1",
                               "libcrypto.so.3"))
def test_foreign_library_agrees_with_libdw(arch, name):
    compare(library(arch, name), max_fixed=MAX_FIXED_ROWS)


@cases("arch, option",
       {f"{arch} {option}": (arch, option)
        for arch, options in BUILDS.items() for option in options})
def test_foreign_program_agrees_with_libdw(arch, option):
    run(tool(arch, "gcc"), "-O2", option, FIXTURES / "program.c", "-oprogram")
    compare("program", max_fixed=MAX_FIXED_ROWS)


def link_is_restored(listing, address):
    """GCC for arm64 says so only once the frame has been released too."""
    end = listing.index(f" {address}:\t")
    return re.search(r"\tldp\tx29, x30, \[sp.*(\n.*\t(ldp|mov)\t[wx]\d,.*"
                     r"|\n.*\tldp\tx(19|2[1357]),.*)*\n *$",
                     listing[end - 1000:end])


@cases("arch, name",
       libraries("libc.so.6", "libstdc++.so.6", "libsqlite3.so.0")
       | {"arm64 libcrypto.so.3": ("arm64", "libcrypto.so.3")})
def test_foreign_inference_agrees_with_hidden_cfi(arch, name):
    file = library(arch, name)
    run(tool(arch, "objcopy"), "-R", ".eh_frame*", file, "bare")
    run(PROGRAMS / "print_gaps", "bare", "table")
    *differences, summary = run(PROGRAMS / "compare_inferred", file,
                                "table").splitlines()
    result = counts(summary)
    # s390x has constants among its code, and templates for exrl.
    listing = run(tool(arch, "objdump"), "-d", file) if differences else ""
    data = set(re.findall(r"\t(?:exrl|larl)\t%r\d+,(\w+)", listing))
    assert [line for line in differences if line.split()[0] not in data
            and not link_is_restored(listing, line.split()[0])] == []
    assert result["inferred"] > 0.8 * result["bytes"], result


@pytest.mark.parametrize("name", ["libc.so.6", "libsqlite3.so.0"])
def test_s390x_frame_lasts_until_sp_is_restored(name):
    """objdump is the reference, since GCC's CFI is wrong at some places."""
    file = library("s390x", name)
    restores, lowered = [], False
    for address, operation in re.findall(
            r"^ +(\w+):.*\t(ldgr\t%f\d+,%r15|l(?:ay|gdr)\t%r15)",
            run(tool("s390x", "objdump"), "-d", file), re.MULTILINE):
        if not operation.startswith("lgdr"):
            lowered = operation.startswith("lay")
        elif lowered:
            restores.append(f"0x{address}")
    rules = run(UNWINDCTL, "lookup", file, *restores)
    assert "cfa=r15+160 " not in rules and "cfa=f" in rules, rules


@cases("arch, call, at_entry",
       {"arm64": ("arm64", "bl", "cfa=sp ra=x30"),
        "s390x": ("s390x", "brasl", "cfa=r15+160 ra=r14")})
def test_called_function_has_saved_nothing_yet(arch, call, at_entry):
    """This holds even if code that has saved registers jumps there too."""
    file, = cached(f"root-{arch}").glob("usr/lib/*-musl/libc.so")
    callees = set(re.findall(rf"\t{call}\t(?:%r14,)?(\w+)",
                             run(tool(arch, "objdump"), "-d", file)))
    lines = attempt(UNWINDCTL, "lookup", file,
                    *(f"0x{callee}" for callee in callees)).stdout
    rules = re.findall(r": (cfa=.*) \(", lines)
    assert len(rules) > 500, lines
    assert set(rules) == {at_entry}


@cases("arch, name", libraries("libc.so.6"))
def test_foreign_file_is_checked_and_dumped(arch, name):
    file = library(arch, name)
    report = attempt(UNWINDCTL, "check", file).stdout
    assert float(re.search(r": ([\d.]+)% of", report)[1]) > 99.9, report

    frames = run("readelf", "--debug-dump=frames,no-follow-links", file)
    starts = {int(start, 16) for start in re.findall(r"pc=(\w+)\.\.", frames)}
    dump = run(UNWINDCTL, "dump", convert(file, "standard"))
    dumped = {int(start, 16) for start in re.findall(r"0x(\w+)", dump)}
    assert len(starts & dumped) > 0.99 * len(starts)
