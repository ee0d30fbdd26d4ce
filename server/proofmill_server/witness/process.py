"""The life of a witness process, which compiles and runs one tenant's circuits, one request at a time.

The worker keeps the time, and kills a process that overruns. The process limits its own memory.
"""

import json
import mmap
import os
import resource
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

from proofmill_kernels.errors import EngineError, InvalidInput
from proofmill_server.process.systems import system
from proofmill_server.witness.inputs import read_inputs
from proofmill_server.witness.messages import Channel, Facts, ProcessSettings

# Beside the circuit's own memory, the process holds its code, its inputs and a copy of its witness.
_OVERHEAD_FACTOR, _OVERHEAD_BYTES = 2, 1 << 30
_KEPT_CIRCUITS = 4
_MOST_KEPT_BYTES = 256 << 20


class _Server:
    """Answers the worker's requests. Each names the module of its circuit's format, and brings its compiled file."""

    def __init__(self, channel: Channel, settings: ProcessSettings) -> None:
        self._channel = channel
        self._settings = settings
        self._circuits: dict[int, Any] = {}

    def answer(self) -> None:
        head, payload, (descriptor,) = self._channel.receive()
        try:
            (self._calculate if "facts" in head else self._compile)(head, payload, descriptor)
        except InvalidInput as error:
            self._channel.send({"refusal": [error.problem, error.reason, error.index]})
        except MemoryError:
            message = "the circuit or its inputs need more memory than PROOFMILL_WITNESS_MEMORY_LIMIT allows"
            self._channel.send({"refusal": [message, "LIMIT_EXCEEDED", None]})
        except Exception as error:
            # Any other exception's text might quote an input.
            self._channel.send(
                {"failure": str(error)[:2000] if isinstance(error, EngineError) else type(error).__name__}
            )
        finally:
            os.close(descriptor)

    def _compile(self, head: dict[str, Any], content: bytearray, descriptor: int) -> None:
        with open(descriptor, "wb", closefd=False) as target:
            facts = _format(head).compile_to(target, content, self._settings)
        self._channel.send({"facts": facts})

    def _calculate(self, head: dict[str, Any], text: bytearray, descriptor: int) -> None:
        facts = Facts(*head["facts"])
        inputs = read_inputs(text, facts.modulus)
        if (circuit := self._circuits.pop(head["serial"], None)) is None:
            if len(self._circuits) == _KEPT_CIRCUITS:
                del self._circuits[next(iter(self._circuits))]
            compiled = memoryview(mmap.mmap(descriptor, 0, prot=mmap.PROT_READ))
            circuit = _format(head).Circuit(compiled, facts, self._settings)
        if facts.memory_bytes <= _MOST_KEPT_BYTES:
            self._circuits[head["serial"]] = circuit
        with circuit.witness(inputs) as witness:
            self._channel.send({}, witness)


def _format(head: dict[str, Any]) -> Any:
    return import_module(f"{__package__}.{head['format']}")


def _restrict(settings: ProcessSettings) -> None:
    most = _OVERHEAD_FACTOR * settings.memory_limit + _OVERHEAD_BYTES
    for kind, wanted in (resource.RLIMIT_DATA, most), (resource.RLIMIT_FSIZE, most), (resource.RLIMIT_CORE, 0):
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(kind, (wanted, wanted))
    system.set_cores(0, settings.cores)
    system.die_first()
    # The worker's threads keep the device busy, so they come first.
    os.nice(5)


def _end_with_worker() -> None:
    """Ends the process once the worker's end of standard input closes, even while a circuit loops."""
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    settings = ProcessSettings(*json.loads(sys.argv[2]))
    _restrict(settings)
    threading.Thread(target=_end_with_worker, daemon=True).start()
    server = _Server(Channel(socket.socket(fileno=int(sys.argv[1]))), settings)
    with suppress(EOFError, ConnectionError):
        while True:
            server.answer()


if __name__ == "__main__":
    main()
