"""EIP-7594's functions on the cells of blobs, over a KZG setup on BLS12-381."""

from proofmill_server.operations.common import Access, Entry, Operation
from proofmill_server.operations.eip7594 import estimate, run, split
from proofmill_server.operations.kzg.setup import SETUP

ENTRIES: list[Entry] = [
    Operation(
        rpc="Eip7594/ProveBlobs",
        metric="eip7594.prove",
        access=Access.COMPUTE,
        run=run.prove_blobs,
        estimate=estimate.prove_blobs,
        split=split.ByBlobOutcomes,
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Eip7594/ComputeCells",
        metric="eip7594.extend",
        access=Access.COMPUTE,
        run=run.compute_cells,
        estimate=estimate.compute_cells,
        split=None,
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Eip7594/ComputeCellsAndProofs",
        metric="eip7594.prove",
        access=Access.COMPUTE,
        run=run.compute_cells_and_proofs,
        estimate=estimate.compute_cells_and_proofs,
        split=split.by_blobs,
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Eip7594/RecoverCellsAndProofs",
        metric="eip7594.recover",
        access=Access.COMPUTE,
        run=run.recover_cells_and_proofs,
        estimate=estimate.recover_cells_and_proofs,
        split=split.ByKnownCells,
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Eip7594/VerifyCellProofs",
        metric="eip7594.verify",
        access=Access.COMPUTE,
        run=run.verify_cell_proofs,
        estimate=estimate.verify_cell_proofs,
        split=None,
        max_batch_size=4096,
        artifacts={"setup": SETUP},
    ),
]
