# SPDX-License-Identifier: GPL-2.0
"""unwindctl lookup. Addresses are nm's, and offsets readelf's."""

import re
import shutil

from commands import run
from common import (LIBC, UNWINDCTL, cases, compile_program, holes, section,
                    symbols, unwindctl)

PUSHED = "cfa=rsp+16 ra=[cfa-8] rbx=[cfa-16] (from .eh_frame)"


def file_offset(file, address):
    text_address, text_offset, _ = section(file, ".text")
    return address - text_address + text_offset


def test_lookup_takes_what_people_paste():
    program = holes()
    address = symbols(program)["face"] + 16
    offset = file_offset(program, address)
    forms = [f"{address:x}", f"{address:#x}", f"{address:#X}",
             f"{address:016x}", f"  {address:x}:", f"{address:x}\r",
             f"{address:#x},", f"{address - 16:#x}+0x10", "face+0x10",
             "face+16", "face+016", "<face+0x10>", "<face+0x10>:",
             "face + 16", "face+0x10/0x14", "label+0xf",
             f"+{offset:#x}", f"holes+{offset:#x}", f"./holes+{offset:#x}",
             f"/in/a/container/holes+{offset:#x}"]
    assert unwindctl("lookup", program, *forms) == (
        0, f"{address:#x} <face+0x10>: {PUSHED}\n" * len(forms), "")


@cases("options",
       {" ".join(options): options for options in
        (["-pie"], ["-no-pie"], ["-fuse-ld=lld"], ["-fuse-ld=lld", "-no-pie"],
         ["-fuse-ld=mold"], ["-fuse-ld=gold"])})
def test_lookup_turns_offset_into_address(options):
    program = compile_program(*options).rename("libc++ 1+0x2 ")
    main = symbols(program)["main"]
    output = run(UNWINDCTL, "lookup",
                 f"{program}+{file_offset(program, main):#x}")
    assert (output.splitlines()[0]
            == f"{main:#x} <main>: cfa=rsp+8 ra=[cfa-8] (from .eh_frame)")


def test_lookup_takes_frames_of_several_files():
    program, other = holes(), compile_program()
    bare, main = symbols(program)["bare"] + 9, symbols(other)["main"]
    frames = [f"{program}+{file_offset(program, bare):#x}"] * 2
    frames += ["absent+0x10", f"{other}+{file_offset(other, main):#x}"]
    status, output, message = unwindctl("lookup", *frames)
    assert (status, message) == (
        1, "unwindctl: absent: No such file or directory\n")
    assert re.findall(r"^0x\w+ <(.*?)>", output, re.M) == [
        "bare+0x9", "bare+0x9", "main"]


def test_lookup_credits_return_address_to_the_call():
    program = holes()
    bare = symbols(program)["bare"]
    _, output, _ = unwindctl("lookup", program,
                             f"+{file_offset(program, bare):#x}")
    assert (output.splitlines()[1]
            == f"  as a return address, {bare - 1:#x} <face+0x13>: {PUSHED}")


@cases("place, answer", {place: (place, answer) for place, answer in [
    ("bare+9", "<bare+0x9>: no rule: no CFI; the frame pointer is tried"),
    ("odd+2", "<odd+0x2>: no rule: CFI that cannot be expressed; "
              "the stack is cut here"),
    ("broken+3", "<broken+0x3>: no rule: malformed CFI; "
                 "the stack is cut here"),
    ("_start+14", "[.text]: no rule: padding"),
]})
def test_lookup_says_why_there_is_no_rule(place, answer):
    status, output, _ = unwindctl("lookup", holes("-DMALFORMED"), place)
    assert (status, output.partition(" ")[2]) == (3, f"{answer}\n")


def test_lookup_notices_offset_given_as_address():
    program = holes()
    offset = file_offset(program, symbols(program)["face"])
    assert unwindctl("lookup", program, f"{offset:x}", "f" * 16) == (
        3, f"{offset:#x}: no rule: not in the file's code\n"
           f"  if it is an offset in the file, write +{offset:#x}\n"
           f"0x{'f' * 16}: no rule: not in the file's code\n", "")


def test_lookup_refuses_what_names_no_place():
    program = holes()
    shutil.copy(program, "other")
    causes = {"nowhere": "neither", "": "neither", "0x": "neither",
              "0x0x10": "neither", "1" * 17: "neither", "face+": "neither",
              "face+1f": "neither", "face@plt": "neither",
              "./other+0x1000": "another file", "+0x0": "no code at",
              "+0xffffffffffffffff": "no code at", "holes+4096": "with 0x"}
    status, output, messages = unwindctl("lookup", program, *causes)
    assert (status, output) == (1, "")
    for (text, cause), message in zip(causes.items(), messages.splitlines(),
                                      strict=True):
        assert message.startswith(f"unwindctl: {text}: "), message
        assert cause in message, message


def test_lookup_finds_every_version_of_a_symbol():
    versions = re.findall(r"^0*(\w+) . memcpy@", run("nm", "-D", LIBC), re.M)
    assert len(versions) > 1, versions
    assert re.findall(r"^0x(\w+)", run(UNWINDCTL, "lookup", LIBC, "memcpy"),
                      re.M) == sorted(versions, key=lambda word: int(word, 16))


def test_lookup_reads_the_vdso():
    output = run(UNWINDCTL, "lookup", "[vdso]", "__vdso_time")
    assert ": cfa=rsp+8 ra=[cfa-8] (" in output, output


def test_lookup_explains_deleted_file():
    status, _, message = unwindctl("lookup", "/absent (deleted)+0x10")
    assert status == 1 and "name a copy" in message, message
