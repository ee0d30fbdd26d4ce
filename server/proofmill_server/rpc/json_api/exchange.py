"""One HTTP request, as the thread that serves it sees it: its body, and the RPCs that are made for it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from itertools import chain
from typing import Any, TypeVar

from pydantic import ValidationError

from proofmill import Error, InvalidInput
from proofmill.v1 import data_pb2
from proofmill.v1.common_pb2 import Operand, Range, Result
from proofmill.wire import chunks
from proofmill.wire.limits import MAX_MESSAGE_BYTES
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.call import Bytes, Call
from proofmill_server.rpc.dispatcher import Dispatcher
from proofmill_server.rpc.json_api.endpoint import Download, Model
from proofmill_server.rpc.walking import operands_in

M = TypeVar("M", bound=Model)

MAX_BODY_BYTES = 64 << 20
"""The largest body that is held in memory. A file is passed on as it arrives, and may be larger."""
MAX_JSON_VALUES = 1 << 19

_INLINE_BYTES = 2 << 20
_PIECE_BYTES = 1 << 20
_RELEASE_SECONDS = 5


class Exchange:
    """A request's way to the dispatcher. It is closed once the response has been sent."""

    def __init__(
        self, dispatcher: Dispatcher, call: Call, headers: Mapping[str, str], receive: Callable[[], Iterator[bytes]]
    ) -> None:
        self.headers = headers
        self.has_buffer = False
        """Whether an operand has gone ahead of the call, to a worker."""
        self._dispatcher = dispatcher
        self._call = call
        self._receive = receive
        self._holds = ExitStack()

    def body(self) -> bytes:
        """Reads the whole body, which counts among the service's queued bytes while it arrives."""
        parts, size, call = [], 0, self._call
        _require_within(self._length() or 0)
        with self._dispatcher.receiving(call) as hold:
            call.waiting_since = time.monotonic()
            for part in self._receive():
                _require_within(size := size + len(part))
                hold(len(part))
                parts.append(part)
            call.waiting_since = None
        return b"".join(parts)

    def json(self, model: type[M]) -> M:
        text = self.body()
        if sum(map(text.count, b",[{")) > MAX_JSON_VALUES:
            raise InvalidInput(f"the body has more than {MAX_JSON_VALUES:,} values; split the batch", "LIMIT_EXCEEDED")
        return validated(lambda: model.model_validate_json(text.decode("utf-8-sig", "replace")), "the body")

    def file(self, *artifacts: str) -> tuple[bytes, Operand]:
        """Returns the body's first bytes, and the body as an operand for a call that also names these artifacts."""
        if (length := self._length()) is None or length <= _INLINE_BYTES:
            return (content := self.body()), Operand(data=content)
        head, pieces = b"", self.pieces()

        def remembering() -> Iterator[bytes]:
            nonlocal head
            for piece in pieces:
                head = head or piece
                yield piece

        handle = self._buffer(length, remembering(), artifacts)
        return head, Operand(buffer=Range(handle=handle, length=length))

    def pieces(self) -> Iterator[bytes]:
        """Yields the body as it arrives, in pieces that are worth a message each."""
        parts: list[bytes] = []
        for part in self._receive():
            parts.append(part)
            if sum(map(len, parts)) >= _PIECE_BYTES:
                yield b"".join(parts)
                parts.clear()
        yield b"".join(parts)

    def make_room(self, request: Any) -> None:
        """Moves a request's operands to a buffer, if a message cannot hold them."""
        if request.ByteSize() > _INLINE_BYTES and (inline := [each for each in operands_in(request) if each.data]):
            content, offset = memoryview(b"".join([each.data for each in inline])), 0
            pieces = (content[at : at + _PIECE_BYTES] for at in range(0, content.nbytes, _PIECE_BYTES))
            handle = self._buffer(content.nbytes, pieces, ())
            for operand in inline:
                operand.buffer.CopyFrom(Range(handle=handle, offset=offset, length=len(operand.data)))
                offset += operand.buffer.length
        if request.ByteSize() > MAX_MESSAGE_BYTES:
            raise InvalidInput("the request is too large for one call; split the batch", "LIMIT_EXCEEDED")

    def ask(self, rpc: str, request: Any) -> Any:
        """Makes a unary call."""
        return self._respond(rpc, iter([request.SerializeToString()]), self._call)

    def upload(self, rpc: str, first: Any) -> Any:
        """Makes a call whose stream is the body, after a first message."""
        data = (chunks.with_data(b"", first.DATA_FIELD_NUMBER, memoryview(piece)) for piece in self.pieces())
        last = type(first)(last=True).SerializeToString()
        return self._respond(rpc, chain([first.SerializeToString()], data, [last]), self._call)

    def download(self, result: Result) -> Download:
        """Returns the bytes of a result, wherever they are."""
        if not result.HasField("buffer"):
            return Download(result.count, [result.data])
        self._holds.callback(self._release, result.buffer)
        request = data_pb2.ReadRequest(buffer=Range(handle=result.buffer)).SerializeToString()
        messages = self._dispatcher.stream(METHODS["Data/Read"], iter([request]), self._call)
        return Download(result.count, map(chunks.unpack_read, self._holds.enter_context(closing(messages))))

    def close(self) -> None:
        self._holds.close()

    def _length(self) -> int | None:
        return int(self.headers["content-length"]) if "content-length" in self.headers else None

    def _buffer(self, nbytes: int, pieces: Iterator[Bytes], artifacts: tuple[str, ...]) -> str:
        request = data_pb2.AllocateRequest(size_bytes=nbytes, single_use=True, used_with=artifacts)
        handle: str = self.ask("Data/Allocate", request).handle
        self._holds.callback(self._release, handle)
        self.has_buffer = True

        def messages() -> Iterator[bytes]:
            offset = 0
            for piece in pieces:
                if piece:
                    yield chunks.pack_write(
                        chunks.Chunk(handle, offset, offset + len(piece) == nbytes, memoryview(piece))
                    )
                offset += len(piece)

        self._respond("Data/Write", messages(), self._call)
        return handle

    def _release(self, handle: str) -> None:
        request = data_pb2.ReleaseRequest(handles=[handle]).SerializeToString()
        with suppress(Error):
            self._respond("Data/Release", iter([request]), self._call.aside(_RELEASE_SECONDS))

    def _respond(self, rpc: str, messages: Iterator[Bytes], call: Call) -> Any:
        return METHODS[rpc].response.FromString(self._dispatcher.respond(METHODS[rpc], messages, call))


def validated(validate: Callable[[], M], what: str) -> M:
    try:
        return validate()
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"]).lstrip(".")
        problem = first["msg"].removeprefix("Value error, ")
        raise InvalidInput(f"{what}: {f'{place[:80]!r}: ' if place else ''}{problem}", "MALFORMED_REQUEST") from None


def _require_within(nbytes: int) -> None:
    if nbytes > MAX_BODY_BYTES:
        message = f"the body has more than {MAX_BODY_BYTES:,} bytes; split the batch, or give a file its Content-Length"
        raise InvalidInput(message, "LIMIT_EXCEEDED")
