"""Keeps web pages from calling the API, unless their origins are listed.

CORS alone only hides the response: a browser still sends a simple POST, which a service without tokens would serve.
"""

from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from proofmill import PermissionDenied
from proofmill_server.rpc.json_api.handler import refusal
from proofmill_server.security.guard import is_loopback


class Origins:
    """The middleware that refuses other origins, and answers the preflights of those that are listed.

    With `is_private`, the service trusts whoever reaches it on loopback. A page could then have its own name resolve to
    that address, and so the name must be one of this host's own or of a listed origin.
    """

    def __init__(self, app: ASGIApp, origins: Sequence[str], *, is_private: bool) -> None:
        self._origins = origins
        self._hosts = {urlsplit(origin).netloc for origin in origins}
        self._is_private = is_private
        self._app = CORSMiddleware(
            app,
            allow_origins=origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Location", "Retry-After", "X-Request-Id"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp = self._app
        if stranger := self._stranger(Headers(scope=scope)):
            message = f"calls from {stranger[:100]!r} are off; list its origin in PROOFMILL_HTTP_ORIGINS"
            app = refusal(PermissionDenied(message, "ORIGIN_NOT_ALLOWED"), HTTPStatus.FORBIDDEN)
        await app(scope, receive, send)

    def _stranger(self, headers: Headers) -> str | None:
        if "*" in self._origins:
            return None
        if (origin := headers.get("origin")) is not None and origin not in self._origins:
            return origin or "null"
        host = headers.get("host", "localhost")
        is_own = is_loopback(host) or is_loopback(f"{host}:80") or host in self._hosts
        return host if self._is_private and not is_own else None
