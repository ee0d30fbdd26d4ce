"""Compiles and runs circom-witnesscalc's graphs, through the engine's host kernel."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from proofmill_kernels.devices import cpu
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.graph import FIELD, Program, compile_nodes
from proofmill_kernels.runtime import Engine
from proofmill_kernels.selftest import SelfTests
from proofmill_server.witness.graph_inputs import InputLayout
from proofmill_server.witness.inputs import Inputs, quoted, require_size
from proofmill_server.witness.messages import VALUE_BYTES, Facts, ProcessSettings

_LENGTH_BYTES = 8


def compile_to(target: BinaryIO, content: bytearray, settings: ProcessSettings) -> Facts:
    """Checks a graph, and writes its program. The instructions stand apart, so that all processes share their pages."""
    from proofmill_server.witness.graph_file import read_graph  # which imports gRPC

    file = read_graph(memoryview(content))
    program = compile_nodes(_engine(settings.kernel_cache), file.nodes, file.node_count, file.input_count, file.signals)
    if (memory := VALUE_BYTES * program.slot_count) > settings.memory_limit:
        raise MemoryError
    target.write(program.instructions.nbytes.to_bytes(_LENGTH_BYTES, "little"))
    target.write(program.instructions.data)
    pickle.dump((program._replace(instructions=program.instructions[:0]), file.layout), target)
    return Facts(FIELD.modulus, program.signal_count, program.input_count - 1, memory)


class Circuit:
    """A compiled graph, with the memory for its values."""

    def __init__(self, compiled: memoryview, facts: Facts, settings: ProcessSettings) -> None:
        stop = _LENGTH_BYTES + int.from_bytes(compiled[:_LENGTH_BYTES], "little")
        self._program: Program
        self._layout: InputLayout
        program, self._layout = pickle.loads(compiled[stop:])
        self._program = program._replace(instructions=np.frombuffer(compiled[_LENGTH_BYTES:stop], np.uint8))
        self._engine = _engine(settings.kernel_cache)
        self._values = self._program.new_values()

    @contextmanager
    def witness(self, inputs: Inputs) -> Iterator[memoryview]:
        rows, is_given = self._program.inputs(self._values), np.arange(self._program.input_count) == 0
        for name, values in inputs.items():
            span = self._layout.span(name)
            require_size(name, values, span.stop - span.start)
            rows[span], is_given[span] = np.frombuffer(values, np.uint8).reshape(-1, VALUE_BYTES), True
        if not is_given.all():
            name = self._layout.name_at(int(is_given.argmin()))
            raise InvalidInput(f"the inputs lack the signal {quoted(name)}", "MISSING_SIGNAL")
        yield self._program.run(self._engine, self._values).data.cast("B")


@cache
def _engine(kernel_cache: str) -> Engine:
    return Engine(cpu.describe(), CompileCache(Path(kernel_cache)), self_tests=SelfTests({}))
