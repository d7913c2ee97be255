# SPDX-License-Identifier: GPL-2.0
"""Print each box of a flame graph: its row, its percent of the whole width
and its name. Fail if the SVG is malformed, or if a name has become markup or
code.
"""

import re
import sys
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"
ONE_STRING_ARGUMENT = re.compile(r"s\('([^'\\]|\\x[0-9a-f]{2})*'\)")

picture = ElementTree.parse(sys.argv[1])
assert len(picture.findall(f".//{SVG}script")) == 1

boxes = []
for group in picture.iter(f"{SVG}g"):
    title, rectangle, label = group
    assert len(title) == len(label) == 0
    assert ONE_STRING_ARGUMENT.fullmatch(group.get("onmouseover"))
    boxes.append((float(rectangle.get("y")), float(rectangle.get("width")),
                  title.text.rpartition(" (")[0]))

rows = sorted({y for y, _, _ in boxes}, reverse=True)
whole = max(width for _, width, _ in boxes)
for y, width, name in sorted(boxes, reverse=True):
    print(rows.index(y), round(100 * width / whole), name)
