# SPDX-License-Identifier: GPL-2.0
"""The walker and the converter on real JVMs of this machine.

By default that is Debian's JDK 17. RUNTIMES=all adds conda-forge's, and
Debian's for arm64 under QEMU's user mode. JDKS may list the homes of further
ones, from 21 on.
STEPS makes the tests that step longer.
"""

import contextlib
import functools
import os
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest
from commands import BUILD, TOP

HERE = Path(__file__).resolve().parent
SELFTESTS = TOP / "tools/testing/selftests/unwind_user"
sys.path.append(str(SELFTESTS / "lib"))
sys.path.append(str(TOP / "tools/testing/vm"))
import java_stacks  # noqa: E402
from vmlib import architectures, cross  # noqa: E402

WALK = BUILD / "runtimes/walk_process"
ALL = os.environ.get("RUNTIMES") == "all"
JDKS = ["jdk17", *["conda-jdk21", "conda-jdk25"] * ALL,
        *os.environ.get("JDKS", "").split()]
SINCE_21 = JDKS[1:]
EMULATED = ["jdk17-arm64", "jdk21-arm64", "jdk25-arm64"] * ALL
ONLY_READ = ["jdk21", "jdk25"] * ALL
STEPS = int(os.environ.get("STEPS", 8000))
SOURCES = [*sorted(HERE.glob("java/*.java")),
           *sorted(SELFTESTS.glob("programs/*.java"))]
ROOT = 0

NO_INLINING = "-XX:CompileCommand=dontinline,Mixed*::*"
MODES = {
    "interpreted": ["-Xint"],
    "c1": ["-XX:TieredStopAtLevel=1", NO_INLINING],
    "c2": ["-XX:-TieredCompilation", NO_INLINING],
    "default": [],
    **({"frame_pointers": ["-XX:+PreserveFramePointer", NO_INLINING],
        "zgc": ["-XX:+UseZGC"],
        "all_code_described": ["-XX:+UnlockDiagnosticVMOptions",
                               "-XX:+DebugNonSafepoints"]} if ALL else {}),
}


class Stack(NamedTuple):
    end: int
    names: list[str]
    frames: list[str]

    def is_good(self):
        return self.end == ROOT and java_stacks.is_named(self.names)


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE,
                          encoding="utf-8", errors="replace").stdout


@functools.cache
def home(name):
    path = Path(name if name.startswith("/") else
                output(TOP / "tools/testing/vm/cached", name).strip())
    return path / "lib/jvm" if name.startswith("conda") else path


def version_of(jdk):
    return int(re.search(r'JAVA_VERSION="(\d+)',
                         (home(jdk) / "release").read_text())[1])


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    directory, jdk = tmp_path_factory.mktemp("classes"), home("jdk17")
    output(jdk / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-encoding",
           "utf-8", "-d", directory, *SOURCES)
    output("gcc", "-O2", "-shared", "-fPIC", f"-I{jdk}/include",
           f"-I{jdk}/include/linux", SELFTESTS / "programs/mixed_jni.c",
           "-o", directory / "libmixed.so")
    return directory


@contextlib.contextmanager
def java(jdk, classes, *arguments, emulator=()):
    """Yields the process, and its first line."""
    with subprocess.Popen(
            [*emulator, home(jdk) / "bin/java", "-Xmx256m", "-XX:-UsePerfData",
             "-XX:CompileCommand=quiet", "-cp", classes, *arguments],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8",
            env={**os.environ, "LC_ALL": "C.UTF-8"}) as process:
        try:
            yield process, process.stdout.readline()
        finally:
            process.kill()


def walk(process, *options, walker=WALK):
    lines = output(walker, *options, str(process.pid)).splitlines()
    return [Stack(int(end), [frame[1:].split("|")[0] for frame in frames
                             if frame.startswith("@")], frames)
            for _, end, *frames in (line.split("\t") for line in lines)]


