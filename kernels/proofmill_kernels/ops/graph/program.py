"""Compiles a graph's nodes to instructions on one array of values, and runs those through graph.c."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proofmill_kernels.codegen import Source
from proofmill_kernels.devices import HostArray
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.params import FIELDS
from proofmill_kernels.runtime import Engine, Task

FIELD = FIELDS["bn254.fr"]
"""The only field for which circom-witnesscalc builds graphs."""

GRAPH = Source.beside(__name__, "graph.c", subjects=[FIELD], self_test="operators", on_host=True)

# As in graph.c.
_OP, _FIRST, _SECOND, _THIRD, _SLOT = range(_NODE_WORDS := 5)
_IDENTITY, _INPUT, _LITERAL = 21, 26, 27
_SHORTEST_NODE_BYTES = 3


class Program(NamedTuple):
    """A compiled graph. Its values are the witness, the inputs, the constants and the temporaries, in that order."""

    signal_count: int
    input_count: int
    """The number of input values, with the constant 1 that comes first."""
    slot_count: int
    constants: HostArray
    instructions: HostArray

    def new_values(self) -> HostArray:
        """Returns an array with a row for each value, which may serve one run after another."""
        values, first = np.zeros((self.slot_count, FIELD.nbytes), np.uint8), self.signal_count + self.input_count
        values[self.signal_count, 0] = 1
        values[first:].reshape(-1)[: self.constants.nbytes] = self.constants
        return values

    def inputs(self, values: HostArray) -> HostArray:
        """Returns the rows that the caller fills before a run."""
        return values[self.signal_count :][: self.input_count]

    def run(self, engine: Engine, values: HostArray) -> HostArray:
        """Returns the rows of the witness."""
        count = self.instructions.nbytes // (4 * _NODE_WORDS)
        engine.run(_Launch("graph_evaluate", values=values, nodes=self.instructions, count=count))
        return values[: self.signal_count]


def compile_nodes(
    engine: Engine, encoded: HostArray, count: int, input_count: int, witness: NDArray[np.uint32]
) -> Program:
    """Checks and compiles `count` nodes, as a file spells them. `witness` has the node of each signal."""
    nodes = _decoded(engine, encoded, count)
    inputs, literals = (np.flatnonzero(nodes[:, _OP] == op) for op in (_INPUT, _LITERAL))
    if (witness >= count).any() or (nodes[inputs, _FIRST] >= input_count).any():
        raise InvalidInput("it refers to a node or an input that it does not have", "MALFORMED_FILE")
    spellings = nodes[literals, _FIRST : _SECOND + 1].tolist()
    numbers = [int.from_bytes(encoded.data[at : at + length], "little") % FIELD.modulus for at, length in spellings]

    # A signal is computed straight into its place in the witness, unless it is given or has another place there too.
    places = np.arange(len(witness), dtype=np.uint32)
    nodes[witness, _SLOT] = places
    nodes[inputs, _SLOT] = len(witness) + nodes[inputs, _FIRST]
    nodes[literals, _SLOT] = len(witness) + input_count + np.arange(len(literals))
    slots = np.array([len(witness) + input_count + len(literals)], np.uint32)
    last_use, spare = np.zeros((2, count), np.uint32)
    engine.run(_Launch("graph_assign", nodes=nodes, count=count, last_use=last_use, spare=spare, slots=slots))

    sources = nodes[witness, _SLOT]
    copies = np.column_stack([np.full_like(places, _IDENTITY), sources, sources, sources, places])[sources != places]
    instructions = np.concatenate([nodes[nodes[:, _OP] < _INPUT], copies]).reshape(-1).view(np.uint8)
    constants = np.frombuffer(FIELD.pack(numbers), np.uint8)
    return Program(len(witness), input_count, int(slots[0]), constants, instructions)


def _decoded(engine: Engine, encoded: HostArray, count: int) -> NDArray[np.uint32]:
    most = min(count, encoded.nbytes // _SHORTEST_NODE_BYTES)
    nodes, reached = np.empty((most, _NODE_WORDS), np.uint32), np.zeros(2, np.uint32)
    engine.run(_Launch("graph_decode", nodes=nodes, count=most, bytes=encoded, length=encoded.nbytes, reached=reached))
    if reached.tolist() != [count, encoded.nbytes]:
        raise InvalidInput(f"node {reached[0]:,} of its {count:,} is damaged, or of no known kind", "MALFORMED_FILE")
    return nodes


class _Launch:
    """The plan that runs one kernel of graph.c, on arrays in host memory."""

    def __init__(self, kernel: str, /, **arguments: NDArray[np.uint8 | np.uint32] | int) -> None:
        self._kernel = kernel
        self._arguments = {k: v if isinstance(v, int) else v.view(np.uint8) for k, v in arguments.items()}

    def peak_bytes(self) -> int:
        return 0

    def cost(self) -> float:
        return 0

    def run(self, task: Task) -> None:
        task.run_on_host(GRAPH.unit(FIELD), self._kernel, 1, **self._arguments)
