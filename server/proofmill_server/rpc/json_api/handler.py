"""Serves one route: each request goes to a thread, which reads, calls and answers through the event loop."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from http import HTTPStatus
from typing import Any, TypeVar

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from proofmill import Cancelled, Error, InvalidInput, Unauthenticated, Unavailable
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.failures import public
from proofmill_server.rpc.accounting import accounted
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.call import Call
from proofmill_server.rpc.call_port import timeout_of
from proofmill_server.rpc.http_server import status_of
from proofmill_server.rpc.json_api import jobs
from proofmill_server.rpc.json_api.connection import Connection
from proofmill_server.rpc.json_api.endpoint import Download, Endpoint, Failure, Model, Refusal
from proofmill_server.rpc.json_api.exchange import Exchange, validated
from proofmill_server.rpc.reception import Reception

T = TypeVar("T")

_RETRY_SECONDS = 0.1


class Handler:
    """The ASGI application of one endpoint."""

    def __init__(self, endpoint: Endpoint, job_routes: jobs.JobRoutes, reception: Reception, threads: Executor) -> None:
        self._endpoint = endpoint
        self._job_routes = job_routes
        self._reception = reception
        self._threads = threads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, connection = Request(scope), scope["state"]["connection"]
        call = Call(CallBudget(), connection.peer, connection.hang_up)
        try:
            with connection.gone.on_cancel(lambda error: call.cancel()):
                client = _Client(asyncio.get_running_loop(), receive, send)
                answered = self._threads.submit(self._answer, request, client, connection, call)
                if response := await asyncio.wrap_future(answered):
                    response.headers["X-Request-Id"] = call.request_id
                    await response(scope, receive, send)
        finally:
            self._reception.gate.leave(call)

    def _answer(self, request: Request, client: "_Client", connection: Connection, call: Call) -> Response | None:
        """Returns the response, unless it was a file and has been sent."""
        reception, headers = self._reception, request.headers
        with closing(exchange := Exchange(reception.dispatcher, call, headers, client.body)):
            try:
                reception.identify(self._endpoint.rpc, headers, call)
                with connection.serving():
                    answer = self._call(request, exchange, call)
                    if not isinstance(answer, Download):
                        return _response(answer, request)
                    client.send_file(answer, call.request_id)
            except Exception as cause:
                if not client.has_started:
                    return refusal(_retryable(reception.error_for(cause, call), exchange))
                connection.hang_up()  # so that the client sees that the file is cut short
        return None

    def _call(self, request: Request, exchange: Exchange, call: Call) -> Model | Download:
        endpoint, headers = self._endpoint, request.headers
        call.budget.deadline = time.monotonic() + timeout_of(headers)
        is_job = jobs.wants_job(endpoint, headers)
        self._reception.enter(rpc := "Jobs/SubmitJob" if is_job else endpoint.rpc, call)
        try:
            _require_plain_body(headers)
            given = {**request.query_params, **request.path_params}
            parameters = validated(lambda: endpoint.parameters.model_validate(given), "the query")
            exchange.make_room(message := endpoint.request(parameters, exchange))
        except Exception as cause:
            with accounted(rpc, call, is_operation=True):
                raise public(cause) from None
        if is_job:
            return self._job_routes.render(exchange.ask(rpc, jobs.submission(endpoint, message, headers)), exchange)
        make_call = exchange.upload if METHODS[rpc].descriptor.client_streaming else exchange.ask
        return endpoint.render(make_call(rpc, message), exchange)


class _Client:
    """The far end of a request, for a thread other than the event loop's."""

    def __init__(self, loop: asyncio.AbstractEventLoop, receive: Receive, send: Send) -> None:
        self.has_started = False
        self._loop, self._receive, self._send = loop, receive, send

    def body(self) -> Iterator[bytes]:
        has_more = True
        while has_more:
            if (message := self._await(self._receive))["type"] == "http.disconnect":
                raise Cancelled("the client went away")
            has_more = message["more_body"]
            yield message["body"]

    def send_file(self, file: Download, request_id: str) -> None:
        headers = {
            "content-type": "application/octet-stream",
            "content-length": file.nbytes,
            "x-request-id": request_id,
        }
        spelled = [(name.encode(), str(value).encode()) for name, value in headers.items()]
        self.has_started = True
        self._put({"type": "http.response.start", "status": HTTPStatus.OK, "headers": spelled})
        for piece in file.pieces:
            self._put({"type": "http.response.body", "body": bytes(piece), "more_body": True})
        self._put({"type": "http.response.body"})

    def _put(self, message: Message) -> None:
        self._await(lambda: self._send(message))

    def _await(self, start: Callable[[], Any]) -> Any:
        work: Coroutine[Any, Any, Any] = start()
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


def refusal(error: Error, status: HTTPStatus | None = None) -> Response:
    """Returns the response that carries an error."""
    headers = {} if error.retry_after is None else {"Retry-After": str(math.ceil(error.retry_after))}
    if isinstance(error, Unauthenticated):
        headers["WWW-Authenticate"] = "Bearer"
    return _json(Refusal(error=Failure.of(error)), status or status_of(error), headers)


def _response(answer: Model, request: Request) -> Response:
    if isinstance(answer, jobs.Job) and "job" not in request.path_params:
        return _json(answer, HTTPStatus.ACCEPTED, {"Location": f"/v1/{answer.name}"})
    return _json(answer, HTTPStatus.OK, {})


def _json(answer: Model, status: HTTPStatus, headers: Mapping[str, str]) -> Response:
    text = answer.model_dump_json(by_alias=True, exclude_none=True) + "\n"
    return Response(text, status, {**headers, "Cache-Control": "no-store"}, "application/json")


def _retryable(error: Error, exchange: Exchange) -> Error:
    """Words the loss of a buffer for a caller who never saw its handle."""
    if exchange.has_buffer and error.reason == "HANDLE_LOST":
        message = "the worker that had the body has stopped; send it again"
        return Unavailable(message, "WORKER_LOST", retry_after=_RETRY_SECONDS, metadata=error.metadata)
    return error


def _require_plain_body(headers: Mapping[str, str]) -> None:
    if headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidInput(
            "the body is a form; send the file itself, as `curl --data-binary` does", "MALFORMED_REQUEST"
        )
    if headers.get("content-encoding", "identity").lower() != "identity":
        raise InvalidInput("the body has a Content-Encoding; send it uncompressed", "MALFORMED_REQUEST")
