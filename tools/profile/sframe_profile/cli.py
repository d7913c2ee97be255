# SPDX-License-Identifier: GPL-2.0
"""Record or convert once, and write the files."""

import contextlib
import os
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import (Failure, options, outputs, perf, progress, reader, summary,
               tables)
from .profile import Profile

_STAGES = {"samples": "reading samples", "names": "finding names"}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _say(text: str) -> None:
    print(f"sframe-profile: {text}", file=sys.stderr)


def _collect(messages: Iterable[reader.Message],
             display: progress.Display) -> Profile:
    profiles = []
    for message in messages:
        if isinstance(message, Profile):
            profiles.append(message)
        elif isinstance(message, reader.Progress):
            display.show(_STAGES[message.stage],
                         f"({100 * message.done // message.total}%)"
                         if message.total else f"({message.done})")
    return profiles[-1]


def _reader_options(given: Namespace) -> list[str]:
    return [*["--inline"] * given.inline, *["--off-cpu"] * given.off_cpu,
            *[f"--event={given.event}"] * bool(given.event)]


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt


def _record(given: Namespace, copy: Path | None,
            display: progress.Display) -> tuple[Profile, int]:
    """Also return the command's exit status."""
    target = perf.Target(given.frequency, given.off_cpu, given.pid or "",
                         given.all, given.cgroup or "", given.command,
                         given.native)
    display.show("making tables")
    tables.prepare(target)
    display.show("")
    recording = perf.Recording(target, *_reader_options(given), copy=copy)
    started_at = 0

    def stop(number: int, _: object) -> None:
        recording.stop()
        display.show("finishing")
        # Only a second Ctrl-C gives up; timeout(1) sends its signal twice.
        asked_at = time.monotonic()
        if number != signal.SIGALRM:
            signal.signal(number, lambda *_: _interrupt()
                          if time.monotonic() > asked_at + 1 else None)

    def messages() -> Iterator[reader.Message]:
        nonlocal started_at
        for message in recording.messages():
            if isinstance(message, reader.Started):
                started_at = time.time_ns()
                signal.setitimer(signal.ITIMER_REAL, given.duration or 0)
                # A command has the terminal to itself.
                if not given.command:
                    display.show("recording", "(Ctrl-C ends it)")
            yield message

    for number in (*_STOP_SIGNALS, signal.SIGALRM):
        signal.signal(number, stop)
    profile = _collect(messages(), display)
    signal.setitimer(signal.ITIMER_REAL, 0)
    profile.wall_clock_start = started_at
    return profile, recording.command_status


def _title(given: Namespace, profile: Profile) -> str:
    kind = {"cpu": "CPU", "off-cpu": "Off-CPU time"}.get(profile.kind,
                                                         profile.event)
    # Not the command's arguments: a picture gets passed around.
    subject = (given.input and given.input.name
               or given.pid and f"process {given.pid}"
               or given.cgroup and f"cgroup {given.cgroup}"
               or given.all and "the whole machine"
               or Path(given.command[0]).name)
    return f"{kind}: {subject}"


def _check_input(given: Namespace) -> None:
    # That of "record --threads" is a directory.
    os.close(os.open(given.input, os.O_RDONLY | os.O_NONBLOCK))
    for path in given.output:
        if path.exists() and given.input.samefile(path):
            raise Failure(f"{path} is the input")


def _run(given: Namespace) -> int:
    for path in given.output:
        outputs.check(path)
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)

    status, recording = 0, given.input
    with contextlib.ExitStack() as scratch, progress.Display() as display:
        if given.input:
            _check_input(given)
            profile = _collect(
                perf.read_file(given.input, *_reader_options(given)), display)
        else:
            for path in given.output:
                if outputs.ending(path) == ".data" and not recording:
                    recording = scratch.enter_context(
                        outputs.scratch_beside(path))
            profile, status = _record(given, recording, display)

        for path in given.output:
            display.show(f"writing {outputs.ending(path)}")
            outputs.write(path, profile, recording, _title(given, profile))
    _say(summary.line(profile))
    return status


def main() -> int:
    given = options.parse()
    try:
        if given.serve:
            # Importing an HTTP server takes a while.
            from . import server
            return server.serve(given)
        return _run(given)
    except Failure as failure:
        _say(str(failure))
    except ModuleNotFoundError as error:
        _say(f"this needs Python's module {error.name}")
    except OSError as error:
        _say(f"{error.filename}: {error.strerror}" if error.filename
             else str(error))
    except KeyboardInterrupt:
        _say("interrupted")
        return 128 + signal.SIGINT
    return 1
