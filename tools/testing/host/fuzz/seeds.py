#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: seeds.py UNWINDCTL DIRECTORY

Make each target's first inputs, in DIRECTORY/TARGET, of the other suites'
programs. The headers are those of decoder.c, elf.c and task.c.
"""

import functools
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

import cpython_seeds
import foreign_seeds

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "converter/fixtures"
PROGRAMS = HERE.parent / "toolchain/programs"
FOREIGN_SOURCE = (HERE.parents[1] /
                  "selftests/unwind_user/oracle/targets/frames.c")
UNWINDCTL, OUTPUT = sys.argv[1], Path(sys.argv[2])
WORK = OUTPUT / "programs"

# These are hundreds of kilobytes, and would make each run slow.
TOO_LARGE = ("many_rows", "many_rules", "wide")
SMALL = ("-nostdlib", "-Wl,--build-id=none,-z,norelro,-z,max-page-size=16")
SMALL_GNU = (*SMALL, "-Wl,-z,noseparate-code,-z,common-page-size=16")

CODE, CODE_SIZE = 0x401000, 0x1000
LOW_STACK_TOKEN = 0x6100
AS_REGISTERED, ANY_ABI = 1, 2
COMPAT, IMPATIENT, GENERATED, UNCONVERTED = 1, 2, 4, 8
CX, BX, BP, SP, CFA = 2, 3, 6, 7, 0xff
# From rule.h and helper.h
STEP, ROOT, STOP, CLOBBERED = 1, 2, 4, 5
VALUE, LOAD, LOAD_ADD, LOAD_TWICE = 1, 2, 3, 4
ROOT_IF_NULL, INTERRUPTS, LESS_DEPTH, LANDS = 0x08, 0x10, 0x20, 0x40
GENERATED_OSABI = 0xfe


def run(*command):
    result = subprocess.run(command, capture_output=True)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{result.stderr.decode()}")
    return result.stdout


def write(target, name, *parts):
    (OUTPUT / target).mkdir(exist_ok=True)
    (OUTPUT / target / name).write_bytes(b"".join(parts))


def section(program, name):
    """Return the section's address and its bytes."""
    listing = run("readelf", "-SW", program).decode()
    fields = re.search(rf" {re.escape(name)} .* (\w{{16}}) (\w+) (\w+)",
                       listing)
    address, offset, size = (int(field, 16) for field in fields.groups())
    return address, program.read_bytes()[offset:offset + size]


def converted(program, *options):
    return run(UNWINDCTL, "convert", *options, program, "-o", "-")


def without_section_headers(program):
    data = bytearray(program.read_bytes())
    is_32_bit = data[4] == 1
    word, e_shoff, e_shnum = ("<I", 32, 48) if is_32_bit else ("<Q", 40, 60)
    end, = struct.unpack_from(word, data, e_shoff)
    struct.pack_into(word, data, e_shoff, 0)
    struct.pack_into("<HH", data, e_shnum, 0, 0)
    return data[:end]


def link_fixture(source, *options):
    program = WORK / source.stem
    # Compile separately, or a random temporary name would be in the symbols.
    run("gcc", "-c", "-I", FIXTURES, source, "-o", f"{program}.o")
    run("gcc", *SMALL_GNU, "-static", f"-Wl,-n,-Ttext={CODE:#x}", *options,
        f"{program}.o", "-o", program)
    # The linker would repair or refuse hand-made CFI under its real name.
    run("objcopy", "--rename-section", ".raw_frame=.eh_frame", "-R", ".expect",
        program)
    return program


@functools.cache
def compiled(source):
    path = WORK / f"{source}.s"
    run("gcc", "-E" if source.endswith(".S") else "-S", "-O2", "-fPIC",
        "-fno-ident", PROGRAMS / source, "-o", path)
    return path


@functools.cache
def binutils(release):
    return run(HERE.parents[3] / "scripts/binutils", release).decode().strip()


def releases():
    """Return the available releases of binutils for x86-64, oldest first."""
    return [name for name in binutils("--list").split() if "-" not in name]


