# SPDX-License-Identifier: GPL-2.0
"""Each fixture states the rules that it expects; see fixtures/expect.inc."""

import re
import struct
from pathlib import Path

from harness import (FIXTURES, LIBC, MODES, UNWINDCTL, case, cases, convert,
                     entry_point, equal, link, rules_at, run)


def expectations(program):
    """Return addresses, and for each mode the rules there."""
    run("objcopy", "--dump-section", ".expect=expect", program)
    records = re.findall(rb"(.{8})(.*?)\0(.*?)\0", Path("expect").read_bytes(),
                         re.DOTALL)
    assert records
    return ([struct.unpack("<Q", record[0])[0] for record in records],
            {"extended": [record[1].decode() for record in records],
             "standard": [(record[2] or record[1]).decode()
                          for record in records]})


@cases({path.name: path.name for path in sorted(FIXTURES.glob("*.S"))})
def fixture(source):
    program = link(source)
    addresses, expected = expectations(program)
    for mode in MODES:
        got = rules_at(convert(program, mode), addresses)
        wrong = [f"{mode} at {address:#x}: got {ours}, expected {wanted}"
                 for address, ours, wanted
                 in zip(addresses, got, expected[mode], strict=True)
                 if ours != wanted]
        assert not wrong, "\n".join(wrong)


@case
def plt_is_a_few_repeating_rows():
    summary = run(UNWINDCTL, "convert", link("plt.S"))
    assert " 4 functions, 9 rows," in summary, summary


@case
def summary_counts_what_was_left_out():
    summary = run(UNWINDCTL, "convert", link("malformed.S"))
    assert summary.endswith("expressible: 5; malformed entries: 11\n"), summary


@case
def entry_of_a_library_is_no_root():
    library = link("entry_unbounded.S", "-shared", "-Wl,-e,_start",
                   "-Wl,--no-as-needed", LIBC)
    assert entry_point(library)
    equal(rules_at(convert(library, "extended"), [entry_point(library)]),
          ["gap"])
