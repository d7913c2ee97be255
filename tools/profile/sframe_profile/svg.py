# SPDX-License-Identifier: GPL-2.0
"""A flame graph, drawn by Brendan Gregg's flamegraph.pl.

That script changes some characters of a name, and copies others into
JavaScript as they are. So it gets stand-ins for them, from a private use area,
which are replaced in what it writes.
"""

import html
import os
import subprocess
from pathlib import Path

from . import Failure, folded
from .profile import Profile

_RENDERER = Path(os.environ.get(
    "FLAMEGRAPH", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"))

_SPECIAL = " ;<>&\"'\\"
_STAND_INS = {ord(character): 0xe000 + ord(character)
              for character in _SPECIAL}
_AS_XML = {0xe000 + ord(character): html.escape(character)
           for character in _SPECIAL}
_AS_JAVASCRIPT = {0xe000 + ord(character): f"\\x{ord(character):02x}"
                  for character in _SPECIAL}

# Debian's copy is old. Its search sees a name only up to its first space, and
# its zoom drops the first brackets of a name in place of the count's.
_REPAIRS = {
    'func = func.replace(/ .*/, "");':
        r'func = find_child(e, "title").textContent.replace(/ \([^(]*$/, "");',
    r'.textContent.replace(/\([^(]*\)/,"")':
        r'.textContent.replace(/ \([^(]*$/, "")',
}

_EMPTY = ('<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="40">'
          '<text x="10" y="25">The profile has no samples.</text></svg>\n')


def check() -> None:
    if not _RENDERER.exists():
        raise Failure(f"{_RENDERER} is missing. Install libdevel-nytprof-perl,"
                      " or set FLAMEGRAPH to the path of flamegraph.pl")


def _escape(name: str) -> str:
    return folded.printable(name).translate(_STAND_INS)


def _restore(line: str) -> str:
    return line.translate(_AS_JAVASCRIPT if line.startswith("<g ")
                          else _AS_XML)


def write(profile: Profile, path: Path, title: str) -> None:
    if not profile.stacks:
        path.write_text(_EMPTY)
        return

    options = ["--colors=io", "--countname=us"] if profile.is_off_cpu else []
    # Without -CSA it would shorten a name in the middle of a character.
    drawing = subprocess.run(
        ["perl", "-CSA", _RENDERER, "--hash", *options,
         b"--title=" + _escape(title).encode()],
        input="".join(folded.lines(profile, _escape)), capture_output=True,
        encoding="utf-8")
    if drawing.returncode:
        raise Failure(f"{_RENDERER} failed: {drawing.stderr.strip()}")

    text = drawing.stdout
    for wrong, right in _REPAIRS.items():
        text = text.replace(wrong, right, 1)
    path.write_text("\n".join(map(_restore, text.split("\n"))),
                    encoding="utf-8")
