# SPDX-License-Identifier: GPL-2.0
"""Damaged files, under the sanitizers; see mutate.c."""

from commands import run
from common import (DEBUG_FRAME, PROGRAMS, cases, compile_program, counts,
                    link, without_section_headers)

SEED = 1
ROUNDS = 1000


@cases("make", {"program": lambda: compile_program("-Wa,--gsframe"),
                "no section headers":
                    lambda: without_section_headers(compile_program()),
                "i386": lambda: compile_program("-m32"),
                ".debug_frame": lambda: compile_program(*DEBUG_FRAME),
                "expressions.S": lambda: link("expressions.S"),
                "encodings.S": lambda: link("encodings.S"),
                "inferred.S": lambda: link("inferred.S"),
                "realigned.S": lambda: link("programs/realigned.S"),
                "roots.S": lambda: link("roots.S")})
def test_mutation(make):
    result = counts(run(PROGRAMS / "mutate", make(), SEED, ROUNDS))
    assert result["converted"] and result["refused"], result
