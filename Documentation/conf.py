# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings, and the kernel-doc directive of api.rst."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.parsers.rst import directives
from docutils.statemachine import StringList
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

_TOP = Path(__file__).resolve().parents[1]

project = "unwind_user"
author = "The unwind_user project"
release = version = re.findall(
    r'"(.*)"', (_TOP / "include/unwind_user/version.h").read_text())[0]

highlight_language = "none"
html_show_copyright = False
man_make_section_directory = False
# Or "--" in prose would become a dash.
smartquotes = False

man_pages: list[tuple[str, str, str, list[str], int]] = [
    ("perf", "sframe-perf", "perf with --call-graph sframe", [], 1),
    ("profile", "sframe-profile",
     "flame graphs and profiles with whole stacks", [], 1),
    ("library", "unwind_user_backtrace",
     "list the callers of the calling thread", [], 3),
    ("module", "unwind_user",
     "kernel module for whole user stacks without frame pointers", [], 7),
    ("unwindctl", "unwindctl",
     "inspect and make the tables of the unwind_user module", [], 8),
]


class KernelDoc(SphinxDirective):
    """A file's comments, by the kernel's script, which KERNELDOC names."""

    required_arguments = 1
    option_spec = {"export": directives.flag}

    def run(self) -> list[nodes.Node]:
        # No manual page has them, so packages build without the script.
        if self.env.app.builder.name == "man":
            return []

        text = subprocess.check_output(
            [os.environ["KERNELDOC"], "-rst", "-Werror", "-sphinx-version",
             "5.3.0", *(f"-{option}" for option in self.options),
             _TOP / self.arguments[0]], text=True)
        parent = nodes.container()
        lines: Any = StringList(text.expandtabs().splitlines(),
                                self.arguments[0])
        self.state.nested_parse(lines, 0, parent)
        return list(parent.children)


def setup(app: Sphinx) -> None:
    app.add_directive("kernel-doc", KernelDoc)
