"""How many parts a request may have. Two bytes make one that parses to a hundred, so they are counted first."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np
from google.protobuf.descriptor import Descriptor, FieldDescriptor

from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most
from proofmill_server.rpc.scanning import fields_of

MAX_NUMBERS = 1 << 20
"""In a list of numbers."""
MAX_FIELDS = 1 << 17
"""In a request and those of its parts that can swell."""

_SHORTEST_ENTRY_BYTES = 2


def require_bounded(request: bytes | memoryview, descriptor: Descriptor) -> None:
    if len(request) > _SHORTEST_ENTRY_BYTES * MAX_BATCH_ITEMS and _can_swell(descriptor):
        for count, _ in enumerate(_checked_fields(memoryview(request), descriptor), 1):
            require_at_most(count, MAX_FIELDS, "the request", "or more fields")


def _checked_fields(message: memoryview, descriptor: Descriptor) -> Iterator[None]:
    lengths: Counter[int] = Counter()
    for number, _, content in fields_of(message):
        yield
        if (field := descriptor.fields_by_number.get(number)) is None:
            continue
        if field.is_repeated:
            is_numeric = field.type not in (FieldDescriptor.TYPE_MESSAGE, FieldDescriptor.TYPE_STRING)
            lengths[number] += _varints_in(content) if is_numeric else 1
            limit = MAX_NUMBERS if is_numeric else MAX_BATCH_ITEMS
            require_at_most(lengths[number], limit, field.name, "or more entries")
        if field.message_type and _can_swell(field.message_type):
            yield from _checked_fields(content, field.message_type)


def _varints_in(packed: memoryview) -> int:
    return int(np.count_nonzero(np.frombuffer(packed, np.uint8) < 0x80))


@cache
def _can_swell(descriptor: Descriptor) -> bool:
    """Parsing allocates for each entry of a list, and each time that a oneof turns to a message."""
    return any(
        field.is_repeated or (field.message_type and (field.containing_oneof or _can_swell(field.message_type)))
        for field in descriptor.fields
    )
