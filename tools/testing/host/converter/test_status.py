# SPDX-License-Identifier: GPL-2.0
"""unwindctl status on made-up /proc files. status.sh reads the real ones."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from commands import run
from common import UNWINDCTL, unwindctl

STATS = """\
walks 1000001
end.root 999999
end.no_rule 1
end.of_the_future 0
fault.quota 0
fault.converter_timeout 2
fault.of_the_future 3
mood rather good

lonely
negative -1
huge 99999999999999999999
tables 2
table_bytes 3145728
"""
TABLES = """\
eh_frame\t10\t2048\tok\tok\t\t/small
none\t0\t0\tok\tconverter_missing\t-ENOENT: /sbin/x\t/unconverted
sframe+eh_frame\t900\t3143680\tok\tok\t\ta later field\t/large
none\t0\t0\tbad_magic\tok\t\t/refused
rubbish
"""
CUTS = """\
5\tno_rule\t0x10\t/a
6\tno_rule\t0x10\t/b
4\tno_rule\t0x10\t/a
1\tunreadable\t0x10\t/a
7\tno_rule\t0x0\t[unknown]
x\tno_rule\t0x0\t/rubbish
"""


def status(*options, stats=STATS, tables=TABLES, cuts=CUTS, locale="C"):
    for name, text in (("stats", stats), ("tables", tables), ("cuts", cuts)):
        Path(name).write_text(text, encoding="utf-8")
    return run(UNWINDCTL, "status", "--from", ".", *options,
               env={"LC_ALL": locale})


def escaped(path):
    """Escape a path as the module does in /proc."""
    return "".join(chr(byte) if 32 <= byte < 127 and byte != ord("\\")
                   else f"\\{byte:03o}" for byte in path)


def test_status_shows_counts_causes_and_places():
    lines = [" ".join(line.split()) for line in status().splitlines() if line]
    assert lines == [
        "Walks: 1000000 since the module was loaded",
        "999999 99.99% root reached",
        "1 0.01% no rule",
        "0 0.00% of_the_future",
        "Faults:",
        "2 the converter took too long",
        "3 of_the_future",
        "Tables: 2, in 3.0 MiB",
        "source rows memory file",
        "sframe+eh_frame 900 3.0 MiB /large",
        "eh_frame 10 2.0 KiB /small",
        "none 0 0.0 KiB /refused",
        "not an SFrame section",
        "none 0 0.0 KiB /unconverted",
        "the converter could not be started: -ENOENT: /sbin/x",
        "Files that cut the most stacks:",
        "10 /a",
        "7 (code in no known file, such as a JIT's)",
        "6 /b",
        "Places that cut the most stacks, for 'unwindctl lookup':",
        "9 no rule /a+0x10",
        "7 no rule (code in no known file, such as a JIT's)",
        "6 no rule /b+0x10",
        "1 unreadable stack /a+0x10"]


def test_status_says_the_same_in_json():
    got = json.loads(status("--json"))
    assert got["counters"] == {
        "walks": 1000001, "tables": 2, "table_bytes": 3145728}
    assert got["ends"]["no_rule"] == {
        "count": 1, "share": 1e-6, "text": "no rule"}
    assert {name: fault["count"] for name, fault in got["faults"].items()} == {
        "converter_timeout": 2, "of_the_future": 3}
    assert got["tables"][3] == {
        "source": "none", "rows": 0, "bytes": 0, "file_fault": None,
        "converter_fault": {"name": "converter_missing",
                            "text": "the converter could not be started"},
        "converter_message": "-ENOENT: /sbin/x", "path": "/unconverted"}
    assert got["cut_files"][0] == {"count": 10, "path": "/a"}
    assert got["cuts"][:2] == [
        {"count": 9, "reason": "no_rule", "offset": 16, "path": "/a"},
        {"count": 7, "reason": "no_rule", "offset": None, "path": None}]


def test_status_reads_a_copy_that_an_editor_has_saved():
    assert status(stats="\ufeff" + STATS.replace("\n", " \r\n"),
                  cuts=CUTS.replace("\n", "\r\n")) == status()


def test_status_of_idle_module_divides_by_nothing():
    idle = {"stats": "end.root 0\n", "tables": "", "cuts": ""}
    assert status(**idle).startswith("Walks: none")
    got = json.loads(status("--json", **idle))
    assert (got["ends"]["root"]["share"], got["cuts"]) == (0, [])


def test_status_shortens_lists_but_not_at_the_cost_of_faults():
    tables = TABLES + "eh_frame\t1\t9999\tok\tok\t\t/many\n" * 30
    output = status(tables=tables)
    assert "and 22 more" in output and "/unconverted" in output, output
    assert status("--all", tables=tables).count("/many") == 30


def test_status_restores_beginning_of_long_path():
    path = "/long" * 100 + "/end"
    output = status(tables=f"none\t0\t0\tok\tok\t\t{path}\n",
                    cuts=f"1\tno_rule\t0x1\t{path[-231:]}\n")
    assert f" {path}+0x1\n" in output, output


def hostile_paths():
    chance = random.Random(1)
    return [b"/a b", b"/it's", b"/$(echo)`echo`!*", b"/back\\012slash",
            b"/tab\tline\n", b"/\033]0;title\a", b"/\x9b2J\xc2\x9b", b"/\x7f",
            "/gr\u00f6\u00dfe".encode(), "/\u202eexe".encode(),
            b"/\xed\xa0\x80", b"/\xc0\x80", b"/\xf4\x90\x80\x80", b"/\0017",
            *(b"/" + bytes(chance.randrange(1, 256) for _ in range(20))
              for _ in range(100))]


def hostile_status(*options, **more):
    paths = [escaped(path) for path in hostile_paths()]
    return status(*options, **more,
                  tables="".join(f"none\t0\t0\tok\tbusy\t{path}\t{path}\n"
                                 for path in paths),
                  cuts="".join(f"{1000 - rank}\tno_rule\t0x1\t{path}\n"
                               for rank, path in enumerate(paths)))


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_status_paths_are_text_that_a_shell_reads_back(locale):
    output = hostile_status("--all", locale=locale).encode("latin-1").decode()
    assert output.replace("\n", "").isprintable(), output
    assert ("gr\u00f6\u00dfe" in output) == (locale != "C")

    words = re.findall(r"^ +\d+  no rule +(.*)", output, re.M)
    pasted = subprocess.check_output(
        ["bash", "-c", r"printf '%s\0' " + " ".join(words)])
    assert pasted == b"".join(path + b"+0x1\0" for path in hostile_paths())


def test_status_json_keeps_every_byte_of_a_path():
    output = hostile_status("--json", stats="a\033\u00e9 1\n")
    assert output.isascii()
    assert [bytes(cut.get("path_bytes", cut["path"].encode()))
            for cut in json.loads(output)["cuts"]] == hostile_paths()


def test_status_refuses_what_is_no_copy():
    os.mkdir("empty")
    Path("stats").write_text("Dear reader,\n")
    Path("tables").touch()
    Path("cuts").touch()
    for directory, cause in (("empty", "cannot read"), (".", "no lines")):
        result, output, message = unwindctl("status", "--from", directory)
        assert (result, output) == (1, "") and cause in message, message
