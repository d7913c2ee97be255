# SPDX-License-Identifier: GPL-2.0
"""Rules inferred for real code without CFI. Small cases are in fixtures/."""

import re
from pathlib import Path

from commands import run
from common import (LIBC, LIBRARIES, PROGRAMS, cases, compile_program, convert,
                    counts, frame_rows, link, rules_at, section, symbols)

CRT_STUBS = ("_init", "_fini", "frame_dummy", "register_tm_clones",
             "deregister_tm_clones", "__do_global_dtors_aux")
PT_GNU_EH_FRAME = (0x6474e550).to_bytes(4, "little")
CALL = 0xe8
PADDING = (r"(cs |data16 )*nop|xchg +%ax,%ax|int3"
           r"|lea +0x0\(%esi(,%eiz,1)?\),%esi")
SFRAME_MAGIC = (0xdee2).to_bytes(2, "little")


def uncovered(file):
    """Write "table"; return the size of the code left out for each reason."""
    sizes = {}
    for line in run(PROGRAMS / "print_gaps", file, "table").splitlines():
        start, end, reason = line.split(maxsplit=2)
        sizes[reason] = sizes.get(reason, 0) + int(end, 16) - int(start, 16)
    sizes.pop("padding", None)
    return sizes


def disassemble(file, *options):
    """Return the address and text of each instruction."""
    listing = run("objdump", "-d", "--no-show-raw-insn", *options, file)
    return [(int(address, 16), text) for address, text
            in re.findall(r"^ *(\w+):\t(.*)", listing, re.MULTILINE)]


def follows_call_as_padding(file, start, end):
    """If the CFI differs there, the call does not return and it never runs."""
    code = Path(file).read_bytes()
    offset = start - section(file, ".text")[0] + section(file, ".text")[1]
    return code[offset - 5] == CALL and all(
        re.match(PADDING, text) for _, text in disassemble(
            file, f"--start-address={start}", f"--stop-address={end}"))


def cfas_by_readelf(file, function, addresses):
    rows = dict(frame_rows(file))[function]
    return [[row["CFA"] for row in rows if row["start"] <= address][-1]
            for address in addresses]


def cfi_is_wrong_at(file, address, until, what):
    """Whether the disassembly shows that the file's own CFI is wrong here."""
    frames = run("readelf", "--debug-dump=frames,no-follow-links", file)
    start, end = next(
        bounds for bounds
        in ((int(start, 16), int(end, 16))
            for start, end in re.findall(r"pc=(\w+)\.\.(\w+)", frames))
        if bounds[0] <= address < bounds[1])
    code = disassemble(file, f"--start-address={start}",
                       f"--stop-address={end}")
    if what == "saved":
        # The code pushes more registers than the CFI says are saved.
        said = " ".join(rules_at(convert(file, "extended"), [address]))
        pushed = {text for at, text in code
                  if at < address and re.match(r"push +%(rb.|r1[2-5])", text)}
        return said.count("=[cfa") < len(pushed)

    rules = cfas_by_readelf(file, start, [at for at, _ in code])
    if dict(code)[address].endswith("ret"):
        return rules[list(dict(code)).index(address)] not in ("rsp+8", "esp+4")
    return any(re.match(r"push|pop|(add|sub|lea) .*,%[er]sp$", text)
               and "sp+" in before and before == after
               for (at, text), before, after in zip(code, rules, rules[1:])
               if at < until)


def compare_without_cfi(file, *options):
    """Return the share of the code that has been given a rule."""
    run("objcopy", "-R", ".eh_frame*", *options, file, "bare")
    uncovered("bare")
    *differences, summary = run(PROGRAMS / "compare_inferred", file,
                                "table").splitlines()
    result = counts(summary)

    stretches = []
    for start, end, what in map(str.split, differences):
        if stretches and int(start, 16) <= stretches[-1][1] + 16:
            stretches[-1][1] = int(end, 16)
        else:
            stretches.append([int(start, 16), int(end, 16), what])
    for start, end, what in stretches:
        assert (follows_call_as_padding(file, start, end)
                or cfi_is_wrong_at(file, start, end, what)), hex(start)
    assert result["unjudged"] < result["bytes"] / 100, result
    return result["inferred"] / result["bytes"]


@cases("file", {"libc": LIBC,
                "perl": "/usr/bin/perl",
                "i386 libstdc++": "/usr/lib32/libstdc++.so.6",
                "libstdc++": LIBRARIES / "libstdc++.so.6",
                "libcrypto": LIBRARIES / "libcrypto.so.3",
                "libgmp": LIBRARIES / "libgmp.so.10"})
