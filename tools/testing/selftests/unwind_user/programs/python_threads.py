# SPDX-License-Identifier: GPL-2.0
"""usage: python_threads.py NUMBER [fork] [trampolines] [subinterpreter] [odd]

Parks that many threads, each in another place, and prints its PID and what
sys._current_frames() says of them. Then its main thread keeps the GIL busy.
"""

import asyncio
import ctypes
import json
import os
import signal
import sys
import threading
import time

libc = ctypes.CDLL(None)
parked = threading.Semaphore(0)


def park():
    """All on one line, since that is to be known once the main thread runs."""
    parked.release() or time.sleep(1000)


def recurse(depth):
    return recurse(depth - 1) if depth else park()


def generator(depth):
    yield recurse(depth)


def in_generator(depth):
    return list(x for x in generator(depth))


async def task(depth):
    await asyncio.sleep(0)
    recurse(depth)


async def awaits(depth):
    await task(depth)


def in_asyncio(depth):
    asyncio.run(awaits(depth))


class Made:
    def __init__(self, depth):
        if depth is not None:
            sorted([depth], key=recurse)


def in_constructor(depth):
    """Once it is specialised, a shim frame comes before __init__()."""
    for argument in [None] * 200 + [depth]:
        Made(argument)


class Subclass(str):
    pass


def renamed(name, file):
    code = (lambda: park()).__code__
    field = "co_qualname" if hasattr(code, "co_qualname") else "co_name"
    return type(park)(code.replace(**{field: name}, co_filename=file),
                      globals())


def far_line():
    source = "def far():\n" + " a = 1\n" * 1000 + "\n" * 70000 + " park()"
    exec(compile(source, "far.py", "exec"), globals())
    globals()["far"]()


def in_subinterpreter(pipe):
    import _testcapi
    parked.release() or _testcapi.run_in_subinterp(
        f"import os, time\ndef inside(): os.close({pipe}); time.sleep(1000)\n"
        "sorted([1], key=lambda _: inside())")


def stack_of(frame):
    code = frame.f_code
    return [*(stack_of(frame.f_back) if frame.f_back else ()),
            (getattr(code, "co_qualname", code.co_name), code.co_filename,
             frame.f_lineno)]


def is_asleep(thread, frames):
    return frames[thread.ident].f_code.co_name in (
        "park", "in_subinterpreter", "inside")


def start(target, *arguments):
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    parked.acquire()
    return thread


def main(number, *options):
    if "fork" in options and os.fork():
        sys.exit()
    signal.alarm(120)
    if "trampolines" in options:
        sys.activate_stack_trampoline("perf")
        os.unlink(f"/tmp/perf-{os.getpid()}.map")

    places = recurse, in_generator, in_asyncio, in_constructor
    threads = [start(places[i % 4], i // 4) for i in range(int(number))]
    if "odd" in options:
        threads += map(start, (
            renamed("tab\tnul\0esc\x1bcsi\x9b;", "not\udcffutf8"),
            renamed("é" * 600, "start/" + "語" * 300 + "/end.py"),
            renamed(Subclass("sub😀"), Subclass("a")), far_line))
    if "subinterpreter" in options:
        closed, pipe = os.pipe()
        threads.append(start(in_subinterpreter, pipe))
        os.read(closed, 1)

    # This one has no state.
    libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)
    frames = {}
    while not (frames and all(is_asleep(t, frames) for t in threads)):
        time.sleep(0.1)
        frames = sys._current_frames()
    print(json.dumps([os.getpid(), {t.native_id: stack_of(frames[t.ident])
                                    for t in threads}]), flush=True)
    while True:
        pass


main(*sys.argv[1:])
