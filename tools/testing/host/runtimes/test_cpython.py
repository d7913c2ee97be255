# SPDX-License-Identifier: GPL-2.0
"""The walker and the converter on real Pythons of this machine.

By default these are Debian's program and its library. RUNTIMES=all adds
conda-forge's, and PYTHONS may list the prefixes of further ones.
"""

import contextlib
import functools
import json
import os
import re
import signal
import struct
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from commands import BUILD, TOP, attempt, run

SELFTESTS = TOP / "tools/testing/selftests/unwind_user"
sys.path.append(str(SELFTESTS / "lib"))
from python_stacks import Traced, named, tally  # noqa: E402

WALK = BUILD / "runtimes/walk_process"
PROGRAMS = SELFTESTS / "programs"
ALL = os.environ.get("RUNTIMES") == "all"
CONDA = [f"python3.{minor}" for minor in (*range(9, 16), "14t")] * ALL
ARM64 = [f"python3.{minor}-arm64" for minor in range(9, 15)] * ALL
PREFIXES = ["/usr", *CONDA, *os.environ.get("PYTHONS", "").split()]
# NAME+ is a program that embeds the shared library of NAME.
PYTHONS = [*PREFIXES, "/usr+", *["python3.10+", "python3.13+"] * ALL]
PARTS = ("calls", "generators", "coroutines", "callbacks", "exceptions",
         "odd_names", "reuse")
STEPS = int(os.environ.get("STEPS", 20000))
LEAST_SHARE = 0.98
ROOT, DEPTH_LIMIT = 0, 1
# In struct uw_runtime: the descriptor, and in that the code and the offsets.
DESCRIPTOR, EVALUATORS, OFFSETS = 128, slice(16, 80), slice(96, 164)

# Its use of the type makes the linker copy that from the library.
EMBEDDER = """#include <Python.h>
int main(int argc, char **argv)
{ return PyCode_Type.tp_name ? Py_BytesMain(argc, argv) : 1; }"""
# Whether a function has an instruction of one line just after one of another.
FOLLOWS = """import sys
name, file, line, before = sys.argv[1:]
codes, pairs = [compile(open(file).read(), file, "exec")], set()
for code in codes:
    codes += [c for c in code.co_consts if type(c) is type(code)]
    lines = [str(n or 0) for *_, n in code.co_lines() if code.co_name == name]
    pairs.update(zip(lines, lines[1:]))
print((before, line) in pairs)"""


@functools.cache
def prefix(name):
    return Path(name if name.startswith("/") else
                run(TOP / "tools/testing/vm/cached", name).strip())


def library(name):
    lib = "lib/x86_64-linux-gnu" if name == "/usr" else "lib"
    return max((prefix(name) / lib).glob("libpython3.*.so.1.0"), default=None)


def includes(name):
    header = max(prefix(name).glob("include/python3*/Python.h")).parent
    return [f"-I{header}/{sub}" for sub in ("", "internal/mimalloc")]


@functools.cache
def python(name):
    if not name.endswith("+"):
        return (prefix(name) / "bin/python3",)
    name = name[:-1]
    program = BUILD / "runtimes" / f"embeds-{Path(name).name}"
    run("gcc", "-fno-pie", "-no-pie", *includes(name), "-xc", "-", "-xnone",
        library(name), f"-Wl,-rpath,{library(name).parent}", "-o", program,
        input=EMBEDDER)
    return "env", f"PYTHONHOME={prefix(name)}", program


@functools.cache
def minor(name):
    return int(run(*python(name), "-c", "import sys; print(sys.version[2:4])")
               .strip(".\n"))


