# SPDX-License-Identifier: GPL-2.0
"""Profiles of the whole machine, cut out of one recording.

Starting perf and reading symbols costs more than many seconds of sampling. So
requests share a recording, and it goes on for a while after the last one.
"""

import asyncio
import dataclasses
import threading
import time
from collections.abc import Sequence

from . import Failure, perf, reader
from .profile import Profile

# Longer than scrapers pause between two requests.
_LINGER_SECONDS = 20
# perf never forgets a file, so its memory is given back this often.
_LIFETIME_SECONDS = 900
# Past a profile's end, for tables and names. Then the recording is stuck.
PATIENCE_SECONDS = 300


class _SharedRecording:
    """All but _read() runs in the event loop."""

    def __init__(self, target: perf.Target, options: Sequence[str]) -> None:
        self._loop = asyncio.get_running_loop()
        self._recording = perf.Recording(target, *options)
        self._expires = time.monotonic() + _LIFETIME_SECONDS
        self._requests: list[asyncio.Queue[reader.Message | Failure]] = []
        self._has_started = False
        self._stopper: asyncio.TimerHandle | None = None
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        failure = Failure("the recording has ended")
        try:
            for message in self._recording.messages():
                self._loop.call_soon_threadsafe(self._share, message)
        except Failure as error:
            failure = error
        finally:
            self._expires = 0
            self._loop.call_soon_threadsafe(self._share, failure)

    def _share(self, message: reader.Message | Failure) -> None:
        self._has_started |= isinstance(message, reader.Started)
        for request in self._requests:
            request.put_nowait(message)

    def takes_requests(self) -> bool:
        return time.monotonic() < self._expires

    def stop(self) -> None:
        self._expires = 0
        self._recording.kill()

    async def _collect(self, request: asyncio.Queue[reader.Message | Failure],
                       seconds: int) -> Profile:
        async def next_message() -> reader.Message:
            if isinstance(message := await request.get(), Failure):
                raise message
            return message

        while not self._has_started:
            await next_message()
        start, wall_clock = time.monotonic_ns(), time.time_ns()
        end = start + seconds * 10**9
        self._recording.cut(start)
        self._recording.cut(end)

        # Other requests cut it into more parts.
        whole = None
        while not whole or whole.end < end:
            part = await next_message()
            if isinstance(part, Profile) and part.end > start:
                whole = whole or dataclasses.replace(
                    part, stacks=[], lost=0, wall_clock_start=wall_clock)
                whole.extend(part)
        return whole

    async def profile(self, seconds: int) -> Profile:
        request: asyncio.Queue[reader.Message | Failure] = asyncio.Queue()
        self._requests.append(request)
        if self._stopper:
            self._stopper.cancel()
        deadline = time.monotonic() + seconds + PATIENCE_SECONDS
        try:
            return await self._collect(request, seconds)
        finally:
            self._requests.remove(request)
            if time.monotonic() >= deadline:
                self._expires = 0
            if not self._requests:
                self._stopper = self._loop.call_later(
                    _LINGER_SECONDS * self.takes_requests(), self.stop)


class Sampler:
    def __init__(self, frequency: int, inline: bool, native: bool) -> None:
        self._target = perf.Target(frequency, whole_machine=True,
                                   native=native)
        self._options = ["--inline"] * inline
        self._current: _SharedRecording | None = None

    async def profile(self, seconds: int) -> Profile:
        if not self._current or not self._current.takes_requests():
            self._current = _SharedRecording(self._target, self._options)
        return await self._current.profile(seconds)
