# SPDX-License-Identifier: GPL-2.0
"""unwindctl dump, against what readelf makes of the CFI."""

import bisect
import os
import random
import re
import signal
import subprocess
from pathlib import Path

from harness import (LIBC, LIBRARIES, UNWINDCTL, case, cases, equal, link,
                     patched, run)
from inspection import (READELF, WITH_SFRAME, holes, objcopy, section, symbols,
                        unwindctl)

LOADER = LIBRARIES / "ld-linux-x86-64.so.2"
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
    """The file is the loader, or a table that was made of it."""
    rows = dumped_rows(file)
    starts = [address for address, _ in rows]
    equal(starts, sorted(set(starts)))

    expected = list(plain_cfi_rows(LOADER))
    assert len(expected) > 1000, len(expected)
    for address, registers in expected:
        if standard:
            registers = {name: place for name, place in registers.items()
                         if name in ("cfa", "ra", "rbp")} | {"others": "?"}
        rule = rows[bisect.bisect(starts, address) - 1][1]
        got = dict(word.partition("=")[::2] for word in rule.split())
        equal((hex(address), got), (hex(address), registers))


@case
def dump_agrees_with_readelf():
    compare(LOADER, standard=False)


@cases({" ".join(options) or "raw": options for options in
        ([], ["--elf"], ["--extended"], ["--extended", "--elf"])})
def dump_reads_saved_table(options):
    run(UNWINDCTL, "convert", *options, LOADER, "-o", "table")
    compare("table", standard="--extended" not in options)


def sources(file):
    return dict(re.findall(r"^0x\S+ <(\w+)> \((.*)\)$",
                           run(UNWINDCTL, "dump", file), re.M))


@case
def dump_prefers_eh_frame_to_own_sframe():
    program = holes(*WITH_SFRAME)
    equal(sources(program)["face"], "from .eh_frame")

    stripped = objcopy(program, "-R", ".eh_frame*")
    equal(sources(stripped)["face"], "from .sframe")
    assert (symbols(program)["label"],
            "cfa=rsp+16 ra=[cfa-8] others=?") in dumped_rows(stripped)


@case
def dump_merges_the_two_sources():
    Path("other.s").write_text("""
        .section .note.GNU-stack, "", @progbits
        .text
        .cfi_sections .sframe
        other: .cfi_startproc; ret; .cfi_endproc""")
    found = sources(holes(WITH_SFRAME[0], "other.s"))
    equal((found["face"], found["other"]), ("from .eh_frame", "from .sframe"))


@cases({name: name for name in ("expressions.S", "registers.S", "roots.S")})
def dump_writes_every_kind_of_rule(source):
    """The fixtures state their rules, with numbers for registers."""
    names = "rax rdx rcx rbx rsi rdi rbp rsp".split()
    program = link(source)
    rows = dumped_rows(program)
    starts = [address for address, _ in rows]
    run("objcopy", "--dump-section", ".expect=expect", program)

    def words(rule):
        rule = re.sub(r"\br([0-7])\b", lambda r: names[int(r[1])], rule)
        rule = re.sub(r"\bfp\b", "rbp", re.sub(r"\bsp\b", "rsp", rule))
        return set(re.sub(r"\+0\b|cfa=| ra=\[cfa-8]| others=\?", "",
                          rule).split())

    records = re.findall(rb"(.{8})(.*?)\0.*?\0", Path("expect").read_bytes(),
                         re.DOTALL)
    assert records
    for address, rule in records:
        address = int.from_bytes(address, "little")
        if rule != b"gap":
            equal(words(rows[bisect.bisect(starts, address) - 1][1]),
                  words(rule.decode()))


@case
def dump_keeps_names_as_text():
    program = objcopy(holes(), "--redefine-sym", "face=\033[2J\n")
    program = program.rename("a\033\n")
    output = run(UNWINDCTL, "dump", program)
    assert r"# a\033\012:" in output and r"<\033[2J\012>" in output, output


@case
def dump_refuses_section_without_its_address():
    objcopy(holes(*WITH_SFRAME), "--dump-section", ".sframe=section")
    status, _, message = unwindctl("dump", "section")
    assert status == 1 and "lost its address" in message, message


@cases({"raw": ([], "shorter than its header"),
        "ELF": (["--elf"], "truncated")})
def dump_refuses_truncated_table(example):
    options, cause = example
    run(UNWINDCTL, "convert", *options, holes(), "-o", "table")
    os.truncate("table", os.path.getsize("table") - 1)
    status, output, message = unwindctl("dump", "table")
    assert (status, output) == (1, "") and cause in message, message


@case
def dump_reports_write_error():
    with open("/dev/full", "w") as full:
        status, _, message = unwindctl("dump", holes(), stdout=full)
    equal((status, message),
          (1, "unwindctl: standard output: No space left on device\n"))


@cases({"quietly": True, "with SIGPIPE ignored": False})
def dump_ends_at_closed_pipe(restore_signals):
    with subprocess.Popen([UNWINDCTL, "dump", LIBC], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE,
                          restore_signals=restore_signals) as process:
        process.stdout.close()
        message = process.stderr.read()
    if restore_signals:
        equal((process.returncode, message), (-signal.SIGPIPE, b""))
    else:
        equal(process.returncode, 1)
        assert message.startswith(b"unwindctl: standard output:"), message


@case
def inspection_survives_damage():
    """A sanitizer's report is a line that is none of the tool's."""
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
    equal(len(re.findall(r"^(?:unwindctl: )?damaged", output + messages,
                         re.M)), len(files))
