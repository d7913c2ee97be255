# SPDX-License-Identifier: GPL-2.0
"""usage: python_chains.py truth|SECONDS PART...

Runs the parts in turn, after it has printed a line. "truth" traces a few
rounds instead, and prints each stack that the interpreter itself reported,
and the frame in which each generator is made, which it does not report.
"""

import ctypes
import json
import marshal
import signal
import sys
import time

CO_GENERATOR, CO_COROUTINE = 0x20, 0x80


def leaf(n):
    total = 0
    for i in range(n):
        total += i
    return total


def recurse(depth):
    if depth:
        return recurse(depth - 1)
    return leaf(2)


class Shape:
    def __init__(self, side):
        self.side = leaf(side)

    @property
    def area(self):
        return leaf(2)

    def __getitem__(self, key):
        def closure():
            return leaf(key) + self.side
        return closure()

    def __add__(self, other):
        return leaf(other)


def calls():
    shape = Shape(2)
    recurse(3)
    return (shape.area,
            shape[2],
            shape + 2,
            [leaf(i) for i in (1, 2)])


def count(n):
    for i in range(n):
        yield leaf(i)


def delegate(n):
    yield from count(n)


def generators():
    for _ in delegate(2):
        pass
    sum(x for x in count(2))


class Pause:
    def __await__(self):
        try:
            yield
        except KeyError:
            leaf(2)
        return leaf(1)


async def inner_task():
    await Pause()
    leaf(2)


async def outer_task():
    await inner_task()


def coroutines():
    for step in "send", "throw":
        task = outer_task()
        task.send(None)
        try:
            getattr(task, step)(None if step == "send" else KeyError)
        except StopIteration:
            pass


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def compare(one, other):
    return min((1, 2), key=leaf)


def callbacks():
    qsort(numbers, len(numbers), ctypes.sizeof(ctypes.c_int), compare)


def fail(depth):
    try:
        if depth:
            fail(depth - 1)
        raise ValueError
    finally:
        leaf(1)


def exceptions():
    try:
        fail(1)
    except ValueError:
        leaf(1)


def variant(name, file, gap):
    source = (f"def {name}():\n" + "\n" * gap +
              " for i in range(20): leaf(2)\n")
    return marshal.dumps(compile(source, file, "exec").co_consts[0])


def run_anew(data):
    code = marshal.loads(data)
    addresses.add(id(code))
    exec(code)


def reuse():
    """Each differs from the one before in one thing, and takes its place."""
    run_anew(variants[0])
    run_anew(variants[1])
    run_anew(variants[2])
    run_anew(variants[3])


def größe():
    return 関数()


def 関数():
    return 𠀀()


def 𠀀():
    return leaf(20)


def odd_names():
    größe()


def deep(depth=60):
    return max(map(deep, [depth - 1])) if depth else calls()


def sleeps():
    time.sleep(0.01)


def one_round():
    for part in parts:
        part()


def caller_of(frame):
    """In throw(), 3.9 links to one delegating generator, and no further."""
    if frame.f_back and not frame.f_back.f_back and frame in running[1:]:
        return running[running.index(frame) - 1]
    return frame.f_back


def trace(frame, event, argument):
    if event == "call" and sys.version_info < (3, 10):
        running.append(frame)

    stack, first_line = [], frame.f_code.co_firstlineno
    frame.f_trace_opcodes = True
    is_generator = frame.f_code.co_flags & (CO_GENERATOR | CO_COROUTINE)
    while frame:
        code = frame.f_code
        stack.append((getattr(code, "co_qualname", code.co_name),
                      code.co_filename, frame.f_lineno or 0))
        frame = caller_of(frame)
    if event == "return":
        del running[max(1, len(running) - 1):]

    # No event comes while a frame is set up, or for most code without a line.
    for line in stack[0][2], first_line, 0:
        stacks.add((*stack[:0:-1], (*stack[0][:2], line)))
    if is_generator:
        unstarted.add((*stack[0][:2], first_line))
    return trace


def main():
    rounds = 30 if sys.argv[1] == "truth" else -1
    if rounds > 0:
        running.append(sys._getframe())
        sys.settrace(trace)
        sys._getframe().f_trace = trace
    else:
        signal.alarm(int(sys.argv[1]))
        print("ready", flush=True)
    while rounds:
        one_round()
        rounds -= 1
    sys.settrace(None)


qsort = ctypes.CDLL(None).qsort
numbers = (ctypes.c_int * 2)()
variants = [variant("name_a", "file_a", 0), variant("name_b", "file_a", 0),
            variant("name_b", "file_b", 0), variant("name_b", "file_b", 1)]
parts = [globals()[name] for name in sys.argv[2:]]
addresses, stacks, unstarted = set(), set(), set()
running = []
main()
# Without the GIL, only the collector frees code.
assert len(addresses) < 30 or "t" in sys.abiflags, "no address was reused"
json.dump([list(stacks), list(unstarted)], sys.stdout)
