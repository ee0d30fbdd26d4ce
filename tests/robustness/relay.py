"""Networks that fail part of the way through, or are slow."""

import socket
import threading
import time
from contextlib import suppress


class Relay:
    """Carries connections to a service until `budget` bytes have passed. Then it cuts them all, or goes silent."""

    def __init__(self, target, budget, *, cuts, at=("127.0.0.1", 0)):
        self.accepted = 0
        self.has_failed = threading.Event()
        self._budget = budget
        self._cuts = cuts
        self._listener = socket.create_server(at)
        self._sockets = [self._listener]
        self.address = f"{at[0]}:{self._listener.getsockname()[1]}"
        host, _, port = target.rpartition(":")
        threading.Thread(target=self._accept, args=[(host, int(port))], daemon=True).start()

    def close(self):
        self._cut()
        for each in self._sockets:
            each.close()

    def _cut(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self, target):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(target)
                self._sockets += ends
                self.accepted += 1
                for direction in (ends, ends[::-1]):
                    threading.Thread(target=self._carry, args=direction, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(1 << 14)) and (budget := self._budget - len(data)) > 0:
                self._budget = budget
                sink.sendall(data)
            if data:
                self._budget = 0
                if self._cuts:
                    self._cut()
                self.has_failed.set()


class FlakyRelay(Relay):
    """Cuts the connection that passes `budget` bytes in all, and no other."""

    def __init__(self, target, budget, **options):
        self._lock = threading.Lock()
        super().__init__(target, budget, cuts=True, **options)

    def _carry(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and not self._is_to_cut(len(data)):
                sink.sendall(data)
        for end in source, sink:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def _is_to_cut(self, nbytes):
        with self._lock:
            self._budget -= nbytes
            if is_due := self._budget < 0 and not self.has_failed.is_set():
                self.has_failed.set()
            return is_due


class SlowRelay(Relay):
    """Carries each direction of each connection at `bytes_per_second` for `seconds`, and freely after that."""

    def __init__(self, target, bytes_per_second, *, seconds, **options):
        self._rate = bytes_per_second
        self._slow_until = time.monotonic() + seconds
        super().__init__(target, 0, cuts=False, **options)

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(4096):
                if time.monotonic() < self._slow_until:
                    time.sleep(len(data) / self._rate)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
