# SPDX-License-Identifier: GPL-2.0
"""For each line of input, moves the second line of wait() further down.

Its code keeps its address and version, as an edited function's may in a host
that finalises Python and initialises it again. Prints where wait() stands.
"""

import ctypes
import sys

SOURCE = "\ndef wait(then):\n    then{}\n    then()"


def compiled(nr_blank_lines):
    names = {}
    exec(compile(SOURCE.format("\n" * nr_blank_lines), sys.intern("wait.py"),
                 "exec"), names)
    return names["wait"]


def report():
    print(sys._getframe(1).f_lineno, flush=True)
    sys.stdin.readline()


wait = compiled(3)
table = wait.__code__.co_linetable
for nr_blank_lines in range(3, 9):
    edited = compiled(nr_blank_lines).__code__.co_linetable
    assert len(edited) == len(table)
    ctypes.memmove(table, edited, len(table))
    wait(report)
