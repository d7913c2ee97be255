# SPDX-License-Identifier: GPL-2.0
"""Print "PROGRAM WHOLE STACKS" for each program in a perf recording."""

import subprocess
import sys
from collections import defaultdict

import whole_stacks

recording = sys.argv[1]
names = subprocess.check_output(
    ["perf", "script", "--input", recording, "--fields=comm"], text=True)

by_program = defaultdict(list)
for name, stack in zip(names.splitlines(),
                       whole_stacks.read_user_stacks(recording), strict=True):
    by_program[name.strip()].append(stack)

for program, stacks in by_program.items():
    share = whole_stacks.share(stacks)
    print(program, share.whole, share.stacks)