@contextlib.contextmanager
def started(*command):
    """Yield a process and the first line that it prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                          start_new_session=True) as process:
        try:
            yield process, process.stdout.readline()
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def parse(line):
    """Return the thread, how its walk ended, and its stack from the root."""
    def frame(text):
        if not text.startswith("@"):
            return text
        function, file, number = text[1:].split("|")
        return function, file, int(number)

    thread, end, *frames = line.split("\t")
    return int(thread), int(end), [frame(text) for text in reversed(frames)]


def walk(pid, *options):
    """Return how often each result came. The text must be good UTF-8."""
    text = run(WALK, *options, pid).encode("latin-1").decode()
    return [(*parse(line), count)
            for line, count in Counter(text.split("\n")[:-1]).items()]


def descriptor(file):
    with open("descriptor", "wb") as output:
        run(WALK, "-D", file, stdout=output)
    return Path("descriptor").read_bytes()[DESCRIPTOR:]


def evaluators(file):
    return {(start, size) for start, size in
            struct.iter_unpack("QQ", descriptor(file)[EVALUATORS]) if size}


def as_shown(end, stack, ranges):
    """Mark a cut, and each evaluator that has no names to stand for it."""
    def is_gap(frame, callee):
        file, _, address = str(frame).partition("+0x")
        return ("python" in file and address and isinstance(callee, str) and
                any(0 <= int(address, 16) - at <= size for at, size in ranges))

    return ["gap"] * (end != ROOT) + [
        "gap" if is_gap(*pair) else pair[0]
        for pair in zip(stack, [*stack[1:], ""])]


def sample(name, parts, *options):
    """Return the count of each verdict, and the functions that were seen."""
    program = *python(name), PROGRAMS / "python_chains.py"
    judge = Traced(run(*program, "truth", *parts), "gap")
    base = name.rstrip("+")
    ranges = (name == base and evaluators(python(name)[0]) or
              evaluators(library(base)))
    with started(*program, "300", *parts) as (process, _):
        walks = walk(process.pid, *options)
    return tally(judge, ((as_shown(end, stack, ranges), count)
                         for _, end, stack, count in walks)), functions(walks)


def functions(walks):
    return {frame[0].split(".")[-1] for _, _, stack, _ in walks
            for frame in named(stack)}


def parked(name, *arguments):
    """Return each thread's true chain and its stack, and the other stacks."""
    with started(*python(name), PROGRAMS / "python_threads.py",
                 *arguments) as (_, line):
        pid, truth = json.loads(line)
        walks = walk(pid, "-a", "-n2")
    assert {end for _, end, _, _ in walks} == {ROOT}
    pairs = [(tuple(map(tuple, truth[str(thread)])), stack)
             for thread, _, stack, _ in walks if str(thread) in truth]
    assert len(pairs) >= len(truth)
    return pairs, [stack for thread, _, stack, _ in walks
                   if str(thread) not in truth]


def about(file):
    kind, valid, text = run(WALK, "-d", file).rstrip("\n").split("\t")
    assert valid == "1"
    return int(kind), text


def export(file, symbol):
    return int(re.search(rf"(?m)^(\w+) . {symbol}$", run("nm", "-D", file))[1],
               16)


@pytest.mark.parametrize("name", PREFIXES + ARM64)
def test_offsets_are_those_of_the_headers(name):
    tools = "aarch64-linux-gnu-" if name.endswith("-arm64") else ""
    run(f"{tools}gcc", "-c", *includes(name), f"-I{TOP}/include",
        f"-I{TOP}/tools/include", Path(__file__).with_name("cpython_layout.c"))
    run(f"{tools}objcopy", "-Obinary", "-j.expected", "cpython_layout.o", "a")
    expected = Path("a").read_bytes()

    files = [file for file in (prefix(name) / "bin/python3", library(name))
             if file and run(WALK, "-d", file)]
    assert files
    for file in files:
        assert about(file)[0] == 2
        found = descriptor(file)
        assert found[OFFSETS] == expected[OFFSETS]
        assert (struct.unpack_from("Q", found)[0] - export(file, "_PyRuntime")
                == struct.unpack_from("Q", expected)[0])


