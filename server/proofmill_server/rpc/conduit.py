"""The shared-memory transport between the processes of a service on one host.

A conduit is a socket for short frames, and one slot of memory for a long message. It carries one call at a time, and
its two ends take turns, so whoever sends a frame is done with the slot. Shutting the socket down cancels the call.

    caller:  OPEN, with a message   then MESSAGE or END for each NEXT, and NEXT for each MESSAGE
    callee:  NEXT or MESSAGE        until DONE, with the response if there is one, or FAILED
"""

import mmap
import os
import pickle
import socket
import struct
import time
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from proofmill.v1.cluster_pb2 import Forwarding
from proofmill.wire.limits import MAX_MESSAGE_BYTES, MAX_RESPONSE_BYTES
from proofmill_kernels.devices import HostArray
from proofmill_kernels.devices.protocol import array_at
from proofmill_kernels.runtime import CallBudget
from proofmill_server.core.caller import Caller
from proofmill_server.process.systems import system
from proofmill_server.rpc.api import Method
from proofmill_server.rpc.call import Bytes, Call

_HEAD = struct.Struct("<BI")
_INLINE_BYTES = 8 << 10
_OPENING_LENGTH = struct.Struct("<I")

Pinning = Callable[[HostArray], AbstractContextManager[None]]
"""A function that lets a device read some memory directly, for the length of a block."""


class Frame(IntEnum):
    """The kinds of frame, whose order the module's docstring gives."""

    OPEN = 0
    MESSAGE = 1
    NEXT = 2
    END = 3
    DONE = 4
    FAILED = 5


class Opening(NamedTuple):
    """What the callee needs to know of a call, beside its messages."""

    method: str
    seconds: float
    peer: str
    forwarding: bytes | None
    identity: tuple[Caller, str, int] | None
    """The caller, the request's id and its device faults, for a call that comes from no scheduler."""

    @classmethod
    def of(cls, method: Method, call: Call, forwarding: Forwarding | None, seconds: float) -> "Opening":
        if forwarding is None:
            return cls(method.name, seconds, call.peer(), None, (call.caller, call.request_id, call.device_faults))
        return cls(method.name, seconds, call.peer(), forwarding.SerializeToString(), None)

    def call(self, conduit: "Conduit") -> Call:
        """Returns the callee's context of the call."""
        call = Call(CallBudget(time.monotonic() + self.seconds), self.peer.__str__, conduit.interrupt)
        call.is_relayed = call.is_bounded = True
        if self.identity:
            call.caller, call.request_id, call.device_faults = self.identity
        else:
            call.forwarded(Forwarding.FromString(self.forwarding or b""))
        return call


class Conduit:
    """One end of a conduit. Its methods raise OSError once either end has closed."""

    def __init__(self, connection: socket.socket, memory: int) -> None:
        self.connection = connection
        self._slot = np.frombuffer(mmap.mmap(memory, MAX_RESPONSE_BYTES), np.uint8)

    @classmethod
    def open(cls, control: socket.socket) -> "Conduit":
        """Makes a conduit, and sends its other end over the control socket.

        The memory has no name, and is freed when both ends have closed.
        """
        near, far = socket.socketpair()
        with far, ExitStack() as stack:
            try:
                stack.callback(os.close, memory := system.unnamed_memory(b"proofmill-conduit"))
                os.ftruncate(memory, MAX_RESPONSE_BYTES)
                socket.send_fds(control, [b"\0"], [far.fileno(), memory])
                return cls(near, memory)
            except OSError:
                near.close()
                raise

    @classmethod
    def accept(cls, control: socket.socket) -> "Conduit | None":
        """Returns the next conduit that a caller opens, or None once the control socket has closed."""
        _, descriptors, _, _ = socket.recv_fds(control, 1, 2)
        if not descriptors:
            return None
        try:
            return cls(socket.socket(fileno=descriptors[0]), descriptors[1])
        finally:
            os.close(descriptors[1])

    def pin(self, pinning: Pinning) -> None:
        """Pins the part of the slot that requests use, until the last view of it is gone."""
        address = self._slot.ctypes.data
        (pinned := ExitStack()).enter_context(pinning(array_at(address, MAX_MESSAGE_BYTES)))
        weakref.finalize(self._slot, pinned.close).atexit = False

    def set_timeout(self, seconds: float | None) -> None:
        if seconds != self.connection.gettimeout():  # since setting it is a system call
            self.connection.settimeout(seconds)

    def send(self, kind: Frame, payload: Bytes = b"", prefix: bytes = b"") -> None:
        if (length := len(prefix) + len(payload)) <= _INLINE_BYTES:
            self.connection.sendall(_HEAD.pack(kind, length) + prefix + payload)
        else:
            self._slot.data[: len(prefix)] = prefix
            np.copyto(self._slot[len(prefix) : length], np.frombuffer(payload, np.uint8))  # outside the GIL
            self.connection.sendall(_HEAD.pack(kind, length))

    def send_opening(self, opening: Opening, message: Bytes) -> None:
        """Opens a call. Pickle is safe here, since only the service's own processes have a conduit's ends."""
        pickled = pickle.dumps(tuple(opening))
        self.send(Frame.OPEN, message, _OPENING_LENGTH.pack(len(pickled)) + pickled)

    def receive_opening(self) -> tuple[Opening, Bytes]:
        """Waits for the next call, and returns it with its first message."""
        payload = self.receive()[1]
        end = _OPENING_LENGTH.size + _OPENING_LENGTH.unpack_from(payload)[0]
        return Opening(*pickle.loads(payload[_OPENING_LENGTH.size : end])), payload[end:]

    def receive(self) -> tuple[int, Bytes]:
        """Returns the next frame's kind and payload. The payload is valid until this end next sends."""
        frame = b""
        # The ends take turns, so all that arrives is of one frame. It nearly always comes in one piece.
        while piece := self.connection.recv(_HEAD.size + _INLINE_BYTES):
            if len(frame := frame + piece) >= _HEAD.size:
                kind, length = _HEAD.unpack_from(frame)
                if length > _INLINE_BYTES:
                    return kind, self._slot[:length].data
                if len(frame) >= _HEAD.size + length:
                    return kind, frame[_HEAD.size :]
        raise ConnectionResetError

    def interrupt(self) -> None:
        """Shuts the socket down, which wakes both ends. Any thread may call it."""
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.connection.close()
