"""Commits to traces: encodes them, and builds a Poseidon2 Merkle tree over the codewords' rows."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from proofmill_kernels.devices import Buffer
from proofmill_kernels.devices.memory import Allocation, footprint
from proofmill_kernels.ops.ntt.passes import NTT
from proofmill_kernels.ops.stark.hashing import POSEIDON2, permutation_cost, row_cost
from proofmill_kernels.ops.stark.matrices import MATRICES, Trace
from proofmill_kernels.ops.stark.merkle import Merkle
from proofmill_kernels.ops.stark.openvm import OpenVm
from proofmill_kernels.ops.stark.schemes import Scheme, Workspace
from proofmill_kernels.params import Poseidon2
from proofmill_kernels.runtime import Task


@dataclass(frozen=True)
class Tree:
    """A Merkle tree on the device, with its traces.

    A stack or codewords that were not kept are None, and recomputed.
    """

    scheme: Scheme
    root: bytes
    depth: int
    layers: Buffer
    traces: Buffer
    stack: Buffer | None
    codewords: Buffer | None
    allocation: Allocation[Any]


class Commit:
    """A plan that loads traces, encodes them by a scheme, and builds their Merkle tree."""

    def __init__(
        self, hash_: Poseidon2, scheme: Scheme, traces: Sequence[Trace], *, keeps_stack: bool, keeps_codewords: bool
    ) -> None:
        self._hash = hash_
        self._scheme = scheme
        self._traces = traces
        self._keeps_codewords = keeps_codewords
        self._merkle = Merkle(hash_, scheme.codewords, scheme.query_bits)
        self._input_sizes = [scheme.traces.nbytes, max(trace.staging_bytes for trace in traces)]
        self._result_sizes = [
            self._merkle.layers_bytes,
            scheme.stack.nbytes if keeps_stack and isinstance(scheme, OpenVm) else 0,
            scheme.codewords.nbytes * scheme.encodes,
        ]
        self._workspace_sizes = scheme.workspace_sizes(self._merkle.work_bytes)

    def peak_bytes(self) -> int:
        return sum(map(footprint, [*self._input_sizes, *self._result_sizes, *self._workspace_sizes]))

    def kept_bytes(self) -> int:
        layers, stack, codewords = self._result_sizes
        return sum(
            footprint(size) for size in (self._input_sizes[0], layers, stack, codewords * self._keeps_codewords) if size
        )

    def cost(self) -> float:
        blocks, join = [shape for _, shape in self._scheme.codewords.blocks], permutation_cost(self._hash.compression)
        return self._scheme.cost() + sum(shape.height * (row_cost(self._hash, shape.width) + join) for shape in blocks)

    def run(self, task: Task) -> Tree:
        scheme, hash_ = self._scheme, self._hash
        units = [MATRICES.unit(scheme.field), POSEIDON2.unit(hash_), POSEIDON2.unit(hash_.compression)]
        task.prepare([], units + [NTT.unit(scheme.field)] * scheme.encodes)
        traces, staging = map(task.allocate, self._input_sizes)
        for index, trace in enumerate(self._traces):
            trace.load(task, scheme.traces.view(traces, index), staging)
        if staging.nbytes:
            task.require_valid_input()

        layers, stack, codewords = map(task.allocate, self._result_sizes)
        space = Workspace(*map(task.allocate, self._workspace_sizes))
        if stack.nbytes and isinstance(scheme, OpenVm):
            scheme.stack_traces(task, traces, stack)
        scheme.encode(task, traces, stack if stack.nbytes else None, codewords, space)
        top = self._merkle.build(task, codewords if scheme.encodes else traces, layers, space.work)
        task.require_valid_input()
        root = scheme.field.from_montgomery(task.read(top).tobytes())

        kept = [stack if stack.nbytes else None, codewords if self._keeps_codewords and scheme.encodes else None]
        holds = ExitStack()
        for buffer in filter(None, [layers, traces, *kept]):
            holds.enter_context(task.keep(buffer))
        allocation = Allocation(None, self.kept_bytes(), holds.close)
        return Tree(
            scheme, root, self._merkle.depth, layers, traces, kept[0], kept[1] if scheme.encodes else traces, allocation
        )
