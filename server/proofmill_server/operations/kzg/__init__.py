"""KZG commitments: setups, commitments to polynomials, openings and their verification."""

from proofmill_server.operations.common import Access, ByItems, Entry, Operation
from proofmill_server.operations.kzg import estimate, run
from proofmill_server.operations.kzg.setup import SETUP

ENTRIES: list[Entry] = [
    SETUP,
    Operation(
        rpc="Kzg/UploadSetup",
        metric="artifact.upload",
        access=Access.MANAGE,
        run=run.upload_setup,
        estimate=estimate.upload_setup,
        split=None,
        max_batch_size=0,
        artifacts={},
    ),
    Operation(
        rpc="Kzg/CommitPolynomials",
        metric="kzg.commit",
        access=Access.COMPUTE,
        run=run.commit_polynomials,
        estimate=estimate.polynomials,
        split=lambda request, sizes: ByItems(request, "polynomials", estimate.each_polynomial(request, sizes)),
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Kzg/OpenPolynomials",
        metric="kzg.open",
        access=Access.COMPUTE,
        run=run.open_polynomials,
        estimate=estimate.polynomials,
        split=lambda request, sizes: ByItems(request, "queries", estimate.each_polynomial(request, sizes)),
        max_batch_size=64,
        artifacts={"setup": SETUP},
    ),
    Operation(
        rpc="Kzg/VerifyOpenings",
        metric="kzg.verify",
        access=Access.COMPUTE,
        run=run.verify_openings,
        estimate=estimate.verify_openings,
        split=lambda request, sizes: ByItems(request, "claims"),
        max_batch_size=256,
        artifacts={"setup": SETUP},
    ),
]
