"""Plans a whole SWIRL proof, from the traces' bytes to OpenVM's encoding."""

from collections.abc import Sequence

from proofmill_kernels.devices import Traits
from proofmill_kernels.devices.memory import Allocation, footprint
from proofmill_kernels.ops.limits import require_at_most
from proofmill_kernels.ops.stark import Commit, Tree
from proofmill_kernels.ops.stark.hashing import DIGEST_BYTES, permutation_cost
from proofmill_kernels.ops.swirl.batch import prove_constraints
from proofmill_kernels.ops.swirl.key import Key
from proofmill_kernels.ops.swirl.logup import STEP_COST, prove_logup
from proofmill_kernels.ops.swirl.parameters import FIELD, HASH
from proofmill_kernels.ops.swirl.segment import AirTrace, Layout, Placed, Segment, in_proof_order, other_trees
from proofmill_kernels.ops.swirl.stacking import reduce_to_stack
from proofmill_kernels.ops.swirl.transcript import Piece, Transcript, encode
from proofmill_kernels.ops.swirl.whir import prove_openings
from proofmill_kernels.ops.swirl.workspace import ELEMENT_PRODUCT_COST, UNBOUNDED, UNITS, Workspace, montgomery
from proofmill_kernels.runtime import Task

MAX_PROOF_BYTES = 256 << 20

_CODEC_VERSION = 3
_PRODUCTS_A_LEAF = 28


class Prove:
    """A plan that returns the encoded proof of one segment, or raises if a trace breaks a constraint or a bus.

    After the commitment to the common traces, the host reads from the device twice: that verdict, and the proof.
    """

    def __init__(self, key: Key, traces: Sequence[AirTrace], traits: Traits) -> None:
        self._key, self._traces, stacking = key, in_proof_order(key, traces), key.parameters.stacking
        common = [trace.common for trace in self._traces]
        placed = [Placed.of(key.airs[t.air], t.air, t.common.shape.bits, stacking.l_skip) for t in self._traces]
        self._layout = Layout(placed, stacking.l_skip)
        scheme = stacking.scheme([matrix.shape for matrix in common])
        self._commit = Commit(HASH, scheme, common, keeps_stack=False, keeps_codewords=True)

        nothing = Allocation(None, 0, lambda: None)
        outline = Tree(scheme, bytes(DIGEST_BYTES), 0, UNBOUNDED, UNBOUNDED, None, UNBOUNDED, nothing)
        self._queue(rehearsal := Workspace.rehearsal(traits), outline)
        self._sizes = rehearsal.scratch_bytes, rehearsal.record_bytes
        require_at_most(rehearsal.record_bytes, MAX_PROOF_BYTES, "the proof", "bytes")

    def peak_bytes(self) -> int:
        return self._commit.peak_bytes() + sum(map(footprint, self._sizes))

    def cost(self) -> float:
        parameters, layout = self._key.parameters, self._layout
        # WHIR's trees halve from half the first one's rows, and each row takes a permutation and a join.
        permutations = 2 << parameters.stacking.height_bits + parameters.stacking.log_blowup
        permutations += (1 << parameters.logup_pow_bits) + (len(parameters.queries) << parameters.query_pow_bits)
        sumchecks = 2 * STEP_COST * parameters.max_degree * layout.work
        sumchecks += ELEMENT_PRODUCT_COST * _PRODUCTS_A_LEAF * int(layout.leaves[-1])
        return self._commit.cost() + permutations * permutation_cost(HASH) + sumchecks

    def run(self, task: Task) -> bytes:
        space = Workspace.of(task, [self._key.program, *UNITS], *self._sizes)
        tree = self._commit.run(task)
        tree.allocation.release()  # the task holds its memory to the end
        pieces, airs = self._queue(space, tree), len(self._key.airs)
        record = space.read_record()
        presence = sum(1 << trace.air for trace in self._traces).to_bytes(-(-airs // 8), "little")
        head = encode([_CODEC_VERSION, *FIELD.unpack(tree.root), airs], record)
        return head + presence + encode([*self._shapes_and_public_values(), *pieces], record)

    def _queue(self, space: Workspace, common: Tree) -> list[Piece]:
        key, transcript = self._key, Transcript(space)
        others = [other_trees(key, trace) for trace in self._traces]
        trees = [common, *(tree for own in others for tree in own)]
        with space.scope():
            matrices = [
                [common.scheme.traces.view(common.traces, t), *(tree.traces for tree in own)]
                for t, own in enumerate(others)
            ]
            publics = [value for trace in self._traces for value in trace.public_values]
            segment = Segment.gather(space, self._layout, matrices, publics)
            transcript.send(space.upload(montgomery(self._statement(common))))
            logup = prove_logup(segment, transcript, key.parameters.logup_pow_bits)
            opened = prove_constraints(key, segment, transcript, logup)
            widths = [tree.scheme.codewords.shapes[0].width for tree in trees]
            stacked = reduce_to_stack(key, segment, transcript, widths, opened.point)
        whir = prove_openings(key, space, transcript, trees, stacked.point)
        return [*logup.claim.pieces, *opened.pieces, *stacked.pieces, *whir]

    def _statement(self, common: Tree) -> list[int]:
        """Returns what the transcript observes first."""
        key, present = self._key, {trace.air: trace for trace in self._traces}
        words = [*key.pre_hash, *FIELD.unpack(common.root)]
        for index, air in enumerate(key.airs):
            words += [] if air.is_required else [int(index in present)]
            if trace := present.get(index):
                words += [] if air.preprocessed_width else [trace.common.shape.bits]
                words += [*_roots(other_trees(key, trace)), *trace.public_values]
        return words

    def _shapes_and_public_values(self) -> list[int]:
        present = {trace.air: trace for trace in self._traces}
        shapes, publics = [], [len(self._key.airs)]
        for trace in map(present.get, range(len(self._key.airs))):
            if trace:
                shapes += [trace.common.shape.bits, len(trace.cached), *_roots(trace.cached)]
            publics += [len(trace.public_values), *trace.public_values] if trace else [0]
        return shapes + publics


def _roots(trees: Sequence[Tree]) -> list[int]:
    return FIELD.unpack(b"".join(tree.root for tree in trees))
