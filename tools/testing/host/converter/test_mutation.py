# SPDX-License-Identifier: GPL-2.0
"""Damaged files, under the sanitizers; see mutate.c."""

from harness import (BUILD, cases, compile_program, counts, link, run,
                     without_section_headers)

SEED = 1
ROUNDS = 1000


@cases({"program": lambda: compile_program("-Wa,--gsframe"),
        "no section headers":
            lambda: without_section_headers(compile_program()),
        "expressions.S": lambda: link("expressions.S"),
        "encodings.S": lambda: link("encodings.S"),
        "inferred.S": lambda: link("inferred.S"),
        "roots.S": lambda: link("roots.S")})
def mutation(make):
    result = counts(run(BUILD / "mutate", make(), SEED, ROUNDS))
    assert result["converted"] and result["refused"], result
