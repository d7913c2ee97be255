# SPDX-License-Identifier: GPL-2.0
"""Put x86-64 "readelf --sframe" into the notation of "check_file rows"."""

import re

_FUNCTION = re.compile(r"func idx .* pc = 0x(\w+), size = (\d+) bytes"
                       r'(?:, attr = "(\w+)")?\n *STARTPC(\[m\])?.*'
                       r"((?:\n +[0-9a-f]{16} .*)*)")
_UNCHANGED_FP = "r6+0"
_FIXED_RA = "(c-8)"


def _formula(text, default=None):
    if text in ("u", "U", "f"):
        return default
    if text.startswith("c"):
        return f"({text})"
    return text.replace("sp", "r7").replace("fp", "r6")


def rows(dump):
    """Yield a line for each function and for each of its rows."""
    for start, size, attributes, stubs, lines in _FUNCTION.findall(dump):
        yield (f"function {start} {size}" + " stubs" * bool(stubs) +
               " signal" * ("S" in attributes) +
               " flexible" * ("F" in attributes))
        for line in lines.strip().splitlines():
            address, *columns = line.split()
            if columns == ["RA", "undefined"]:
                yield f"{int(address, 16):x} root"
            else:
                cfa, fp, ra = columns
                yield (f"{int(address, 16):x} {_formula(cfa)} "
                       f"{_formula(fp, _UNCHANGED_FP)} "
                       f"{_formula(ra, _FIXED_RA)}")