def link_library(name, release, sources, *options):
    program = WORK / f"{name}-{release}"
    run("gcc", "-B", binutils(release), "-Wa,--gsframe", "-shared", "-s",
        *options, *map(compiled, sources), "-o", program)
    return program


def libraries():
    """Yield files with each version of SFrame, and each linker's habits."""
    for release in releases():
        yield link_library("frames", release, ["frames.c"], *SMALL_GNU)
        yield link_library("ibt", release, ["imports.c"], *SMALL_GNU,
                           "-Wl,-z,ibtplt")
    if "2.46" in releases():
        yield link_library("flexible", "2.46", ["flexible.S"], *SMALL_GNU)
    for release in releases()[0], releases()[-1]:
        yield link_library("unmerged", release, ["imports.c", "frames.c"],
                           *SMALL, "-fuse-ld=lld")


def foreign_libraries():
    """Yield arm64 and s390x files, with CFI and without."""
    for machine in "aarch64", "s390x":
        for option in "-f", "-fno-":
            program = WORK / f"{machine}{option}cfi"
            run(f"{machine}-linux-gnu-gcc", "-O2", "-fPIC", "-shared", "-s",
                *SMALL_GNU, f"{option}asynchronous-unwind-tables",
                f"{option}unwind-tables", FOREIGN_SOURCE, "-o", program)
            yield program


def compile_library(name, *options):
    program = WORK / name
    run("gcc", "-O2", "-fPIC", "-fno-ident", "-shared", *SMALL_GNU, *options,
        PROGRAMS / "frames.c", "-o", program)
    return program


def debug_frame_libraries():
    """Yield files whose only CFI is .debug_frame, in each of its forms."""
    for name, compression, *options in (
            ("plain", "none"), ("zlib", "zlib-gabi"), ("gnu", "zlib-gnu"),
            ("wide", "none", "-gdwarf64", "-fno-dwarf2-cfi-asm")):
        program = compile_library(f"debug_frame-{name}", "-g", *options,
                                  "-fno-asynchronous-unwind-tables")
        run("objcopy", "--strip-all", "--keep-section=.debug_frame", program)
        run("objcopy", f"--compress-debug-sections={compression}", program)
        yield program


def i386_libraries():
    for option in "-f", "-fno-":
        yield compile_library(f"i386{option}cfi", "-m32", "-s",
                              f"{option}asynchronous-unwind-tables")


def go_programs():
    """Yield each layout of the pclntab, and each way to find its code."""
    for machine, release, *options in (
            ("x86_64", 118), ("x86_64", 120, "-DRELOCATED"), ("x86_64", 126),
            ("x86_64", 126, "-DRELOCATED"), ("aarch64", 120)):
        program = WORK / f"go-{machine}-{release}{''.join(options)}"
        run(f"{machine}-linux-gnu-gcc", *SMALL_GNU, "-static", "-s", "-Wl,-n",
            f"-DRELEASE={release}", *options, HERE / "pclntab.S",
            "-o", program)
        yield program


def as_generated(program):
    """Return the program's code as kernel/files/snapshot.c presents it."""
    address, code = section(program, ".text")
    original, head_size = program.read_bytes(), 128
    order = "<" if original[5] == 1 else ">"
    machine, = struct.unpack_from(f"{order}H", original, 18)
    header = struct.pack(f"{order}7sB8xHHIQQQI3H6x", original,
                         GENERATED_OSABI, 2, machine, 1, 0, 64, 0, 0,
                         64, 56, 1)
    segment = struct.pack(f"{order}II6Q", 1, 5, head_size, address, 0,
                          len(code), len(code), 0)
    return (header + segment).ljust(head_size, b"\0") + code


def decoder_seed(name, first, own=b"", address=0, flags=0):
    header = struct.pack("<QQQHB", address, 1, 1 << 32, len(first), flags)
    write("decoder", name, header, first, own)


