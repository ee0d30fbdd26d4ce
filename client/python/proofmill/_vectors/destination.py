"""Where an operation's resulting vector goes: back to the caller, into an array, or nowhere but the device."""

from typing import Any, TypedDict

from google.protobuf.message import Message

from proofmill._core.arguments import lease_duration, require_known
from proofmill._core.arrays import NDArray, is_array, np
from proofmill._core.catalog import Spec
from proofmill._errors import InvalidInput
from proofmill._transport import buffers
from proofmill._transport.call import Call
from proofmill._values.encodings import Encoding, element_bytes
from proofmill._values.execution import Execution
from proofmill._values.sources import Packed, Remote, Source
from proofmill.v1 import common_pb2 as pb
from proofmill.wire.names import ENCODINGS


class Options(TypedDict, total=False):
    """The keyword arguments of every operation that returns a vector of elements or points."""

    encoding: Encoding
    """The encoding of the operands that are bytes or arrays. The default is "le"."""
    result_encoding: Encoding
    """The encoding of the result. The default is `encoding`."""
    keep: bool
    """Whether the result stays on the device."""
    lease: float | None
    """How many seconds a kept result lasts unused. The default is 10 minutes."""
    out: NDArray[Any]
    """A contiguous array whose first bytes take the result. The service writes straight into a shared one."""
    timeout: float | None


class Destination:
    """Fills in a request's `output`, and later collects what the response says of it."""

    def __init__(self, call: Call, spec: Spec, options: Options, output: pb.Output) -> None:
        require_known(options, Options)
        self._call = call
        self._spec = spec
        self._encoding = options.get("result_encoding") or options.get("encoding") or "le"
        self._out = None
        output.encoding = ENCODINGS.number(self._encoding)
        if (out := options.get("out")) is not None:
            if options.get("keep") or not (is_array(out) and out.flags.carray and out.dtype.kind in "ui"):
                message = "`out` is a writable, contiguous array of integers, and does not go with `keep`"
                raise InvalidInput(message, "TYPE_MISMATCH")
            self._out = out.reshape(-1).view(np.uint8)
            call.write_result_to(output, self._out.data)
        elif options.get("keep"):
            call.keeps = True
            output.keep.lease.CopyFrom(lease_duration(options.get("lease")))

    def fetch(self, method: str, request: Message, response: type[Any]) -> tuple[Source, Execution]:
        """Makes a call whose response has a `result` and an `execution`."""
        return self._call.run(method, request, response, lambda r: (self.collect(r.result), Execution._of(r.execution)))

    def collect(self, result: pb.Result) -> Source:
        """Returns a reference to a kept result, or the bytes of any other, downloading them if necessary."""
        if result.HasField("vector"):
            return Remote("vector", result.vector, 0, result.count)
        nbytes, connection = result.count * element_bytes(self._spec, self._encoding), self._call.connection
        target = np.empty(nbytes, np.uint8) if self._out is None else self._out[:nbytes]
        if target.nbytes < nbytes:
            message = f"the result has {nbytes:,} bytes and the output has room for {target.nbytes:,}"
            raise InvalidInput(message, "WRONG_LENGTH")
        if result.HasField("data"):
            target.data[:] = result.data
        elif result.HasField("buffer"):
            buffers.read(connection, result.buffer, result.ticket, target, self._call.deadline)
            connection.release_quietly([result.buffer])
        return Packed(target.data, self._encoding)
