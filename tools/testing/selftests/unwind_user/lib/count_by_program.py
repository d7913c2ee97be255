# SPDX-License-Identifier: GPL-2.0
"""Print a line for each program in a perf recording: its name, how many of its
user stacks are whole, how many it has, and where the others most often end.
"""

import subprocess
import sys
from collections import Counter, defaultdict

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
    ends = Counter(f"{stack[-1].file}+{stack[-1].offset:#x}"
                   for stack in stacks
                   if stack and not whole_stacks.is_whole(stack))
    print(program, share.whole, share.stacks, *ends.most_common(5))
