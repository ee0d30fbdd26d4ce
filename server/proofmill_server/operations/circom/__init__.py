"""circom's circuits: their witnesses, and Groth16 proofs straight from their inputs."""

from proofmill_server.operations.circom import estimate, run
from proofmill_server.operations.circom.circuit import CIRCUIT
from proofmill_server.operations.common import Access, Entry, Operation
from proofmill_server.operations.groth16.key import KEY
from proofmill_server.operations.groth16.split import ByProofs

ENTRIES: list[Entry] = [
    CIRCUIT,
    Operation(
        rpc="Circom/CalculateWitness",
        metric="circom.witness",
        access=Access.COMPUTE,
        run=run.calculate_witness,
        estimate=estimate.calculate_witness,
        split=None,
        max_batch_size=0,
        artifacts={"circuit": CIRCUIT},
    ),
    Operation(
        rpc="Circom/FullProve",
        metric="groth16.full_prove",
        access=Access.COMPUTE,
        run=run.full_prove,
        estimate=estimate.full_prove,
        split=lambda request, sizes: ByProofs(request, "inputs", sizes),
        max_batch_size=256,
        artifacts={"key": KEY, "circuit": CIRCUIT},
    ),
]