@pytest.mark.parametrize("name", CONDA or ["/usr"])
def test_the_cold_part_is_found_without_symbols(name):
    file = prefix(name) / "bin/python3"
    run("strip", file, "-o", "stripped")
    parts = evaluators("stripped")
    symbols = re.findall(r"(?m)^(\w+) (\w+) . _PyEval_EvalFrameDefault",
                         attempt("nm", "-S", file).stdout)
    assert len(parts) == 2
    assert not symbols or parts == {(int(start, 16), int(size, 16))
                                    for start, size in symbols}


@pytest.mark.parametrize("compiler, options, text", [
    ("gcc", "-DMINOR=11", "3.11.1"),
    ("gcc", "-DMINOR=13", "3.13.1"),
    ("gcc", "-DMINOR=8", "before 3.9: too old"),
    ("gcc", "-DMINOR=16", "3.16.1: this version is not known"),
    ("gcc", "-DMINOR=13 -DLEVEL=0xc1", "3.13.1: pre-releases"),
    ("gcc", "-DMINOR=11 -DDEBUG", "3.11.1: debug builds"),
    ("gcc", "-DMINOR=11 -DCODE_SIZE=200", "3.11.1: its structures are not"),
    ("gcc", "-DMINOR=13 -DCODE_SIZE=208", "3.13.1: its structures are not"),
    ("gcc", "-DMINOR=13 -DFREE=1", "3.13.1: its free-threaded build is not"),
    ("gcc", "-DMINOR=11 -m32", ": 32-bit builds"),
    ("s390x-linux-gnu-gcc", "-DMINOR=11", "3.11.1: only x86-64 and arm64"),
])
def test_other_builds_get_a_reason(compiler, options, text):
    run(compiler, "-shared", "-fPIC", "-nostdlib", "-O2", *options.split(),
        Path(__file__).with_name("cpython_mock.c"), "-o", "mock")
    kind, found = about("mock")
    assert kind == (0 if ":" in text else 2)
    assert text in found


@pytest.mark.parametrize("owner, chain", [(0, ["a", "b"]), (1, [])],
                         ids=["thread", "generator"])
def test_a_stale_link_to_a_stopped_generator_is_no_caller(owner, chain):
    """In 3.11 its frame ends the chain, just as the thread's first does."""
    run("gcc", "-rdynamic", "-DMINOR=11", f"-DOWNER={owner}",
        Path(__file__).with_name("cpython_mock.c"), "-o", "mock")
    with started("./mock") as (process, _):
        (_, end, stack, _), = walk(process.pid, "-a")
    assert end == ROOT
    assert [frame[0] for frame in named(stack)] == chain


def test_users_of_the_library_are_no_runtime():
    assert run(WALK, "-d", python("/usr+")[-1]) == ""


@pytest.mark.parametrize("name", PYTHONS)
def test_samples_are_stacks_that_tracing_saw(name):
    unseen = {"closure", "count", "compare", "fail", "𠀀", "inner_task",
              "name_a", "name_b"}
    # On a busy machine, the program may not move between two samples.
    for _ in range(5):
        counts, seen = sample(name, PARTS, "-n2000", "-i50")
        assert not counts["wrong"]
        assert counts["right"] >= LEAST_SHARE * sum(counts.values()) > 1000
        unseen -= seen
        if not unseen:
            break
    assert not unseen


@pytest.mark.parametrize("part, function", [
    ("calls", "closure"), ("generators", "count"), ("coroutines", "leaf")])
@pytest.mark.parametrize("name", PREFIXES)
def test_no_instruction_has_a_wrong_frame(name, part, function):
    counts, seen = sample(name, [part], f"-s{STEPS}")
    assert not counts["wrong"]
    assert counts["right"] >= LEAST_SHARE * STEPS
    assert function in seen


@pytest.mark.parametrize("name", PYTHONS)
def test_a_cut_walk_has_no_wrong_frame(name):
    # The steps begin anywhere, and are fewer than a round of the program.
    for _ in range(10):
        counts, seen = sample(name, ["callbacks"], "-m14", f"-s{STEPS // 3}")
        assert not counts["wrong"]
        if seen & {"leaf", "compare"}:
            break
    assert seen & {"leaf", "compare"}


