# SPDX-License-Identifier: GPL-2.0
"""Inferred rules against what really runs; see compare_steps.c."""

import struct
from pathlib import Path

from commands import run
from common import (FIXTURES, LIBRARIES, PROGRAMS, cases, counts, link,
                    rules_at, symbols)
from test_inference import assembled, uncovered

GENERATED_OSABI = 0xfe


def compare_steps(file, program):
    """Return the counts for "table", and what is amiss at which address."""
    *lines, summary = run(PROGRAMS / "compare_steps", file, "table",
                          program.resolve()).splitlines()
    return counts(summary), {int(address, 16): what
                             for address, what in map(str.split, lines)}


def as_generated(program):
    """Return its code in the form in which the module hands over a JIT's."""
    run("objcopy", "-O", "binary", "-j", ".text", program, "text")
    code = Path("text").read_bytes()
    head = struct.pack(
        "<4s4B8xHHIQQQI6H IIQQQQQQ", b"\x7fELF", 2, 1, 1, GENERATED_OSABI,
        2, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0,
        1, 5, 128, symbols(program)["_start"], 0, len(code), len(code), 0)
    Path("generated").write_bytes(head.ljust(128, b"\0") + code)
    return "generated"


def stripped(program):
    run("strip", program, "-o", "stripped")
    return "stripped"


FORMS = {"in a file": stripped, "generated": as_generated}


@cases("form", FORMS)
def test_realigned_stack_is_followed_at_each_step(form):
    program = link("programs/realigned.S")
    uncovered(form(program))
    result, faults = compare_steps(program, program)
    assert faults == {}
    assert result["steps"] - result["unjudged"] > 100, result


@cases("form", FORMS)
def test_switch_of_fibers_is_followed_at_each_step(form):
    program = link("programs/fibers.S")
    uncovered(form(program))
    result, faults = compare_steps(program, program)
    assert faults == {}
    assert result["steps"] - result["unjudged"] > 200, result


@cases("form", FORMS)
def test_frame_ends_at_a_call_that_does_not_return(form):
    program = assembled("""
        .balign 16
        push %rbx
        test %edi, %edi
        jz failure
        pop %rbx
        ret
        failure: call _start - 4096
        .balign 16
        next_function: inc %edi
        jmp _start - 8192""")
    uncovered(form(program))
    names = symbols(program)
    at_call, after = rules_at("table", [names["failure"],
                                        names["next_function"]])
    assert at_call == "sp+16 inferred r3=[cfa-16]"
    assert after in ("gap", "stop", "sp+8 inferred")


@cases("form", FORMS)
def test_functions_are_found_after_any_number_of_zeros(form):
    sizes = [*range(16, 64, 2), *range(496, 560, 2), 4096, 65536]
    program = assembled("ret\n" + "".join(f"""
        .balign 16, 0xcc
        .skip {-size % 16}, 0xcc
        zeros{size}: .skip {size}
        entry{size}: push %rbx
        body{size}: pop %rbx
        ret""" for size in sizes))
    uncovered(form(program))
    names = symbols(program)
    for size in sizes:
        entry = names[f"entry{size}"]
        assert rules_at("table", [names[f"zeros{size}"], entry - 1, entry,
                                  names[f"body{size}"]]) == [
            "gap", "gap", "sp+8 inferred", "sp+16 inferred r3=[cfa-16]"], size


def test_boost_context_is_followed_at_each_step():
    boost = max(LIBRARIES.glob("libboost_context.so.*"))
    run("gcc", "-O2", FIXTURES / "programs/boost_fiber.c", boost, "-oprogram")
    uncovered(boost)
    result, faults = compare_steps(boost, Path("program"))
    assert faults == {}
    assert result["steps"] - result["unjudged"] > 800, result


def test_stepping_notices_a_wrong_table():
    Path("lie.s").write_text("""
        .globl _start
        _start: int3
        call 1f
        int3
        1: .cfi_startproc
        push %rbx
        .cfi_def_cfa_offset 24
        pop %rbx
        .cfi_def_cfa_offset 8
        ret
        .cfi_endproc
        """)
    run("gcc", "-nostdlib", "-static", "lie.s", "-o", "lie")
    uncovered("lie")
    assert list(compare_steps("lie", Path("lie"))[1].values()) == ["sp"]
