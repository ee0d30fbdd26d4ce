"""The client's side of a Groth16 setup."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from proofmill._errors import Error, InvalidInput, with_file_name
from proofmill._transport import buffers
from proofmill._transport.call import Call
from proofmill._values.sources import Packed
from proofmill.formats.files import FileLike, open_file
from proofmill.formats.ptau import Ptau
from proofmill.formats.r1cs import R1cs
from proofmill.v1 import groth16_pb2 as pb

_Rpc = tuple[str, Any, Any]
_SINGLE_PARTY: _Rpc = "Groth16/Setup", pb.SetupRequest, pb.SetupResponse
_FROM_PTAU: _Rpc = "Groth16/SetupFromPtau", pb.SetupFromPtauRequest, pb.SetupFromPtauResponse


class SetupFiles:
    """The inputs of a setup. What their outlines show to be wrong is refused before any service is called."""

    def __init__(self, r1cs: FileLike, ptau: FileLike | None) -> None:
        self._circuit = open_file(r1cs, "the circuit")
        outline = R1cs.parse(*self._circuit)
        self._ptau = None if ptau is None else open_file(ptau, "the .ptau file")
        self._parts = Ptau(*self._ptau).parts_for(outline) if self._ptau else {}

    def new_key(self, call: Call) -> memoryview:
        """Returns the bytes of the .zkey file. Without powers of tau, it is one for development."""
        connection = call.connection
        # Each kind has its own RPC, since an older service would ignore a new field and draw the secrets itself.
        method, request_type, response_type = _FROM_PTAU if self._ptau else _SINGLE_PARTY
        request = request_type(placement=connection.placement)
        call.set_operand(request.r1cs, Packed(self._circuit.content, "le"))
        for name, part in self._parts.items():
            call.set_operand(getattr(request.ptau, name), Packed(part, "montgomery"))

        def fetch(response: pb.SetupResponse | pb.SetupFromPtauResponse) -> memoryview:
            return buffers.take(connection, response.zkey.handle, response.zkey.length, response.ticket, call.deadline)

        with self._explaining():
            return call.run(method, request, response_type, fetch)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Names the file that is to blame for an error, or says that the service is too old."""
        try:
            yield
        except InvalidInput as error:
            file = self._ptau if self._ptau and (error.field or "").startswith("ptau.") else self._circuit
            with with_file_name(file.name, "the circuit"):
                raise
        except Error as error:
            if error.reason == "UNIMPLEMENTED":
                error.args = ("the service is too old to make a key from a .ptau file; upgrade it",)
            raise
