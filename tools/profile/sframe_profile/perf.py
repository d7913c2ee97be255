# SPDX-License-Identifier: GPL-2.0
"""Run sframe-perf."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from . import Failure, reader

_PERF = "sframe-perf"
# How often perf is made to empty its buffers. Only then do we learn of a new
# file, which must be opened before its container ends.
_FLUSH_SECONDS = 0.2
# A sample in the kernel gets its user stack when the task leaves it, so perf
# goes on for this long after a profile's end.
_OVERRUN_SECONDS = 0.2
_PIPE_BYTES = 1 << 20


class _Perf(subprocess.Popen[bytes]):
    """What it prints on stderr is shown only if it fails."""

    def __init__(self, *arguments: str | Path, **options: Any) -> None:
        if not shutil.which(_PERF):
            raise Failure(f"{_PERF} is not on PATH; install it")
        self.log = tempfile.TemporaryFile()
        super().__init__([_PERF, *arguments], stderr=self.log, **options)

    def failure(self) -> Failure:
        status = self.wait()
        self.log.seek(0)
        lines = self.log.read().decode(errors="backslashreplace").splitlines()
        return Failure("\n".join(
            line for line in lines
            if line.strip() and not line.startswith("[ perf record:"))
            or f"{_PERF} ended with status {status}")


def _start_stacks(*arguments: str | Path, **options: Any) -> _Perf:
    # In a session of its own, Ctrl-C does not reach it.
    return _Perf("stacks", *arguments, stdout=subprocess.PIPE,
                 start_new_session=True, **options)


def _messages(stacks: _Perf) -> Iterator[reader.Message]:
    assert stacks.stdout
    with stacks.stdout:
        yield from reader.read(line.decode() for line in stacks.stdout)


def read_file(path: Path, *options: str) -> Iterator[reader.Message]:
    stacks = _start_stacks("--input", path.absolute(), "--force", *options)
    try:
        yield from _messages(stacks)
        if stacks.wait():
            raise stacks.failure()
    finally:
        stacks.kill()


def join_call_chains(source: Path, destination: Path) -> None:
    inject = _Perf("inject", "--join-callchains", "--build-ids", "--force",
                   "--input", source.absolute(),
                   "--output", destination.absolute())
    if inject.wait():
        raise inject.failure()


@dataclass(frozen=True)
class Target:
    frequency: int
    off_cpu: bool = False
    pids: str = ""
    whole_machine: bool = False
    cgroup: str = ""
    command: Sequence[str] = ()
    native: bool = False

    def record_options(self) -> list[str]:
        options = ["--call-graph=sframe", "--clockid=monotonic"]
        if not self.native:
            options += ["--runtime-frames"]
        if self.off_cpu:
            options += ["--event=context-switches", "--count=1",
                        "--switch-events"]
            # Only root may lock that much.
            options += ["--mmap-pages=4M"] if os.geteuid() == 0 else []
        else:
            options += ["--event=cpu-clock", f"--freq={self.frequency}"]
        if self.whole_machine or self.cgroup:
            options += ["--all-cpus", "--all-cgroups"]
        else:
            # To name BPF programs, perf would take a second longer.
            options += ["--no-bpf-event"]
        if self.cgroup:
            options += [f"--cgroup={self.cgroup}"]
        if self.pids:
            options += [f"--pid={self.pids}"]
        return options


def _widen(pipe: IO[bytes] | None) -> IO[bytes]:
    assert pipe
    # A user's pipes have a quota, and a narrow one works too.
    with contextlib.suppress(PermissionError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return pipe


class Recording:
    """perf record | perf stacks. No sample is stored, except in a copy."""

    def __init__(self, target: Target, *options: str,
                 copy: Path | None = None) -> None:
        self._is_over = threading.Event()
        self._was_stopped = False
        self._has_command = bool(target.command)
        self._tee = None
        with contextlib.ExitStack() as theirs:
            def pass_on(descriptor: int) -> int:
                theirs.callback(os.close, descriptor)
                return descriptor

            pings, ping_end = os.pipe()
            passed = [pass_on(pings)]
            extra = [f"--control=fd:{pings}"]
            if target.command:
                passed += [pass_on(os.dup(1)), pass_on(os.dup(2))]
                extra += [f"--workload-output={passed[1]},{passed[2]}",
                          "--", *target.command]
            # Ctrl-C would end it too early, but a command needs the terminal.
            self._record = _Perf(
                "record", "--output=-", *target.record_options(), *extra,
                stdout=subprocess.PIPE, pass_fds=passed,
                start_new_session=not target.command)
            stream = theirs.enter_context(_widen(self._record.stdout))
            if copy:
                self._tee = subprocess.Popen(
                    ["tee", copy.absolute()], stdin=stream,
                    stdout=subprocess.PIPE, start_new_session=True)
                stream = theirs.enter_context(_widen(self._tee.stdout))

            commands, command_end = os.pipe()
            self._commands = open(command_end, "wb", buffering=0)
            self._stacks = _start_stacks(
                "--input=-", f"--control={commands}", *options,
                *(["--sleepers"] if target.off_cpu and target.pids else []),
                stdin=stream, pass_fds=[pass_on(commands)])
        threading.Thread(target=self._keep_flushing, args=[ping_end],
                         daemon=True).start()

    def _keep_flushing(self, descriptor: int) -> None:
        with open(descriptor, "wb", buffering=0) as pings, \
                contextlib.suppress(BrokenPipeError):
            while not self._is_over.wait(_FLUSH_SECONDS):
                pings.write(b"ping\n")

    def _tell(self, command: str, moment: int) -> None:
        # messages() reports why it has ended.
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._commands.write(f"{command} {moment}\n".encode())

    def cut(self, moment: int) -> None:
        """Have a profile end at this time.monotonic_ns(), and one begin."""
        self._tell("cut", moment)

    def stop(self, overrun: float = _OVERRUN_SECONDS) -> None:
        if not self._was_stopped:
            self._was_stopped = True
            self._tell("end", time.monotonic_ns())
            time.sleep(overrun)
            self._record.send_signal(signal.SIGINT)

    def kill(self) -> None:
        """For one whose last profile nobody wants. Naming may be stuck."""
        self.stop(overrun=0)
        self._stacks.kill()

    def messages(self) -> Iterator[reader.Message]:
        """They end with the recording."""
        has_started = False
        try:
            for message in _messages(self._stacks):
                has_started |= isinstance(message, reader.Started)
                yield message
            if not has_started and self._was_stopped:
                raise Failure("interrupted before the recording had begun")
            if not has_started:
                raise self._record.failure()
            if self._stacks.wait():
                raise self._stacks.failure()
            if self._tee and self._tee.wait():
                raise Failure("the recording could not be stored")
            if self._record.wait() and not (self._has_command
                                            or self._was_stopped):
                raise self._record.failure()
        finally:
            self._is_over.set()
            self._stacks.kill()
            self._record.terminate()
            self._commands.close()
            self._stacks.wait()
            self._record.wait()

    @property
    def command_status(self) -> int:
        """As a shell gives it; 0 if it was we who ended the command."""
        status = 0 if self._was_stopped else self._record.returncode
        return status if status >= 0 else 128 - status