def foreign_section(order, abi):
    """No assembler for these is at hand: one function of version 2."""
    rows = bytes([0, 0x03, 0, 4, 0x07, 16, 0xf8, 0xf0])
    header = struct.pack(f"{order}HBBBbbB5I", 0xdee2, 2, 1, abi, 0, 0, 0,
                         1, 2, len(rows), 0, 20)
    return header + struct.pack(f"{order}iIII4x", 0x100, 16, 0, 2) + rows


def code_token(address):
    return 0x1000 | (address - CODE) % CODE_SIZE


def stack_token(offset):
    return 0x2000 | offset // 4


def formula(op, base, inner, outer=0):
    offsets = (struct.pack("<hh", inner, outer) if op > LOAD
               else struct.pack("<i", inner))
    return offsets + bytes([op, base])


def record(kind=STEP, cfa=(VALUE, SP, 16), flags=0):
    """Return an extended rule, by default for a frame of chain()."""
    formulas = cfa, (LOAD, CFA, -8), (LOAD, CFA, -16), (VALUE, CFA, 0)
    return (b"".join(formula(*parts) for parts in formulas) +
            struct.pack("<iI4B", 0, 0x11111, 0, 0, kind, flags))


def extended_section(records):
    """Return a section with a record for each (start, size) in the code."""
    functions, rows = b"", b"".join(records.values())
    for index, (start, size) in enumerate(records):
        functions += struct.pack("<qII", start, size, len(rows))
        rows += struct.pack("<H6B", 1, 0, 31, 0, 0, 1 << 1, index)
    return struct.pack("<HBBBbbB5I", 0xdee2, 3, 1, 3, 0, -8, 0, len(records),
                       len(records), len(rows), 0,
                       len(functions)) + functions + rows


def walker_seed(name, table, code, ips, stack, flags=0, not_ready=0):
    """Start a walk at each of two IPs, with stack addresses in registers."""
    regs = []
    for ip in ips:
        gprs = [0] * 16
        for reg, offset in (SP, 0), (BP, 8), (CX, 8), (BX, 16):
            gprs[reg] = stack_token(offset)
        regs += [ip, *gprs]
    header = struct.pack("<32x34H5H3B", *regs, len(table), len(code),
                         not_ready, 0, 0, 12, 40, flags)
    write("walker", name, header, table, code,
          struct.pack(f"<{len(stack)}H", *stack))


def chain(ips, word_size=8, start=0):
    """Frames of two words, right for frame pointers and for SP + 16."""
    return [token for index, ip in enumerate(ips, 1)
            for token in (stack_token((start + 2 * index) * word_size), ip)]


def signal_frame(restorer, word_size, start, places, callers):
    """Return a handler's frame, a signal context and the callers' frames."""
    flags, fp, sp, ip, cs = places
    context = [0] * (cs + 1)
    start += 2 + len(context)
    context[flags], context[ip], context[cs] = 7, callers[0], 0x33
    context[fp] = context[sp] = stack_token(start * word_size)
    return [0, restorer, *context, *chain(callers, word_size, start)]


def labels(program):
    lines = map(str.split, run("nm", program).decode().splitlines())
    return {name: code_token(int(address, 16)) for address, _, name in lines}


def walker_seeds_of_rules(program):
    """Give one function each kind of rule that is odd, or is wrong."""
    at, code = labels(program), section(program, ".text")[1]
    root, owner = (CODE + at[name] % CODE_SIZE for name in ("_start", "owner"))
    stack = chain([at["in_owner"], at["in_outer"], at["in_root"]])
    for name, rule in {
        "load_add": record(cfa=(LOAD_ADD, SP, 0, 0)),
        "load_twice": record(cfa=(LOAD_TWICE, SP, 0, 0), flags=ROOT_IF_NULL),
        "no_goroutine": record(cfa=(LOAD, SP, 40), flags=ROOT_IF_NULL),
        "less_depth": record(flags=LESS_DEPTH),
        "interrupts": record(flags=INTERRUPTS),
        "lands": record(flags=LANDS),
        "short": record(cfa=(VALUE, SP, 8)),
        "below_sp": record(cfa=(VALUE, SP, 0)),
        "false_root": record(ROOT),
        "stop": record(STOP),
        "clobbered": record(CLOBBERED),
    }.items():
        table = extended_section({
            (root, at["plain"] - at["_start"]): record(ROOT),
            (owner, at["frameless"] - at["owner"]): rule})
        decoder_seed(name, table, flags=AS_REGISTERED)
        for flags in 0, GENERATED:
            walker_seed(f"{name}-{flags}", table, code,
                        (at["in_plain"], at["in_owner"]), stack, flags)


