# SPDX-License-Identifier: GPL-2.0
"""unwindctl dump, against what readelf makes of the CFI."""

import bisect
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest
from commands import run
from common import (LIBC, LOADER, READELF, UNWINDCTL, WITH_SFRAME, cases,
                    expectations, holes, link, objcopy, patched, section,
                    symbols, unwindctl)

SAVED = ("rbp", "rbx", "r12", "r13", "r14", "r15")


def dumped_rows(file):
    return [(int(address, 16), rule) for address, rule in re.findall(
        r"^  0x(\w+)  ([^(\n]*\S)(?: \(.*)?$", run(UNWINDCTL, "dump", file),
        re.M)]


def plain_cfi_rows(file):
    """Yield readelf's rows that have only offsets, in dump's notation."""
    text = run(READELF, "--debug-dump=frames-interp,no-follow-links", file)
    for end, body in re.findall(r" FDE .*\.\.(\w+)\n((?: +LOC.*\n)(?:.+\n)*)",
                                text):
        names, *rows = [line.split() for line in body.splitlines()]
        for row in rows:
            columns = dict(zip(names, row))
            if (re.fullmatch(r"r\w+\+[1-9]\d*( u| c-\d\d?)* c-8",
                             " ".join(row[1:])) and row[0] != end):
                yield int(row[0], 16), {
                    "cfa": columns["CFA"],
                    **{name: f"[cfa{columns[name][1:]}]"
                       for name in ("ra", *SAVED)
                       if columns.get(name, "u") != "u"}}


def compare(file, standard):
    """Compare dump's rows for ld.so, or for a table of it, with readelf's."""
    rows = dumped_rows(file)
    starts = [address for address, _ in rows]
    assert starts == sorted(set(starts))

    expected = list(plain_cfi_rows(LOADER))
    assert len(expected) > 1000, len(expected)
    for address, registers in expected:
        if standard:
            registers = {name: place for name, place in registers.items()
                         if name in ("cfa", "ra", "rbp")} | {"others": "?"}
        rule = rows[bisect.bisect(starts, address) - 1][1]
        got = dict(word.partition("=")[::2] for word in rule.split())
        assert (hex(address), got) == (hex(address), registers)


def test_dump_agrees_with_readelf():
    compare(LOADER, standard=False)


@cases("options", {" ".join(options) or "raw": options for options in
                   ([], ["--elf"], ["--extended"], ["--extended", "--elf"])})
def test_dump_reads_saved_table(options):
    run(UNWINDCTL, "convert", *options, LOADER, "-o", "table")
    compare("table", standard="--extended" not in options)


def sources(file):
    return dict(re.findall(r"^0x\S+ <(\w+)> \((.*)\)$",
                           run(UNWINDCTL, "dump", file), re.M))


def test_dump_prefers_eh_frame_to_own_sframe():
    program = holes(*WITH_SFRAME)
    assert sources(program)["face"] == "from .eh_frame"

    stripped = objcopy(program, "-R", ".eh_frame*")
    assert sources(stripped)["face"] == "from .sframe"
    assert (symbols(program)["label"],
            "cfa=rsp+16 ra=[cfa-8] others=?") in dumped_rows(stripped)


def test_dump_merges_the_two_sources():
    Path("other.s").write_text("""
        .section .note.GNU-stack, "", @progbits
        .text
        .cfi_sections .sframe
        other: .cfi_startproc; ret; .cfi_endproc""")
    found = sources(holes(WITH_SFRAME[0], "other.s"))
    assert (found["face"], found["other"]) == (
        "from .eh_frame", "from .sframe")


@pytest.mark.parametrize("source", ["expressions.S", "registers.S", "roots.S"])
def test_dump_writes_every_kind_of_rule(source):
    """The fixtures state their rules, with numbers for registers."""
    names = "rax rdx rcx rbx rsi rdi rbp rsp".split()
    program = link(source)
    rows = dumped_rows(program)
    starts = [address for address, _ in rows]

    def words(rule):
        rule = re.sub(r"\br([0-7])\b", lambda r: names[int(r[1])], rule)
        rule = re.sub(r"\bfp\b", "rbp", re.sub(r"\bsp\b", "rsp", rule))
        return set(re.sub(r"\+0\b|cfa=| ra=\[cfa-8]| others=\?| inferred", "",
                          rule).split())

    for address, rules in expectations(program):
        if rules["extended"] != "gap":
            dumped = rows[bisect.bisect(starts, address) - 1][1]
            assert words(dumped) == words(rules["extended"])


def test_dump_keeps_names_as_text():
    program = objcopy(holes(), "--redefine-sym", "face=\033[2J\n")
    program = program.rename("a\033\n")
    output = run(UNWINDCTL, "dump", program)
    assert r"# a\033\012:" in output and r"<\033[2J\012>" in output, output


def test_dump_refuses_section_without_its_address():
    objcopy(holes(*WITH_SFRAME), "--dump-section", ".sframe=section")
    status, _, message = unwindctl("dump", "section")
    assert status == 1 and "lost its address" in message, message


@cases("options, cause", {"raw": ([], "shorter than its header"),
                          "ELF": (["--elf"], "truncated")})
def test_dump_refuses_truncated_table(options, cause):
    run(UNWINDCTL, "convert", *options, holes(), "-o", "table")
    os.truncate("table", os.path.getsize("table") - 1)
    status, output, message = unwindctl("dump", "table")
    assert (status, output) == (1, "") and cause in message, message


def test_dump_reports_write_error():
    with open("/dev/full", "w") as full:
        status, _, message = unwindctl("dump", holes(), stdout=full)
    assert (status, message) == (
        1, "unwindctl: standard output: No space left on device\n")


@cases("restore_signals", {"quietly": True, "with SIGPIPE ignored": False})
def test_dump_ends_at_closed_pipe(restore_signals):
    with subprocess.Popen([UNWINDCTL, "dump", LIBC], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE,
                          restore_signals=restore_signals) as process:
        process.stdout.close()
        message = process.stderr.read()
    if restore_signals:
        assert (process.returncode, message) == (-signal.SIGPIPE, b"")
    else:
        assert process.returncode == 1
        assert message.startswith(b"unwindctl: standard output:"), message


def test_inspection_survives_damage():
    """Any message that is not unwindctl's own is a sanitizer's report."""
    program = holes(*WITH_SFRAME)
    data = program.read_bytes()
    headers = int.from_bytes(data[40:48], "little")
    parts = [range(headers, len(data))]
    for name in (".symtab", ".sframe", ".eh_frame"):
        _, offset, size = section(program, name)
        parts.append(range(offset, offset + size))

    chance = random.Random(1)
    files = []
    for number in range(200):
        copy = patched(program, chance.choice(chance.choice(parts)), "B",
                       chance.choice([0, 1, 0x7f, 0xff]))
        files.append(copy.rename(f"damaged{number}"))

    _, output, messages = unwindctl("check", *files)
    assert re.fullmatch(r"(unwindctl: damaged.*\n)*", messages), messages
    assert len(re.findall(r"^(?:unwindctl: )?damaged", output + messages,
                          re.M)) == len(files)
