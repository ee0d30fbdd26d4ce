"""How many entries a request's lists may have. Two bytes make an entry, and each costs far more to look at."""

from collections.abc import Iterator
from functools import cache

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS, require_at_most

MAX_ENTRIES = 1 << 16
"""Of all its lists together."""


def require_bounded(request: Message) -> None:
    total = 0
    for name, length in _lists(request):
        require_at_most(length, MAX_BATCH_ITEMS, f"the list `{name}`", "entries")
        require_at_most(total := total + length, MAX_ENTRIES, "the request", "entries or more in its lists")


def _lists(message: Message) -> Iterator[tuple[str, int]]:
    for field in _leading_to_lists(message.DESCRIPTOR):
        if field.is_repeated:
            yield field.name, len(entries := getattr(message, field.name))
        else:
            entries = [getattr(message, field.name)] if message.HasField(field.name) else []
        if field.message_type and _leading_to_lists(field.message_type):
            for entry in entries:
                yield from _lists(entry)


@cache
def _leading_to_lists(descriptor: Descriptor) -> list[FieldDescriptor]:
    """Lists of numbers are data, and have limits of their own."""
    return [
        field
        for field in descriptor.fields
        if (field.is_repeated and field.type in (field.TYPE_MESSAGE, field.TYPE_STRING))
        or (field.message_type and _leading_to_lists(field.message_type))
    ]