def walker_seeds_of_owners(program):
    """The frame pointer is a caller's, or only seems to be."""
    at, code = labels(program), section(program, ".text")[1]
    callers = chain([at["in_outer"], at["in_root"]], start=1)
    ips = at["frameless"], at["in_owner"]
    pending = CODE_SIZE - at["outer"] % CODE_SIZE
    for name, stack in {
        "rival": [at["in_owner"], *callers],
        "pointer": [at["owner"], *callers],
        "stub": [0, *chain([at["in_stub_caller"], at["in_root"]], start=1)],
        "protected": [0, *chain([LOW_STACK_TOKEN, at["in_outer"]], start=1)],
    }.items():
        for flags, not_ready in ((0, 0), (UNCONVERTED | IMPATIENT, 0),
                                 (0, pending), (GENERATED, pending)):
            walker_seed(f"{name}-{flags}-{not_ready}", converted(program),
                        code, ips, stack, flags, not_ready)


def hotspot_seeds():
    """The fuzzer has a JVM of its own. These start it in each kind of code."""
    for target, machine in ("hotspot", "x86_64"), ("hotspot_arm64", "aarch64"):
        program = WORK / f"libjvm-{machine}"
        run(f"{machine}-linux-gnu-gcc", "-O1", "-fPIC", "-shared", "-s",
            *SMALL_GNU, "-DRELEASE=21",
            HERE.parent / "runtimes/hotspot_mock.c", "-o", program)
        write("converter", program.name, program.read_bytes())

        frames = WORK / f"frames-{machine}"
        run(f"{machine}-linux-gnu-gcc", "-O1", "-fPIC", "-shared", *SMALL_GNU,
            "-fno-omit-frame-pointer", FOREIGN_SOURCE, "-o", frames)
        code = section(frames, ".text")[1]
        write(target, "sound", bytes(48))
        for ip in range(0, 768, 32):
            write(target, str(ip), struct.pack("<HB45x", ip, 0xff),
                  code[ip:ip + 360])


def walker_seeds_by_design():
    program = link_fixture(HERE / "walked.S")
    walker_seeds_of_rules(program)
    walker_seeds_of_owners(program)
    at = labels(program)
    standard, extended = converted(program), converted(program, "--extended")
    code = section(program, ".text")[1]
    callers = [at[f"in_{name}"] for name in
               ("bare", "plain", "framed", "plain", "bare", "root")]

    def seed(name, ip, stack, flags=0, table=standard):
        walker_seed(name, table, code, (at[ip], at["in_framed"]), stack, flags)

    seed("calls", "in_plain", chain(callers))
    seed("prologue", "bare", [at["in_bare"], *chain(callers, 8, 1)], IMPATIENT)
    seed("tracked", "in_plain", chain([at["in_bx_based"], *callers]),
         table=extended)
    for name in "compat_main", "compat_realigning":
        seed(name, name, [at["in_compat_main"], at["in_bare"],
                          *chain(callers, 4, 2)], COMPAT)

    for name in "restorer", "short_restorer":
        seed(name, "in_plain",
             signal_frame(at[name], 8, 0, (0, 15, 20, 21, 23), callers))
    for name, fp in ("compat_restorer", 7), ("compat_rt_restorer", 46):
        places = 0, fp, fp + 1, fp + 8, fp + 9
        seed(name, "in_bare",
             [0, 0, *signal_frame(at[name], 4, 2, places, callers)], COMPAT)


