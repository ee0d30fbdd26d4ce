"""Reads the single field elements and points that a request holds outside its operands."""

from typing import Literal

from proofmill import InvalidInput
from proofmill_kernels.ops import kzg
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.params import Field, Group
from proofmill_server.operations.common.context import Context


def element(
    field: Field, data: bytes, label: str, order: Literal["little", "big"] = "little", index: int | None = None
) -> int:
    """Reads one canonical field element."""
    if len(data) != field.nbytes:
        raise InvalidInput(
            f"has {len(data):,} bytes, where {field.nbytes} are needed", "WRONG_LENGTH", index, label=label
        )
    if (number := int.from_bytes(data, order)) >= field.modulus:
        raise InvalidInput(f"is not below the modulus of {field.name}", "VALUE_OUT_OF_RANGE", index, label=label)
    return number


def trusted_point(context: Context, group: Group, data: bytes, label: str) -> bytes:
    """Reads one little-endian point of the subgroup, and returns it in Montgomery form."""
    if len(data) != group.nbytes:
        raise InvalidInput(f"has {len(data):,} bytes, where {group.nbytes} are needed", "WRONG_LENGTH", label=label)
    return kzg.trusted(context.host_engine, group, data, Encoding.LE, label, context.budget)[0]
