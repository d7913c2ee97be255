# SPDX-License-Identifier: GPL-2.0
"""Run the cases, or those whose name has one of the given words; print TAP."""

import importlib
import os
import sys
import tempfile
import traceback
from pathlib import Path

import harness


def passes(function):
    with tempfile.TemporaryDirectory(dir=harness.BUILD) as directory:
        os.chdir(directory)
        try:
            function()
            return True
        except Exception:
            for line in traceback.format_exc().splitlines():
                print("#", line)
            return False
        finally:
            os.chdir(harness.BUILD)


def main(words):
    for module in sorted(Path(__file__).parent.glob("test_*.py")):
        importlib.import_module(module.stem)
    chosen = [(name, function) for name, function in harness.CASES
              if not words or any(word in name for word in words)]

    print(f"TAP version 13\n1..{len(chosen)}")
    failed = not chosen
    for number, (name, function) in enumerate(chosen, 1):
        ok = passes(function)
        failed |= not ok
        print("ok" if ok else "not ok", number, name, flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
