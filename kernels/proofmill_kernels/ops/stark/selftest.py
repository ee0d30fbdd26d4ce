"""Known-answer tests of Poseidon2 and the matrix kernels."""

from collections.abc import Sequence

import numpy as np

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.stark import Cells, Permutation, ProgramTrace, Shape, Trace
from proofmill_kernels.ops.stark.hashing import DIGEST_BYTES, compress, hash_rows
from proofmill_kernels.ops.stark.matrices import MATRICES
from proofmill_kernels.ops.stark.program import HOLE
from proofmill_kernels.params import Field, Poseidon2
from proofmill_kernels.params.hashes import DIGEST_ELEMENTS, FULL_ROUNDS
from proofmill_kernels.runtime import HostBytes, Task
from proofmill_kernels.selftest import Case
from proofmill_kernels.selftest.plans import Steps, evaluate, internal, raw_elements, sample

_CIRCULANT = (2, 3, 1, 1)


def permute(hash_: Poseidon2, state: Sequence[int]) -> list[int]:
    """Computes the Poseidon2 permutation on Python's integers."""
    p, lanes, constants = hash_.field.modulus, range(hash_.width), iter(hash_.round_constants)
    diagonal = [entry.numerator * pow(entry.denominator, -1, p) for entry in hash_.diagonal]

    def mixed(x: Sequence[int]) -> list[int]:
        blocks = [sum(_CIRCULANT[(j - i) % 4] * x[i // 4 * 4 + j] for j in range(4)) for i in lanes]
        return [(blocks[i] + sum(blocks[i % 4 :: 4])) % p for i in lanes]

    state = mixed(state)
    for round_ in range(FULL_ROUNDS + hash_.partial_rounds):
        if 0 <= round_ - FULL_ROUNDS // 2 < hash_.partial_rounds:
            state[0] = pow(state[0] + next(constants), hash_.degree, p)
            state = [(sum(state) + factor * x) % p for factor, x in zip(diagonal, state, strict=True)]
        else:
            state = mixed([pow(x + next(constants), hash_.degree, p) for x in state])
    return state


def hashing(case: Case[Poseidon2]) -> bool:
    """Checks a permutation, the digests of two rows and, for a compression function, their parent."""
    engine, hash_ = case.engine, case.subject
    field, state = hash_.field, sample(hash_.field, hash_.width)
    rows = [sample(field, hash_.rate, seed) for seed in (1, 2)]
    digests = [x for row in rows for x in permute(hash_, row + [0] * DIGEST_ELEMENTS)[:DIGEST_ELEMENTS]]

    def steps(task: Task) -> Buffer:
        tree, matrix = task.allocate(3 * DIGEST_BYTES), raw_elements(field, np.array(rows).T.ravel().tolist()).run(task)
        hash_rows(task, hash_, matrix, Shape(2, hash_.rate), tree)
        if hash_ is not hash_.compression:
            return tree.view(0, 2 * DIGEST_BYTES)
        compress(task, hash_, tree, tree.view(2 * DIGEST_BYTES))
        return tree

    root = permute(hash_, digests)[:DIGEST_ELEMENTS] if hash_ is hash_.compression else []
    is_permuted = evaluate(engine, Permutation(hash_, raw_elements(field, state))) == internal(
        field, permute(hash_, state)
    )
    return is_permuted and engine.run(Steps(steps)) == internal(field, digests + root)


def matrices(case: Case[Field]) -> bool:
    """Checks the kernels that load and rearrange cells, on matrices small enough to write out."""
    engine, field = case.engine, case.subject
    cells, slots = sample(field, 6), np.array([[HOLE] * 8, range(8)], np.uint32).tobytes()

    def loaded(trace: Trace) -> bytes:
        def steps(task: Task) -> Buffer:
            trace.load(task, target := task.allocate(trace.shape.nbytes), task.allocate(trace.staging_bytes))
            return target

        return engine.run(Steps(steps))

    def launched(kernel: str, items: int, values: Sequence[int], buffers: Sequence[str], **arguments: int) -> bytes:
        """Runs a kernel whose `buffers` are its input and then its output, unless it works in place."""

        def steps(task: Task) -> Buffer:
            places = [raw_elements(field, values).run(task), *(task.allocate(4 * items) for _ in buffers[1:])]
            named = dict(zip(buffers, places, strict=True))
            task.launch(task.kernels(MATRICES.unit(field))[kernel], items, **named, **arguments)
            return places[-1]

        return engine.run(Steps(steps))

    cases = [
        (
            loaded(Cells(field, Shape(2, 3), HostBytes.of(field.pack(cells)), "")),
            [cells[i] for i in (0, 3, 1, 4, 2, 5)],
        ),
        (loaded(Cells(field, Shape(6, 1), HostBytes.of(field.pack(cells)), "")), cells),
        (loaded(ProgramTrace(field, 100, HostBytes.of(slots).array, Encoding.LE)), [104, *range(8)]),
        (
            launched(
                "extract_cells", 8, range(8), ["matrix", "out"], height_bits=2, width=2, is_reversed=1, by_columns=0
            ),
            [0, 4, 2, 6, 1, 5, 3, 7],
        ),
        (launched("stretch_cells", 4, [7, 9], ["source", "target"], count=4, bits=1), [7, 0, 9, 0]),
        (launched("sum_subsets", 1, [1, 2, 4, 8], ["cells"], groups=1, low=0, bits=2, is_inverse=0), [1, 3, 5, 15]),
        (launched("sum_subsets", 1, [1, 3, 5, 15], ["cells"], groups=1, low=0, bits=2, is_inverse=1), [1, 2, 4, 8]),
    ]
    return all(result == internal(field, expected) for result, expected in cases)
