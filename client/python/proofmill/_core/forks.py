"""Keeps gRPC sound across os.fork().

gRPC's own fork handlers stop and restart its threads, but assume that no other thread is inside it. If one is, the
child's gRPC takes a lock that nobody will release, or wakes a thread that does not exist, and hangs or aborts. So a
fork waits here for the calls in flight to end, and new calls wait for the fork.
"""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Protocol
from weakref import WeakSet

from proofmill._errors import Unavailable

WAIT_SECONDS = 30.0
"""How long a fork waits for calls before it interrupts them."""
_UNWINDING_SECONDS = 5


class Inherited(Protocol):
    """An object with state that a forked child must not share with its parent."""

    def after_fork(self) -> None:
        """Drops the parent's state. It runs in the child."""


class Interruptible(Protocol):
    """A set of channels whose calls a fork can end, once it has waited too long."""

    def interrupt(self) -> None:
        """Ends the calls in flight, in such a way that they are tried again."""


class _Gate:
    """The record of who is using gRPC, and of whether a fork is keeping new users out."""

    def __init__(self, *, is_unusable: bool = False, was_used: bool = False) -> None:
        self.is_unusable = is_unusable
        self.was_used = was_used
        self.inside: set[object] = set()
        """The ids of threads, and a token for each import and each call in the background."""
        self.channels: WeakSet[Interruptible] = WeakSet()
        self.forks: set[int] = set()
        """The ids of the threads that are forking."""
        self.changed = threading.Condition()

    def leave(self, user: object) -> None:
        """Records that a thread or call no longer uses gRPC, and wakes a fork that waits."""
        with self.changed:
            self.inside.discard(user)
            self.changed.notify_all()


_gate = _Gate()
_inherited: WeakSet[Inherited] = WeakSet()


def register(state: Inherited) -> None:
    """Arranges for `state.after_fork` to run in every forked child."""
    _inherited.add(state)


def interrupt_if_needed(channels: Interruptible) -> None:
    """Registers channels to be interrupted if their calls hold up a fork for too long."""
    _go_before_other_hooks()
    with _gate.changed:
        _gate.channels.add(channels)


def is_grpc_unusable() -> bool:
    """Returns whether this process was forked from one that used gRPC with its fork support off."""
    return _gate.is_unusable


def never_free(value: object) -> None:
    """Keeps a value even through the interpreter's exit, since its destructor is for the parent to run."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


@contextmanager
def using_grpc() -> Iterator[None]:
    """Holds off forks for the length of the block. It may be nested."""
    gate, thread = _gate, threading.get_ident()
    if gate.is_unusable:
        message = "this process was forked after gRPC had started, and GRPC_ENABLE_FORK_SUPPORT is off"
        raise Unavailable(f"{message}; unset it, or use multiprocessing's 'spawn' method", "UNSAFE_FORK")
    if thread in gate.inside:
        yield
        return
    try:
        with gate.changed:
            gate.changed.wait_for(lambda: not gate.forks)
            gate.inside.add(thread)
            gate.was_used = True
        yield
    finally:
        gate.leave(thread)


@contextmanager
def importing() -> Iterator[None]:
    """Holds off forks while the block imports a module, whose lock a child would otherwise wait for in vain."""
    gate, user = _gate, object()
    try:
        with gate.changed:
            # A fork that still waits for calls must wait for this too, since one of them may need the module.
            gate.changed.wait_for(lambda: not gate.forks or gate.inside)
            gate.inside.add(user)
        yield
    finally:
        gate.leave(user)


def hold_off_until_done(call: Any) -> None:
    """Holds off forks for a grpc.Future, for which a thread of grpcio still waits a little after it is cancelled."""
    gate, user = _gate, object()
    with gate.changed:
        gate.inside.add(user)
    call.add_done_callback(lambda _: gate.leave(user))


def _before_fork() -> None:
    with _gate.changed:
        if threading.get_ident() in _gate.forks:
            return  # this is the second of its two registrations
        _gate.forks.add(threading.get_ident())
        if threading.get_ident() in _gate.inside:
            return  # a signal handler or a token function is forking, and its call cannot end first
        if _gate.changed.wait_for(lambda: not _gate.inside, WAIT_SECONDS):
            return
        busy = list(_gate.channels)
    for channels in busy:
        channels.interrupt()
    with _gate.changed:
        _gate.changed.wait_for(lambda: not _gate.inside, _UNWINDING_SECONDS)


def _after_fork_in_parent() -> None:
    with _gate.changed:
        _gate.forks.discard(threading.get_ident())
        _gate.changed.notify_all()


def _after_fork_in_child() -> None:
    global _gate
    is_supported = os.environ.get("GRPC_ENABLE_FORK_SUPPORT", "").lower() not in ("0", "f", "false", "n", "no")
    _gate = _Gate(is_unusable=_gate.was_used and not is_supported, was_used=_gate.was_used)
    for state in list(_inherited):
        state.after_fork()


@cache
def _go_before_other_hooks() -> None:
    """Registers the hook again, since the latest runs first.

    With GRPC_ENABLE_FORK_SUPPORT on, grpcio adds one with its first channel, which pauses the calls that ours waits
    for. Those of logging and concurrent.futures take locks that calls need.
    """
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_before_fork)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
