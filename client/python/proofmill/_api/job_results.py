"""Turns the response that a job has kept into what its method would have returned."""

from collections.abc import Callable
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.message_factory import GetMessageClass

from proofmill._api import eip4844, eip7594
from proofmill._api.groth16.messages import unpack_proofs, unpack_verdicts
from proofmill._errors import Internal
from proofmill.v1 import jobs_pb2 as pb
from proofmill.wire.jobs import metadata_of

# A list has an entry for each item of a batch.
_RESULTS: dict[str, Callable[[Any], Any]] = {
    "Groth16/Prove": unpack_proofs,
    "Circom/FullProve": unpack_proofs,
    "Groth16/Verify": lambda response: unpack_verdicts(response.outcomes),
    **eip4844.RESULTS,
    **eip7594.RESULTS,
}


def result_of(job: pb.Job) -> Any:
    """Returns the result of a job that has a response, or raises the error of its first item that failed."""
    if (metadata := metadata_of(job)).method not in _RESULTS:
        raise Internal(f"this client does not know the results of {metadata.method}; upgrade it", "UNKNOWN_OPERATION")
    message = GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(job.response.TypeName()))
    result = _RESULTS[metadata.method](message.FromString(job.response.value))
    return result[0] if metadata.single_item and isinstance(result, list) and len(result) == 1 else result
