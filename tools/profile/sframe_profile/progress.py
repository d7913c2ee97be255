# SPDX-License-Identifier: GPL-2.0
"""Show that long work goes on."""

import sys
import threading
import time

_TERMINAL_SECONDS = 0.5
_LOG_SECONDS = 5


class Display:
    """One line that changes on a terminal; elsewhere a line now and then."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._stage = self._detail = ""
        self._since = 0.0
        self._is_shown = False
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> "Display":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_closed.set()
        self._thread.join()
        if self._is_shown:
            sys.stderr.write("\r\033[K")

    def show(self, stage: str, detail: str = "") -> None:
        """With no stage, show nothing."""
        if stage != self._stage:
            self._since = time.monotonic()
        self._stage, self._detail = stage, detail

    def _run(self) -> None:
        interval = _TERMINAL_SECONDS if self._on_terminal else _LOG_SECONDS
        while not self._is_closed.wait(interval):
            text = (f"sframe-profile: {self._stage}, "
                    f"{time.monotonic() - self._since:.0f} s {self._detail}")
            if self._stage and self._on_terminal:
                sys.stderr.write(f"\r\033[K{text}")
                self._is_shown = True
            elif self._stage:
                sys.stderr.write(text.rstrip() + "\n")
            sys.stderr.flush()
