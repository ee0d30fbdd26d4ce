"""Describes a SWIRL proving key, and loads it onto the device."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from proofmill_kernels.codegen import Unit
from proofmill_kernels.devices import Buffer
from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.stark import Commit, Trace, Tree
from proofmill_kernels.ops.swirl.air import Air
from proofmill_kernels.ops.swirl.matrices import Matrices, matrices_of
from proofmill_kernels.ops.swirl.parameters import FIELD, HASH, Parameters, Stacking
from proofmill_kernels.ops.swirl.program import program_of
from proofmill_kernels.ops.swirl.workspace import UNITS, montgomery
from proofmill_kernels.ops.vectors import Keep, RawUpload, Resident
from proofmill_kernels.runtime import CallBudget, Engine, Task


@dataclass(frozen=True)
class KeyData:
    """A whole proving key on the host."""

    parameters: Parameters
    pre_hash: Sequence[int]
    """OpenVM's digest of the verifying key, with which the transcript starts."""
    airs: Sequence[Air]
    preprocessed: Mapping[int, Trace]
    """The preprocessed trace of each AIR that has one."""

    def require_valid(self) -> None:
        self.parameters.require_valid()
        if max(self.pre_hash) >= FIELD.modulus:
            raise InvalidInput("has a word that is no field element", "VALUE_OUT_OF_RANGE", label="vk_pre_hash")
        if not self.airs:
            raise InvalidInput("the key has no AIR", "MALFORMED_FILE")
        for index, air in enumerate(self.airs):
            air.require_valid(index, self.parameters.max_degree)
        for index, trace in self.preprocessed.items():
            self.parameters.stacking.require_fitting(trace.shape, f"the preprocessed trace of AIR {index}")


@dataclass(frozen=True)
class Key:
    """A proving key on the device, whose AIRs are compiled and whose preprocessed traces are committed."""

    parameters: Parameters
    pre_hash: Sequence[int]
    airs: Sequence[Air]
    program: Unit
    preprocessed: Mapping[int, Tree]
    matrices: Matrices[Buffer]
    allocation: Allocation[None]


def commit_alone(engine: Engine, stacking: Stacking, trace: Trace, budget: CallBudget) -> Tree:
    """Commits to a preprocessed or cached trace, for the engine's cache. The caller releases the tree's allocation."""
    plan = Commit(HASH, stacking.scheme([trace.shape]), [trace], keeps_stack=False, keeps_codewords=True)
    tree = engine.run(plan, budget)
    return replace(tree, allocation=_cacheable(engine, [tree.allocation]))


def load_key(engine: Engine, data: KeyData, budget: CallBudget) -> Key:
    """Checks a key before it compiles anything. The caller must release the result's allocation."""
    data.require_valid()
    program, stacking = program_of(data.airs), data.parameters.stacking
    on_host = [*map(montgomery, matrices_of(stacking.l_skip, data.parameters.max_degree))]
    with ExitStack() as holds:
        constants = engine.run(Keep(RawUpload(FIELD, np.concatenate(on_host, axis=None).tobytes())), budget)
        allocations, trees = [holds.enter_context(constants.allocation)], {}
        for index, trace in data.preprocessed.items():
            trees[index] = commit_alone(engine, stacking, trace, budget)
            allocations.append(holds.enter_context(trees[index].allocation))
        engine.run(_Compile(program), budget)
        holds.pop_all()
    sizes = [matrix.nbytes for matrix in on_host]
    matrices = Matrices(*map(Resident(constants).buffer.view, accumulate(sizes, initial=0), sizes))
    return Key(data.parameters, data.pre_hash, data.airs, program, trees, matrices, _cacheable(engine, allocations))


def _cacheable(engine: Engine, parts: Sequence[Allocation[object]]) -> Allocation[None]:
    """Takes over some allocations as one, which tells waiting plans when it can be evicted."""
    holds = ExitStack()
    for part in parts:
        holds.enter_context(part)
    return Allocation(None, sum(part.nbytes for part in parts), holds.close, engine.memory.release_listeners)


class _Compile:
    """The plan that compiles a key's program beside those of every proof, so that the first proof does not wait."""

    def __init__(self, program: Unit) -> None:
        self._program = program

    def peak_bytes(self) -> int:
        return 0

    def cost(self) -> float:
        return 0

    def run(self, task: Task) -> None:
        task.prepare([], [self._program, *UNITS])