def test_inference_agrees_with_hidden_cfi(file):
    # On i386, only a function's start lets inference past a call.
    assert compare_without_cfi(file) > (0.6 if "32" in str(file) else 0.8)


def test_inference_needs_no_symbols():
    assert compare_without_cfi(compile_program("-static"), "--strip-all") > 0.8


def test_inference_comparison_notices_a_wrong_table():
    Path("lie.s").write_text("""
        .globl _start
        _start: hlt
        .cfi_startproc
        push %rbx
        .cfi_def_cfa_offset 24
        pop %rbx
        .cfi_def_cfa_offset 8
        ret
        .cfi_endproc
        """)
    run("gcc", "-nostdlib", "-static", "lie.s", "-o", "lie")
    run("objcopy", "-R", ".eh_frame*", "lie", "bare")
    uncovered("bare")
    report = run(PROGRAMS / "compare_inferred", "lie", "table")
    assert counts(report.splitlines()[-1])["wrong"] == 1


@cases("file", {"libgmp": LIBRARIES / "libgmp.so.10", "dash": "/bin/dash"})
def test_inference_leaves_nothing_out(file):
    assert uncovered(file) == {}


def test_inference_covers_musl():
    musl = Path("/lib/ld-musl-x86_64.so.1")
    assert sum(uncovered(musl).values()) < musl.stat().st_size / 200
    entries = symbols(musl, "-D")
    names = ("__libc_start_main", "exit", "pthread_exit", "qsort", "memcpy")
    rules = rules_at("table", [entries[name] for name in names])
    assert {rule.split()[0] for rule in rules} == {"sp+8"}


def plt_depths(program):
    """Follow each stub as the CPU would when it binds a symbol."""
    def stubs(name):
        present = f" {name} " in run("readelf", "-SW", program)
        return disassemble(program, "-j", name) if present else []

    code = stubs(".plt") + stubs(".plt.got") + stubs(".plt.sec")
    # lld's .iplt has the lazy form, but nothing gets past its first jumps.
    code += [line for line in stubs(".iplt") if "%rip" in line[1]]
    depths, depth = {}, 8
    for address, text in code:
        if re.match(PADDING, text):
            continue
        # PLT0 is entered with the symbol's index already pushed.
        if re.match(r"push .*%rip", text):
            depth = 16
        depths[address] = depth
        depth = 8 if "jmp" in text else depth + 8 * text.startswith("push")
    return depths


NO_PLT_CFI = "-Wl,--no-ld-generated-unwind-info"
IBT = "-fcf-protection"


@cases("options", {"ld": [NO_PLT_CFI],
                   "ld with IBT": [NO_PLT_CFI, IBT, "-Wl,-z,ibtplt"],
                   "static": [NO_PLT_CFI, "-static"],
                   "gold": [NO_PLT_CFI, "-fuse-ld=gold"],
                   "lld": ["-fuse-ld=lld"],
                   "lld with IBT": ["-fuse-ld=lld", IBT, "-Wl,-z,force-ibt"],
                   "static lld": ["-fuse-ld=lld", "-static"],
                   "mold": ["-fuse-ld=mold"]})
def test_inference_covers_plt_and_crt(options):
    program = compile_program(*options)
    expected = plt_depths(program)
    assert expected
    names = symbols(program)
    expected.update({names[name]: 8 for name in CRT_STUBS})

    run("strip", program)
    uncovered(program)
    got = rules_at("table", expected)
    assert dict(zip(expected, got)) == {address: f"sp+{depth} inferred"
                                        for address, depth in expected.items()}


@cases("linker", {"ld": "bfd", "gold": "gold", "lld": "lld"})
def test_inference_leaves_own_sframe_alone(linker):
    for name in "fg":
        Path(f"{name}.c").write_text(f"int {name}(int x) {{ return x; }}")
    run("gcc", "-O2", "-Wa,--gsframe", "-shared", f"-fuse-ld={linker}", "f.c",
        "g.c", "-o", "both")
    entries = [symbols("both")[name] for name in "fg"]

    # Patch the bytes, since objcopy would correct the segment's size from ld.
    image = Path("both").read_bytes().replace(PT_GNU_EH_FRAME, bytes(4))
    own = image.replace(b".eh_frame\0", b".no_frame\0")
    malformed = own.replace(SFRAME_MAGIC, b"\xff" * len(SFRAME_MAGIC))
    for data, rule in ((own, "gap"), (malformed, "sp+8 inferred")):
        Path("library").write_bytes(data)
        uncovered("library")
        assert rules_at("table", entries) == [rule, rule]


