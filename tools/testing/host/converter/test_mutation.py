# SPDX-License-Identifier: GPL-2.0
"""Damaged files, under the sanitizers; see mutate.c."""

from commands import run
from common import (PROGRAMS, cases, compile_program, counts, link,
                    without_section_headers)

SEED = 1
ROUNDS = 1000


@cases("make", {"program": lambda: compile_program("-Wa,--gsframe"),
                "no section headers":
                    lambda: without_section_headers(compile_program()),
                "expressions.S": lambda: link("expressions.S"),
                "encodings.S": lambda: link("encodings.S"),
                "inferred.S": lambda: link("inferred.S"),
                "roots.S": lambda: link("roots.S")})
def test_mutation(make):
    result = counts(run(PROGRAMS / "mutate", make(), SEED, ROUNDS))
    assert result["converted"] and result["refused"], result
