"""The server of the JSON API, which runs uvicorn on a thread beside the gRPC server."""

import logging
import socket
import ssl
import threading
from collections.abc import Callable, Sequence
from functools import cache
from http import HTTPStatus
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from proofmill import NotFound
from proofmill_server.core.config import Settings
from proofmill_server.rpc.http_connections import MAX_CONNECTIONS
from proofmill_server.rpc.json_api import openapi
from proofmill_server.rpc.json_api.connection import Connection
from proofmill_server.rpc.json_api.endpoint import Endpoint
from proofmill_server.rpc.json_api.handler import Handler, refusal
from proofmill_server.rpc.json_api.jobs import JobRoutes
from proofmill_server.rpc.json_api.origins import Origins
from proofmill_server.rpc.reception import Reception
from proofmill_server.rpc.threads import CallThreads
from proofmill_server.security.guard import Guard

_SPARE_THREADS = 32  # for refusals
_LAST_RESPONSES_SECONDS = 2


class JsonPort:
    """Serves the endpoints, and their OpenAPI document, on a listening socket that frontends may share."""

    def __init__(
        self,
        endpoints: Sequence[Endpoint],
        listener: socket.socket,
        settings: Settings,
        guard: Guard,
        reception: Reception,
    ) -> None:
        self._stall_seconds = settings.stall_seconds
        self._threads = CallThreads(sum(reception.dispatcher.limits.places.values()) + _SPARE_THREADS)
        app = _application(endpoints, reception, self._threads)
        tls = guard.server_context()
        # It would log each malformed request, which anyone can send.
        logging.getLogger("uvicorn").setLevel(logging.ERROR)
        config = uvicorn.Config(
            Origins(app, settings.http_origins, is_private=not (settings.tokens or settings.insecure)),
            http=Connection,
            ws="none",
            lifespan="off",
            loop="asyncio",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=MAX_CONNECTIONS,
            timeout_keep_alive=int(settings.stall_seconds) + 1,
            timeout_graceful_shutdown=_LAST_RESPONSES_SECONDS,
            callback_notify=self._hang_up_on_idle,
            timeout_notify=0,
            ssl_context_factory=(lambda config, default: _Rotating(tls)) if tls else None,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], name="json", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop_listening(self) -> None:
        for server in getattr(self._server, "servers", ()):
            server.get_loop().call_soon_threadsafe(server.close)

    def hang_up(self) -> None:
        """Ends every connection, once the responses that have been written have had a moment to go out."""
        self._server.should_exit = True
        self._thread.join()

    async def _hang_up_on_idle(self) -> None:
        for connection in list(self._server.server_state.connections):
            if isinstance(connection, Connection):
                connection.hang_up_if_idle(self._stall_seconds)


class _Rotating(ssl.SSLContext):
    """A context that gives each new connection the current certificate."""

    _current: Callable[[], ssl.SSLContext]

    def __new__(cls, current: Callable[[], ssl.SSLContext]) -> "_Rotating":
        context = super().__new__(cls, ssl.PROTOCOL_TLS_SERVER)
        context._current = current
        return context

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        return self._current().wrap_bio(*arguments, **options)


def _application(endpoints: Sequence[Endpoint], reception: Reception, threads: CallThreads) -> Starlette:
    job_routes = JobRoutes(endpoints)
    endpoints = [*endpoints, *job_routes.endpoints()]
    document = cache(lambda: JSONResponse(openapi.document(endpoints)).body)

    async def describe(request: Request) -> Response:
        return Response(document(), media_type="application/json")

    async def unknown(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        missing = NotFound(f"there is no such route for {request.method}; see /openapi.json", "METHOD_NOT_FOUND")
        return refusal(missing, HTTPStatus(error.status_code))

    routes = [Route(e.path, Handler(e, job_routes, reception, threads), methods=[e.verb]) for e in endpoints]
    app = Starlette(routes=[*routes, Route("/openapi.json", describe)], exception_handlers={HTTPException: unknown})
    app.router.redirect_slashes = False
    return app
