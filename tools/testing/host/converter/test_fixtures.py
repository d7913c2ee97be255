# SPDX-License-Identifier: GPL-2.0
"""Each fixture states the rules that it expects; see fixtures/expect.inc."""

from commands import run
from common import (FIXTURES, LIBC, MODES, UNWINDCTL, cases, convert,
                    entry_point, expectations, link, rules_at)


@cases("source", {path.name: path for path in sorted(FIXTURES.glob("*.S"))})
def test_fixture(source):
    program = link(source)
    addresses, expected = zip(*expectations(program))
    places = [hex(address) for address in addresses]
    for mode in MODES:
        got = rules_at(convert(program, mode), addresses)
        wanted = [rules[mode] for rules in expected]
        assert list(zip(places, got)) == list(zip(places, wanted)), mode


def test_plt_is_a_few_repeating_rows():
    summary = run(UNWINDCTL, "convert", link("plt.S"))
    assert " 4 functions, 9 rows," in summary, summary


def test_summary_counts_what_was_left_out():
    summary = run(UNWINDCTL, "convert", link("malformed.S"))
    assert summary.endswith("expressible: 5; malformed entries: 11\n"), summary


def test_entry_of_a_library_is_no_root():
    library = link("entry_unbounded.S", "-shared", "-Wl,-e,_start",
                   "-Wl,--no-as-needed", LIBC)
    assert entry_point(library)
    assert rules_at(convert(library, "extended"), [entry_point(library)]) == [
        "gap"]