def walker_seed_by_chance(program, table):
    """The fixtures have the odd rules. Any of their addresses will do."""
    code = section(program, ".text")[1]
    chance = random.Random(program.name)
    ips = [code_token(CODE + chance.randrange(len(code))) for _ in range(34)]
    stack = [stack_token(8 * index + 16) if chance.random() < 0.2 else ip
             for index, ip in enumerate(ips[2:])]
    if len(code) < CODE_SIZE:
        walker_seed(program.name, table, code, ips[:2], stack)


def foreign_walker_seeds(arch):
    tools = f"{arch.machine}-linux-gnu"
    for option in arch.options:
        program = WORK / f"{arch.target}{option}"
        run(f"{tools}-gcc", "-O2", "-fPIC", "-shared", *SMALL_GNU, option,
            f"-Wl,-Ttext={CODE:#x}", FOREIGN_SOURCE, "-o", program)
        tasks = foreign_seeds.tasks(
            arch, converted(program, "--extended"),
            section(program, ".text")[1],
            run(f"{tools}-objdump", "-dj.text", program).decode())
        for index, task in enumerate(tasks):
            write(arch.target, f"{program.name}-{index}", task)


def python_seeds():
    for name, process in cpython_seeds.processes():
        write("cpython", name, process)
    for minor, compiler in (11, "gcc"), (13, "aarch64-linux-gnu-gcc"):
        program = WORK / f"python3.{minor}"
        run(compiler, "-O2", "-fPIC", "-shared", "-s", *SMALL_GNU,
            f"-DMINOR={minor}", HERE.parent / "runtimes/cpython_mock.c",
            "-o", program)
        write("converter", program.name, program.read_bytes())


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    hotspot_seeds()
    sound_file = struct.pack("<QH", 0, 0)

    for source in sorted(FIXTURES.glob("*.S")):
        if source.stem not in TOO_LARGE:
            program = link_fixture(source)
            table = converted(program, "--extended")
            write("converter", program.name, program.read_bytes())
            decoder_seed(program.name, table, flags=AS_REGISTERED)
            walker_seed_by_chance(program, table)

    program = link_fixture(HERE / "segments.S",
                           f"-Wl,--section-start=.far={2 * CODE:#x}")
    write("converter", program.name, program.read_bytes())
    write("elf", program.name, sound_file, program.read_bytes())
    write("converter", "static-bare", without_section_headers(program))

    for program in libraries():
        name, whole = program.name, program.read_bytes()
        address, own = section(program, ".sframe")
        decoder_seed(name, converted(program), own, address)
        decoder_seed(f"{name}-own", b"", own, address)
        if not name.startswith("unmerged"):
            decoder_seed(f"{name}-registered", own, b"", address,
                         AS_REGISTERED)
        write("elf", name, sound_file, whole)
        if name.endswith(releases()[-1]):
            bare = without_section_headers(program)
            write("elf", f"{name}-bare", sound_file, bare)
            write("converter", name, whole)
            write("converter", f"{name}-bare", bare)

    for program in foreign_libraries():
        write("converter", program.name, program.read_bytes())
        if "-fno-" in program.name:
            write("converter", f"{program.name}-jit", as_generated(program))
    for program in (WORK / "inferred", compile_library("frames"),
                    link_fixture(HERE / "traces.S")):
        write("converter", f"{program.name}-jit", as_generated(program))

    for program in (*debug_frame_libraries(), *go_programs()):
        # These have no .eh_frame, so this fails if their tables are not read.
        converted(program, "--extended")
        write("converter", program.name, program.read_bytes())
    for program in (*WORK.glob("go-*"), *i386_libraries()):
        write("converter", f"{program.name}-bare",
              without_section_headers(program))
    for program in WORK.glob("i386-*"):
        write("converter", program.name, program.read_bytes())
        write("elf", program.name, sound_file, program.read_bytes())

    for order, abi in (">", 1), ("<", 2), (">", 4):
        decoder_seed(f"abi-{abi}", b"", foreign_section(order, abi),
                     flags=ANY_ABI)
    walker_seeds_by_design()
    foreign_walker_seeds(foreign_seeds.Arm64)
    foreign_walker_seeds(foreign_seeds.S390x)
    python_seeds()


if __name__ == "__main__":
    main()