def test_inference_fixes_up_cfi_that_own_sframe_repeats():
    plain = convert(link("fixups.S"), "extended").read_bytes()
    program = link("fixups.S", "-static", "-Wa,--gsframe")
    assert ".sframe" in run("readelf", "-SW", program)
    assert convert(program, "extended").read_bytes() == plain


def test_inference_tells_why_it_left_code_out():
    reasons = "\n".join(uncovered(link("not_inferred.S")))
    for words in ("cannot be followed", "neither a call", "different frames"):
        assert words in reasons, reasons


def assembled(text):
    Path("code.s").write_text(f".globl _start\n_start: hlt\n{text}\n")
    run("gcc", "-nostdlib", "-static", "code.s", "-o", "code")
    return Path("code")


def interpreter(label=""):
    """Inference follows one long stretch from each jump, and always fails."""
    handler = "movzbl (%r12), %eax; add $8, %r13; inc %r12; jmp 1f"
    return "".join(f"{label.format(i)} {handler}\n" for i in range(2000)) + """
        1: .rept 4000
        inc %eax
        .endr
        lret
        """


def test_inference_stops_at_its_limit():
    program = assembled(interpreter(".type f{0}, @function; f{0}:"))
    assert "past the limit" in "\n".join(uncovered(program))


def test_inference_goes_on_after_an_interpreter():
    program = assembled(interpreter() + """
        .balign 16
        push %rbx
        call *%rdi
        inside: pop %rbx
        ret""")
    uncovered(program)
    assert rules_at("table", [symbols(program)["inside"]]) == [
        "sp+16 inferred r3=[cfa-16]"]


def test_inference_covers_a_large_library():
    """8 MiB of kernels, whose CFI is hidden."""
    program = assembled("""
        .rept 2048
        .balign 16
        .cfi_startproc
        push %rbx
        .cfi_adjust_cfa_offset 8
        .cfi_offset %rbx, -16
        sub $4096, %rsp
        .cfi_adjust_cfa_offset 4096
        1: .fill 512, 8, 0x2484100f  # movups 0(%rsp), %xmm0
        dec %rbx
        jnz 1b
        add $4096, %rsp
        .cfi_adjust_cfa_offset -4096
        pop %rbx
        .cfi_adjust_cfa_offset -8
        ret
        .cfi_endproc
        .endr""")
    assert section(program, ".text")[2] > 8 << 20
    assert compare_without_cfi(program) == 1


@cases("name, share", {"x264": ("libx264.so.*", 0.999),
                       "dav1d": ("libdav1d.so.*", 0.96)})
def test_inference_covers_codecs(name, share):
    """test_steps.py checks the rules for code of their kind."""
    file = max(LIBRARIES.glob(name))
    size = section(file, ".text")[2]
    assert sum(uncovered(file).values()) < (1 - share) * size


BASELINE = """
        .rept {records}; push %rbp; mov %rsp, %rbp; call *%rax; leave; ret
        .endr
        .balign 64, 0xcc; .skip {skew}, 0xcc
entry:  {size}
second: movabs $0x2f72193ff2f9, %r12
third:  {call}
body:   push %rax; call *0x5900(%r13)
last:   jmp *%rcx; .skip 64, 0xcc
"""


@cases("size", {"registers": "mov $0x30, %ebx", "none": ".byte 0x33, 0xdb"})
@cases("call", {"near": "call .+0x100000", "far": "call *0x4c50(%r13)"})
def test_baseline_code_of_v8_has_a_frame_from_its_first_call(size, call):
    def rules(records, skew=0):
        Path("v8.s").write_text(BASELINE.format(
            records=records, skew=skew, size=size, call=call))
        run("gcc", "-nostdlib", "-static", "-Wl,-e0", "v8.s", "-o", "v8")
        at = symbols("v8")
        run("strip", "v8")
        # The module marks its copies of generated code by their OS ABI.
        with open("v8", "r+b") as file:
            file.seek(7)
            file.write(b"\xfe")
        uncovered("v8")
        return rules_at("table", [at["entry"], at["second"], at["third"],
                                  at["body"] - 1, at["body"], at["last"] - 1])

    # A gap is left to the frame pointer, even if no other code shows one.
    assert rules(8) == rules(0) == ["sp+8 inferred"] * 3 + ["gap"] * 3
    # Amid a function, the same instructions prove nothing.
    assert rules(8, skew=8) == ["gap"] * 6
