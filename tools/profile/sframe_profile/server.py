# SPDX-License-Identifier: GPL-2.0
"""--serve: pprof as Go's net/http/pprof gives it, and Prometheus's metrics."""

import asyncio
import gc
import hmac
import logging
import signal
import ssl
from argparse import Namespace
from collections.abc import Awaitable, Callable
from http import HTTPStatus

import prometheus_client
from aiohttp import BasicAuth, web

from . import Failure, metrics, pprof, sampler, secret
from .profile import Profile

_DEFAULT_SECONDS = 30
_WARM_UP_SECONDS = 30

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_log = logging.getLogger("sframe-profile")


def _refusal(status: HTTPStatus, text: str, **headers: str) -> web.Response:
    # go tool pprof shows the text only if it sees the first header.
    return web.Response(status=status, text=text + "\n", headers={
        "X-Go-Pprof": "1", "X-Content-Type-Options": "nosniff", **headers})


def _token_of(request: web.Request) -> str:
    """go tool pprof sets no header, but sends the password of a URL."""
    header = request.headers.get("Authorization", "")
    scheme, _, rest = header.partition(" ")
    if scheme.lower() == "bearer":
        return str(rest.strip())
    try:
        return str(BasicAuth.decode(header).password)
    except ValueError:
        return ""


def _seconds_of(request: web.Request) -> int:
    """Like Go, take the default for whatever is not a positive integer."""
    try:
        return max(int(request.query.get("seconds", "")), 0)
    except ValueError:
        return 0


class _Server:
    def __init__(self, given: Namespace) -> None:
        self._token = secret.load(given.token_file)
        self._max_seconds: int = given.max_seconds
        self._slots = asyncio.Semaphore(given.max_requests)
        self._sampler = sampler.Sampler(given.frequency, given.inline,
                                        given.native)
        self._registry = metrics.registry()

    async def warm_up(self) -> None:
        """The first profile waits for tables, longer than a client would."""
        try:
            await asyncio.wait_for(self._sampler.profile(1), _WARM_UP_SECONDS)
        except Failure as failure:
            _log.error("%s", failure)
        except asyncio.TimeoutError:
            pass

    def application(self) -> web.Application:
        @web.middleware
        async def authorize(request: web.Request,
                            handler: _Handler) -> web.StreamResponse:
            offered = _token_of(request).encode(errors="replace")
            if hmac.compare_digest(offered, self._token):
                return await handler(request)
            return _refusal(HTTPStatus.UNAUTHORIZED,
                            "Give the token as a bearer token or a password.",
                            **{"WWW-Authenticate": "Bearer"})

        application = web.Application(middlewares=[authorize])
        application.add_routes([
            web.get("/debug/pprof/profile", self._profile, allow_head=False),
            web.get("/metrics", self._metrics)])
        return application

    async def _metrics(self, _: web.Request) -> web.Response:
        return web.Response(
            body=prometheus_client.generate_latest(self._registry),
            headers={"Content-Type": prometheus_client.CONTENT_TYPE_LATEST})

    async def _sample(self, request: web.Request, seconds: int) -> Profile:
        """A client that has left gives up its slot."""
        work = asyncio.ensure_future(self._sampler.profile(seconds))
        try:
            for _ in range(seconds + sampler.PATIENCE_SECONDS + 1):
                if (await asyncio.wait([work], timeout=1))[0]:
                    return work.result()
                if not request.transport or request.transport.is_closing():
                    raise Failure("the client has left")
            raise Failure("perf gave no profile in time")
        finally:
            work.cancel()

    async def _profile(self, request: web.Request) -> web.Response:
        seconds = (_seconds_of(request)
                   or min(_DEFAULT_SECONDS, self._max_seconds))
        if seconds > self._max_seconds:
            return _refusal(HTTPStatus.BAD_REQUEST, "A profile may last "
                            f"{self._max_seconds} seconds at most.")
        if self._slots.locked():
            return _refusal(HTTPStatus.TOO_MANY_REQUESTS,
                            "Too many profiles are being taken.")

        async with self._slots:
            try:
                profile = await self._sample(request, seconds)
            except (Failure, OSError) as failure:
                _log.error("%s", failure)
                return _refusal(HTTPStatus.INTERNAL_SERVER_ERROR,
                                f"Could not take a profile: {failure}")
            body = await asyncio.to_thread(pprof.encode, profile)
        if profile.lost:
            _log.warning("%d records were lost", profile.lost)
        return web.Response(
            body=body, content_type="application/octet-stream", headers={
                "Content-Disposition": 'attachment; filename="profile"',
                "X-Content-Type-Options": "nosniff"})


def _tls_context(given: Namespace) -> ssl.SSLContext | None:
    if not given.tls:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(given.tls)
    except OSError as error:
        raise Failure(f"{given.tls} gives no key and certificate: {error}"
                      ) from None
    return context


async def _serve(given: Namespace) -> None:
    server, tls = _Server(given), _tls_context(given)
    await server.warm_up()
    # A profile has many objects, and no cycles to collect.
    gc.freeze()
    gc.set_threshold(100_000)

    ending = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, ending.set)
    runner = web.AppRunner(server.application(), access_log=None)
    await runner.setup()
    await web.TCPSite(runner, *given.listen, ssl_context=tls).start()
    for host, port, *_ in runner.addresses:
        _log.info("listening on %s:%d; the token is in %s",
                  f"[{host}]" if ":" in host else host, port, given.token_file)
    # perf ends by itself when its pipes from us close.
    await ending.wait()


def serve(given: Namespace) -> int:
    logging.basicConfig(format="sframe-profile: %(message)s",
                        level=logging.INFO)
    asyncio.run(_serve(given))
    return 0