def judge(jdk, classes, stacks, minimum, percent=98, callers=""):
    """Returns the calls, having checked them against the class files."""
    calls = {call for stack in stacks
             for call in java_stacks.calls_in(stack.names)
             if call[0].startswith(callers)}
    listing = output(home(jdk) / "bin/javap", "-J-XX:TieredStopAtLevel=1",
                     "-c", "-p", "-cp", classes,
                     *{java_stacks.class_of(caller) for caller, _ in calls})
    bad = Counter(tuple(stack.names[-1:]) for stack in stacks
                  if not stack.is_good())
    print(f"{len(stacks) - bad.total()} of {len(stacks)} whole and named, "
          f"{len(calls)} different calls; the rest end in {dict(bad)}")

    wrong = java_stacks.impossible(calls, listing)
    assert not wrong, [stack.frames[:12] for stack in stacks if wrong &
                       set(java_stacks.calls_in(stack.names))][:5]
    assert len(stacks) >= minimum
    assert bad.total() <= len(stacks) * (100 - percent) / 100
    return calls


def assert_roots(stacks, root):
    """The class files cannot show that the outermost methods are missing."""
    for stack in stacks:
        if stack.end == ROOT and stack.names:
            assert stack.names[-len(root):] == root, stack.frames


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("jdk", JDKS)
def test_hotspot_at_each_instruction(jdk, mode, classes):
    with java(jdk, classes, *MODES[mode],
              "-XX:CompileCommand=exclude,Mixed::slow*", "Mixed", "600",
              classes / "libmixed.so") as (process, _):
        stacks = walk(process, "-twork", f"-n{STEPS // 50}", "-s50",
                      "-i1000")

    calls = judge(jdk, classes, stacks, STEPS // 2)
    assert_roots(stacks, ["java.lang.Thread.run", "call_stub"])
    assert len(calls) > 10


@pytest.mark.parametrize("mode", ["interpreted", "c1", "c2", "default"])
@pytest.mark.parametrize("jdk", EMULATED)
def test_hotspot_on_arm64(jdk, mode, classes, tmp_path, monkeypatch):
    arm64, include = architectures.BY_NAME["arm64"], home(jdk) / "include"
    for source in (HERE / "emulated_agent.c",
                   SELFTESTS / "programs/mixed_jni.c"):
        output(cross.tools(arm64) / "gcc", "-O2", "-D_GNU_SOURCE", "-shared",
               "-fPIC", f"-I{include}", f"-I{include}/linux", source,
               "-o", tmp_path / f"{source.stem}.so")
    os.mkfifo(tmp_path / "stops")
    os.mkfifo(tmp_path / "orders")
    monkeypatch.setenv("AGENT_DIRECTORY", str(tmp_path))

    root = cross.root(arm64, "bookworm" if version_of(jdk) == 17 else "trixie")
    emulator = ["qemu-aarch64", "-cpu", arm64.cpu, "-L", root,
                "-E", f"LD_PRELOAD={tmp_path}/emulated_agent.so"]
    with java(jdk, classes, *MODES[mode],
              "-XX:CompileCommand=exclude,Mixed::slow*", "Mixed", "600",
              tmp_path / "mixed_jni.so", emulator=emulator) as (process, _):
        stacks = walk(process, "-twork", f"-n{STEPS // 16}", "-s30", "-i3000",
                      walker=WALK.with_name("walk_arm64"))

    # The emulated javap would take minutes, so only Mixed's calls are judged.
    calls = judge("jdk17", classes, stacks, STEPS // 4, 99.5, callers="Mixed")
    assert_roots(stacks, ["java.lang.Thread.run", "call_stub"])
    assert len(calls) > 10


test_hotspot_on_arm64.__test__ = ALL


@pytest.mark.parametrize("jdk", JDKS)
def test_hotspot_javac(jdk, classes, tmp_path):
    with java(jdk, classes, "Compile", "600", "-encoding", "utf-8", "-d",
              tmp_path, *SOURCES) as (process, _):
        stacks = walk(process, "-twork", f"-n{STEPS // 10}", "-i1000")

    assert len(judge(jdk, classes, stacks, STEPS // 20)) > 500
    assert_roots(stacks, ["java.lang.Thread.run", "call_stub"])


@pytest.mark.parametrize("jdk", JDKS)
def test_hotspot_agrees_with_own_dump(jdk, classes):
    def check(dump):
        stack, = walk(process, "-a", "-twork")
        assert stack.end == ROOT
        assert ([name for name in stack.names if java_stacks.is_method(name)]
                == dump.split())
        return stack.frames

    with java(jdk, classes, "-Xbatch", "-XX:+UnlockDiagnosticVMOptions",
              "-XX:+ShowHiddenFrames", "Parked") as (process, dump):
        compiled = check(dump)
        assert "Parked.größe𝒳" in dump
        # Two names together: one is inlined.
        assert re.search(r"\t@[^\t]*\t@", "\t".join(compiled))

        print(file=process.stdin, flush=True)
        assert check(process.stdout.readline()) == compiled


CHURN = ["-XX:+UseSerialGC", "-Xbatch", "-XX:SweeperThreshold=0", "Churn"]


def generation_of(stack):
    """The number of Churn's class, checked by the way that it was called."""
    text = " ".join(stack.names)
    numbers = set(re.findall(r"(?:Gen|leaf|call)(\d{4})", text))
    via = re.search(r"Churn\.via(\d)", text)
    if not via or not numbers:
        return None
    assert [int(number) % 4 for number in numbers] == [int(via[1])], text
    return int(numbers.pop())


@pytest.mark.parametrize("jdk", JDKS)
def test_hotspot_unloaded_classes(jdk, classes):
    with java(jdk, classes, *CHURN) as (process, _):
        stacks = walk(process, "-twork", "-n1000", "-i500")

    classes_at = defaultdict(set)
    for stack in stacks:
        if number := generation_of(stack):
            for name, here in zip(stack.frames, stack.frames[1:]):
                if name.startswith("@Churn$Gen") and here.startswith("0x"):
                    classes_at[int(here, 16) // 128].add(number)

    assert sum(map(Stack.is_good, stacks)) >= 0.98 * len(stacks)
    # Thread.run() is interpreted, and the interpreter is no sign of reuse.
    root = next(stack for stack in stacks if stack.is_good())
    interpreter = int(root.frames[root.frames.index("@call_stub||0") - 1], 16)
    assert any(len(numbers) > 1 and abs(128 * place - interpreter) > 1 << 20
               for place, numbers in classes_at.items())


@pytest.mark.parametrize("options", [
    "-Xint", "-Xmixed",
    # Only compiled methods are freed.
    "-Xnoclassgc"])
@pytest.mark.parametrize("jdk", JDKS)
def test_hotspot_late_stack_is_not_named_after_successor(jdk, options,
                                                         classes):
    # How many are cut instead depends on how fast the JVM runs.
    nr_unknown = 0
    for _ in range(20):
        with java(jdk, classes, options, *CHURN) as (process, _):
            stacks = walk(process, "-twork", "-n60", "-l50000")
        for stack in stacks:
            generation_of(stack)
            nr_unknown += (stack.end == ROOT and
                           "[unknown Java method]" in stack.names)
        if nr_unknown >= 10:
            break
    assert nr_unknown >= 10


@pytest.mark.parametrize("jdk", JDKS)
def test_hotspot_late_stack_is_named(jdk, classes):
    """Collections that unload nothing do no harm."""
    with java(jdk, classes, "-Xmn2m", "-XX:TieredStopAtLevel=1", "Mixed",
              "600") as (process, _):
        stacks = walk(process, "-a", "-twork", "-n300", "-l3000")

    judge(jdk, classes, stacks, 150, percent=95)


@pytest.mark.parametrize("jdk", JDKS)
def test_hotspot_late_stack_is_named_despite_earlier_unloading(jdk, classes):
    with java(jdk, classes, *CHURN, "20") as (process, _):
        assert process.stdout.readline() == "done\n"
        time.sleep(0.2)
        known, = walk(process, "-a", "-twork", "-L1000")
        unknown, = walk(process, "-a", "-twork", "-l1000")

    assert known.is_good() and "Churn.run" in known.names
    assert unknown.end == ROOT and "Churn.run" not in unknown.names


@pytest.mark.parametrize("jdk", SINCE_21)
def test_hotspot_virtual_threads(jdk, classes):
    with java(jdk, classes, "-Djdk.virtualThreadScheduler.parallelism=1",
              "Virtual") as (process, _):
        time.sleep(0.2)
        stacks = walk(process, "-tForkJoinPool-1-", f"-n{STEPS // 100}",
                      "-s100", "-i3000")

    # Frames that have yet to be copied back from the heap cut the stack.
    calls = judge(jdk, classes, stacks, STEPS // 2, percent=1)
    assert ("Virtual.run", "Virtual.descend") in calls
    for stack in stacks:
        if stack.end == ROOT and "Virtual.descend" in stack.names:
            assert "Virtual.run" in stack.names, stack.frames


test_hotspot_virtual_threads.__test__ = bool(SINCE_21)


def described(library):
    kind, _, about = output(WALK, "-d", library).strip().split("\t")
    return int(kind), about


@pytest.mark.parametrize("jdk", JDKS + EMULATED + ONLY_READ)
def test_hotspot_is_recognised(jdk):
    kind, about = described(home(jdk) / "lib/server/libjvm.so")
    assert kind == 1 and about.startswith(f"HotSpot {version_of(jdk)}.")


@pytest.mark.parametrize("command, problem", [
    ("gcc -DRELEASE=17", None),
    ("gcc -DRELEASE=21 -Wl,-z,pack-relative-relocs", None),
    ("aarch64-linux-gnu-gcc -DRELEASE=21", None),
    ("gcc -DRELEASE=11", "11.0.1: only 17, 21 and 25 are supported"),
    ("gcc -DRELEASE=22", "22.0.1: only 17, 21 and 25 are supported"),
    ("gcc -DRELEASE=25", "it does not describe CodeBlob::_code_offset"),
    ("gcc -DRELEASE=17 -DNO_INITIALISER", "its offsets cannot be read"),
    ('gcc -DRELEASE=17 -DLAST_JAVA_FP="none"', "Zero"),
    ("s390x-linux-gnu-gcc -DRELEASE=17", "only x86-64 and arm64"),
])
def test_hotspot_unsupported(command, problem, tmp_path):
    output(*command.split(), "-O1", "-shared", "-fPIC",
           HERE / "hotspot_mock.c", "-o", tmp_path / "libjvm.so")
    kind, about = described(tmp_path / "libjvm.so")
    assert (kind == 0 and problem in about) if problem else kind == 1, about


def test_hotspot_vtable_stub_takes_no_outer_record(tmp_path):
    output("gcc", "-DRELEASE=17", "-O1", "-rdynamic", "-o", tmp_path / "jvm",
           HERE / "hotspot_vtable.c")
    with subprocess.Popen(tmp_path / "jvm", stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            stacks = walk(process, "-a", "-s100")
        finally:
            process.kill()

    assert all(stack.end == ROOT for stack in stacks)
    assert {" ".join(stack.names[::-1]).replace("Mock.", "")
            for stack in stacks} == {
        "", "call_stub", "call_stub first", "call_stub first vtable",
        "call_stub first framed", "call_stub first framed second",
        "call_stub first framed second vtable",
        "call_stub first framed second last"}
