"""The blocking client, which is the entry point to every operation."""

import math
from collections.abc import Sequence
from typing import Any, Self

from proofmill import _api
from proofmill._core import lazy
from proofmill._core.arguments import integer, optional_text, require_type
from proofmill._core.arrays import DTypeLike, NDArray, np
from proofmill._core.catalog import FIELDS, GROUPS, look_up
from proofmill._errors import InvalidInput
from proofmill._transport.call import Transport
from proofmill._transport.connection import Connection
from proofmill._transport.credentials import Tls, Token
from proofmill._transport.shared_memory import SharedRegions
from proofmill.v1 import devices_pb2
from proofmill.v1.common_pb2 import Placement

_MAX_CONNECTIONS = 64


class Client:
    """A client of one Proofmill service. It connects on first use, and any number of threads may share it."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        token: Token = None,
        tls: Tls = False,
        tls_server_name: str | None = None,
        timeout: float | None = None,
        affinity: str | None = None,
        device: str | None = None,
        connections: int = 4,
        retry_seconds: float = 60,
    ) -> None:
        """Creates a client without connecting yet.

        `address` is HOST:PORT or unix:PATH. `timeout` is the default for each operation, in seconds.

        `token` may be a function, which is asked for each call. `tls` is True for the system's authorities, another's
        certificate as a path or bytes, a `MutualTls`, or gRPC's credentials, with which bulk data is slower.

        `affinity` keeps calls on one worker, and `device` names it. By default only this client's vectors are kept
        together; with affinity="" they spread too. Bulk data travels over `connections` at once. An operation that is
        refused for now, or loses its worker, is tried again, with pauses of up to `retry_seconds` in all.
        """
        if not 1 <= integer(connections, "connections") <= _MAX_CONNECTIONS:
            raise InvalidInput(f"bulk data takes from 1 to {_MAX_CONNECTIONS} connections", "VALUE_OUT_OF_RANGE")
        placement = Placement(affinity=optional_text(affinity, "affinity"), device=optional_text(device, "device"))
        connection = Connection(
            address,
            token=token,
            tls=tls,
            server_name=optional_text(tls_server_name, "tls_server_name"),
            timeout=timeout,
            placement=placement,
            bulk_channels=connections,
            retry_seconds=retry_seconds,
            keeps_together=affinity is None and not device,
        )
        self.address = address
        self._transport = Transport(connection, SharedRegions(connection))

    @lazy.attribute
    def artifacts(self) -> "_api.Artifacts":
        """The stored bases, keys, circuits and setups."""
        return _api.Artifacts(self._transport.connection)

    @lazy.attribute
    def circom(self) -> "_api.Circom":
        """circom's circuits and their witnesses."""
        return _api.Circom(self._transport)

    @lazy.attribute
    def groth16(self) -> "_api.Groth16":
        """Groth16 keys and proofs."""
        return _api.Groth16(self._transport)

    @lazy.attribute
    def kzg(self) -> "_api.Kzg":
        """KZG commitments and openings."""
        return _api.Kzg(self._transport)

    @lazy.attribute
    def eip4844(self) -> "_api.Eip4844":
        """The commitments and proofs of Ethereum's blobs."""
        return _api.Eip4844(self._transport)

    @lazy.attribute
    def eip7594(self) -> "_api.Eip7594":
        """The cells of Ethereum's blobs, and their proofs."""
        return _api.Eip7594(self._transport)

    @lazy.attribute
    def jobs(self) -> "_api.Jobs":
        """Calls that run on the service while no connection is held."""
        return _api.Jobs(self._transport)

    @lazy.attribute
    def stark(self) -> "_api.Stark":
        """The hashes and commitments of STARKs."""
        return _api.Stark(self._transport)

    @lazy.attribute
    def swirl(self) -> "_api.Swirl":
        """Whole proofs of OpenVM's STARK."""
        return _api.Swirl(self._transport)

    def field(self, name: str) -> "_api.Field":
        """Returns the operations of a field, such as "bn254.fr" or "babybear"."""
        return _api.Field(self._transport, look_up(FIELDS, name, "field"))

    def group(self, name: str) -> "_api.Group":
        """Returns the operations of an elliptic-curve group, such as "bn254.g1"."""
        return _api.Group(self._transport, look_up(GROUPS, name, "group"))

    def pairing(self, curve: str) -> "_api.Pairing":
        """Returns the pairing operations of a curve, such as "bn254"."""
        return _api.Pairing(self._transport, curve)

    def shared_array(
        self, shape: int | Sequence[int], dtype: DTypeLike, *, timeout: float | None = None
    ) -> NDArray[Any]:
        """Allocates a zeroed array that a service on this host uses in place.

        For a remote service it is an ordinary array.

        It, or any contiguous part of it, may be an operand or an `out`. It is freed with its last reference.
        """
        try:
            dimensions, dtype = np.broadcast_shapes(shape), np.dtype(dtype)
        except (TypeError, ValueError) as error:
            raise InvalidInput(f"NumPy makes no array of this shape and dtype: {error}", "TYPE_MISMATCH") from None
        nbytes, (connection, shared) = math.prod(dimensions) * dtype.itemsize, self._transport
        region = shared.allocate(nbytes, connection.deadline(timeout)) if nbytes else None
        return np.zeros(dimensions, dtype) if region is None else region.view(dtype).reshape(dimensions)

    def is_shared(self, array: NDArray[Any]) -> bool:
        """Returns whether the service would read this array in place."""
        require_type(array, np.ndarray, "the array", "one of NumPy's")
        return (
            array.flags.c_contiguous
            and self._transport.shared.locate(array.reshape(-1).view(np.uint8).data) is not None
        )

    def devices(self, *, timeout: float | None = None) -> "list[_api.Device]":
        """Lists the service's devices, with their memory, sensor readings and operation totals."""
        connection, request = self._transport.connection, devices_pb2.ListDevicesRequest()
        response = connection.call(
            "Devices/ListDevices", request, devices_pb2.ListDevicesResponse, connection.deadline(timeout)
        )
        return [_api.Device._of(device) for device in response.devices]

    def status(self, *, timeout: float | None = None) -> "_api.Status":
        """Returns the state and queue of each worker, and this tenant's calls in progress."""
        connection, request = self._transport.connection, devices_pb2.GetStatusRequest()
        deadline = connection.deadline(timeout)
        return _api.Status._of(connection.call("Devices/GetStatus", request, devices_pb2.GetStatusResponse, deadline))

    def close(self) -> None:
        """Cancels calls in flight, and refuses later ones. Kept results stay until their leases run out."""
        self._transport.shared.close()
        self._transport.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.address!r})"