@pytest.mark.parametrize("name", PYTHONS)
def test_each_thread_has_its_own_frames(name):
    pairs, others = parked(name, "200", "fork")
    for truth, stack in pairs:
        assert named(stack) == truth
    assert {tuple(frame[0] for frame in named(stack)[:2])
            for stack in others} == {(), ("<module>", "main")}


@pytest.mark.parametrize("name", PYTHONS)
def test_odd_names_and_far_lines(name):
    pairs, _ = parked(name, "0", "odd")
    found = {named(stack)[-2][:2] for _, stack in pairs}
    assert found == {("tab?nul?esc?csi?;", "not\ufffdutf8"), ("sub😀", "a"),
                     ("é" * 123, "語" * 82 + "/end.py"), ("far", "far.py")}
    for truth, stack in pairs:
        assert [f[2] for f in named(stack)] == [f[2] for f in truth]


@pytest.mark.parametrize("name", [p for p in PREFIXES if p != "python3.9"])
def test_an_edited_function_has_its_new_lines(name):
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    script = Path(__file__).with_name("python_reloads.py")
    with subprocess.Popen([*python(name), script], **pipes) as process, \
            subprocess.Popen([WALK, "-a", "-w", "-n6", str(process.pid)],
                             **pipes) as walker:
        for line in range(7, 13):
            assert int(process.stdout.readline()) == line
            print(file=walker.stdin, flush=True)
            assert f"@wait|wait.py|{line}\t" in walker.stdout.readline()
            walker.stdout.readline()
            print(file=process.stdin, flush=True)


@pytest.mark.parametrize("name", PREFIXES)
def test_a_thread_in_two_interpreters(name):
    pairs, _ = parked(name, "4", "subinterpreter")
    inside = [stack for _, stack in pairs if "inside" in str(stack)]
    assert inside
    for truth, stack in pairs:
        chain = named(stack)
        if stack in inside:
            assert [f[0] for f in chain[-3:]] == ["<module>", "<lambda>",
                                                  "inside"]
            # The truth is of either interpreter. Before 3.11, only the inner
            # one's frames can be placed.
            assert truth in (chain[:-3], chain[-3:]) or minor(name) < 11
            assert [f[0] for f in chain[-4:-3]] == (
                ["in_subinterpreter"] if minor(name) >= 11 else [])
        else:
            assert chain == truth


def functions_in_a_lifetime(name):
    script = ("import threading, time\n"
              "threading.Thread(target=time.sleep, args=[9], daemon=1).start()"
              "\nclass Last:\n def __del__(self, sleep=time.sleep): sleep(.3)"
              "\nlast = Last()")
    # The walker reads the tables first, while the process is stopped.
    with subprocess.Popen([*python(name), "-c", script]) as process:
        time.sleep(0.004)
        process.send_signal(signal.SIGSTOP)
        with subprocess.Popen([WALK, "-a", "-n9999", "-i200",
                               str(process.pid)],
                              stdout=subprocess.PIPE, text=True) as walker:
            walker.stdout.readline()
            process.send_signal(signal.SIGCONT)
            walks = [(*parse(line), 1) for line in walker.stdout]
    assert walker.returncode == 0
    return functions(walks)


@pytest.mark.parametrize("name", PYTHONS)
def test_start_up_and_finalisation(name):
    # On a busy machine, the imports may be over before the walker looks.
    assert any(functions_in_a_lifetime(name) >= {"_find_and_load", "__del__"}
               for _ in range(10))


@pytest.mark.parametrize("depth", [4095, 5000])
def test_more_frames_than_there_is_room_for(depth):
    """At the lesser depth, the room ends with a run."""
    script = ("import sys, time\nsys.setrecursionlimit(9999)\n"
              "def f(n): f(n - 1) if n else print(flush=1) or time.sleep(99)\n"
              f"max([{depth}], key=f)")
    with started(*python("/usr"), "-c", script) as (process, _):
        (_, end, stack, _), = walk(process.pid, "-a")
    assert end == DEPTH_LIMIT
    assert list(named(stack)) == [("f", "<string>", 3)] * 4096


