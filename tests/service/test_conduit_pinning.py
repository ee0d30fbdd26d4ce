"""The pinning of a conduit's slot, which must outlast whatever may still read a request there."""

import socket
from contextlib import closing, contextmanager

import numpy as np

from proofmill.wire.limits import MAX_MESSAGE_BYTES
from proofmill_server.rpc.conduit import Conduit, Frame


def test_a_slot_is_pinned_until_the_last_view_of_it_is_gone():
    events, message = [], b"\7" * MAX_MESSAGE_BYTES

    @contextmanager
    def pinning(array):
        events.append((array.ctypes.data, array.nbytes))
        yield
        events.append(array.tobytes() == message)  # which needs the memory to be mapped still

    near, far = socket.socketpair()
    with near, far, closing(Conduit.open(near)) as caller, closing(Conduit.accept(far)) as callee:
        callee.pin(pinning)
        caller.send(Frame.MESSAGE, message)
        operand = np.frombuffer(callee.receive()[1], np.uint8)[16:]
    del caller, callee
    assert events == [(operand.ctypes.data - 16, MAX_MESSAGE_BYTES)]
    del operand
    assert events[1:] == [True]