@pytest.mark.parametrize("name", PREFIXES)
def test_recursion_from_the_end_of_a_long_function(name):
    """The second walk finds the names in the memo."""
    script = ("import time\ndef f(n):\n" + " a = n\n" * 500 +
              " f(n - 1) if n else print(flush=1) or time.sleep(99)\nf(900)")
    with started(*python(name), "-c", script) as (process, _):
        time.sleep(0.1)
        walks = walk(process.pid, "-a", "-n2")
    assert {(end, named(stack)[1:]) for _, end, stack, _ in walks} == {
        (ROOT, (("f", "<string>", 503),) * 901)}


def same_instants(pid, number):
    """Yield our chain and py-spy's for each thread of a stopped process."""
    spy = prefix("py-spy") / "bin/py-spy"
    with subprocess.Popen([WALK, "-a", "-w", f"-n{number}", str(pid)],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, bufsize=1) as walker:
        for _ in range(number):
            time.sleep(0.01)
            os.kill(pid, signal.SIGSTOP)
            print(file=walker.stdin)
            ours = {thread: stack for thread, _, stack in
                    map(parse, iter(walker.stdout.readline, "\n"))}
            dump = attempt(spy, "dump", "--json", "--nonblocking", "-p", pid)
            os.kill(pid, signal.SIGCONT)
            for thread in json.loads(dump.stdout or "[]"):
                yield named(ours[thread["os_thread_id"]]), [
                    (f["name"], f["filename"], f["line"])
                    for f in reversed(thread["frames"])]


def is_one_behind(ours, theirs):
    """py-spy often gives the line of the instruction before."""
    return ours[:2] == theirs[:2] and attempt(
        *python("webapp"), "-c", FOLLOWS, *ours, theirs[2]).stdout == "True\n"


def agree(pid):
    counts = Counter()
    for ours, theirs in same_instants(pid, 300):
        ours = [(name.split(".")[-1], *rest) for name, *rest in ours]
        if ours == theirs:
            counts["same"] += 1
        elif len(ours) == len(theirs) and all(
                a == b or is_one_behind(a, b) for a, b in zip(ours, theirs)):
            counts["one behind"] += 1
        elif [a[:2] for a in ours] == [b[:2] for b in theirs]:
            counts["other line"] += 1
        else:
            counts["other"] += 1
            print(set(ours) - set(theirs), set(theirs) - set(ours))
    print(counts)
    # Templates and frozen modules have no source to check a line by.
    assert counts["other"] <= 1 and counts["other line"] <= 9
    assert counts["same"] > 200


if ALL:
    # Those of 3.12 have no frame pointer, and only the module infers rules.
    @pytest.mark.parametrize("name", CONDA[4:])
    def test_perf_trampolines(name):
        pairs, _ = parked(name, "8", "trampolines")
        for truth, stack in pairs:
            assert named(stack) == truth
            assert any(str(frame).startswith("0x") for frame in stack)

    def test_numpy_beside_py_spy():
        with started(*python("webapp"), PROGRAMS / "python_real.py",
                     "numpy") as (process, _):
            agree(process.pid)

    def test_gunicorn_beside_py_spy():
        server = ("-B", "-m", "gunicorn", f"--pythonpath={PROGRAMS}", "-b",
                  "unix:socket", "--access-logfile=/dev/null",
                  "--error-logfile=/dev/stdout", "python_real:app")
        with started(*python("webapp"), *server) as (master, _):
            worker = next(int(line.split()[-1]) for line in master.stdout
                          if "Booting worker" in line)
            client = PROGRAMS / "python_real.py", "load", "socket"
            with subprocess.Popen([*python("webapp"), *client]) as load:
                try:
                    time.sleep(2)
                    agree(worker)
                finally:
                    load.kill()
